#include "core/tracing/devices.h"
#include "core/tracing/trace.h"
#include "ramie/queue.h"

namespace ramie {

using namespace detail;

namespace {

std::vector<Queue*> queues_of(int id, std::optional<Device> device) {
  const QueueScope checked(id);
  if (Trace::current()) fail("a traced function cannot use events, since its work is queued later; call this outside");
  std::vector<Queue*> queues;
  for (const Device each : device ? std::vector{*device} : devices_in_use()) {
    for (const MemoryKind place : {MemoryKind::device, MemoryKind::host})
      queues.push_back(&state_of(each).place(place).queue());
  }
  return queues;
}

}  // namespace

int detail::exchange_queue(int id, SourceLocation where) {
  const Scope scope("queue", where);
  return exchange_queue_id(id);
}

QueueScope::~QueueScope() { exchange_queue_id(outer_); }

int current_queue() { return current_queue_id(); }

Event record_event(int queue_id, std::optional<Device> device, SourceLocation where) {
  const Scope scope("record_event", where);
  Event event;
  for (Queue* queue : queues_of(queue_id, device)) event.parts_.push_back(queue->mark());
  return event;
}

void wait_event(const Event& event, int queue_id, std::optional<Device> device, SourceLocation where) {
  const Scope scope("wait_event", where);
  for (Queue* queue : queues_of(queue_id, device)) {
    if (!event.done()) queue->submit({.after = event.parts_, .run = [] {}});
  }
}

bool Event::done() const { return std::ranges::all_of(parts_, &EventState::done); }

void Event::synchronize() const {
  for (const EventPtr& part : parts_) part->wait();
  for (const EventPtr& part : parts_) part->synchronize();
}

Gate::Gate() {
  const EventPtr& gate = parts_.emplace_back(std::make_shared<EventState>(EventState::gate));
  opener_ = {gate.get(), [gate](EventState* /*the same*/) { gate->complete(); }};
}

void Gate::open() const { opener_->complete(); }

}  // namespace ramie
