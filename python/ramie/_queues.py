"""Queues and events."""

import threading

from ramie import _core
from ramie._core import Device, Event, current_queue


class queue(threading.local):
    """Within `with ramie.queue(1):`, this thread's work goes to that queue of whichever device it runs on."""

    def __init__(self, queue_id: int) -> None:
        _core.exchange_queue(_core.exchange_queue(queue_id))  # An unknown id fails here, and not only on entry.
        self._id = queue_id
        self._outer: list[int] = []

    def __enter__(self) -> None:
        self._outer.append(_core.exchange_queue(self._id))

    def __exit__(self, *exception: object) -> None:
        _core.exchange_queue(self._outer.pop())


def record_event(queue_id: int | None = None, device: Device | None = None) -> Event:
    """An event that completes when the work queued before it has. By default: the current queue, of every device."""
    return _core.record_event(current_queue() if queue_id is None else queue_id, device)


def wait_event(event: Event, queue_id: int | None = None, device: Device | None = None) -> None:
    """Holds later work on the queue back until the event completes, and returns at once."""
    _core.wait_event(event, current_queue() if queue_id is None else queue_id, device)
