"""Queues and events."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from ramie import _core
from ramie._core import Device, Event, current_queue


def queue(queue_id: int) -> AbstractContextManager[None]:
    """Within `with ramie.queue(1):`, this thread's work goes to that queue of whichever device it runs on."""

    @contextmanager
    def scope() -> Iterator[None]:
        outer = _core.exchange_queue(queue_id)
        try:
            yield
        finally:
            _core.exchange_queue(outer)

    with scope():  # An unknown id fails here, and not only on entry.
        return scope()


def record_event(queue_id: int | None = None, device: Device | None = None) -> Event:
    """An event that completes when the work queued before it has. By default: the current queue, of every device."""
    return _core.record_event(current_queue() if queue_id is None else queue_id, device)


def wait_event(event: Event, queue_id: int | None = None, device: Device | None = None) -> None:
    """Holds later work on the queue back until the event completes, and returns at once."""
    _core.wait_event(event, current_queue() if queue_id is None else queue_id, device)
