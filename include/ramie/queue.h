#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ramie/device.h"

// Every device has queues 0 and 1. Each runs its work in order, apart from the host and from the other. Arrays and
// buffers order the work that uses them by themselves; events order anything else.

namespace ramie {

namespace detail {
class EventState;
/// Sets this thread's queue, and returns the one before.
int exchange_queue(int id, SourceLocation where);
}  // namespace detail

/// While it lives, this thread's work goes to one queue of whichever device it runs on.
class [[nodiscard]] QueueScope {
 public:
  explicit QueueScope(int id, SourceLocation where = {}) : outer_(detail::exchange_queue(id, where)) {}
  ~QueueScope();
  QueueScope(const QueueScope&) = delete;
  QueueScope& operator=(const QueueScope&) = delete;

 private:
  int outer_;
};

/// As in `const auto scope = ramie::queue(1);`.
inline QueueScope queue(int id, SourceLocation where = {}) { return QueueScope(id, where); }

/// The queue that this thread's work goes to: 0 outside all scopes.
int current_queue();

class Event;

/// An event that completes when the work queued before it has. Without a device, it is that on all of them.
Event record_event(int queue_id = current_queue(), std::optional<Device> device = {}, SourceLocation where = {});

/// Holds later work on the queue back until the event completes, and returns at once.
void wait_event(const Event& event, int queue_id = current_queue(), std::optional<Device> device = {},
                SourceLocation where = {});

/// A moment that queues and the host can wait for. It is a handle.
class Event {
 public:
  /// One that is complete.
  Event() = default;

  bool done() const;
  /// Blocks until it completes. Failed work throws where its results are read, and here only if it has none.
  void synchronize() const;

 private:
  friend class Gate;
  friend Event record_event(int, std::optional<Device>, SourceLocation);
  friend void wait_event(const Event&, int, std::optional<Device>, SourceLocation);

  std::vector<std::shared_ptr<detail::EventState>> parts_;
};

/// An event that the host completes. It opens by itself when its last copy ends, so that no queue is held for ever.
class Gate : public Event {
 public:
  Gate();
  void open() const;

 private:
  std::shared_ptr<detail::EventState> opener_;
};

}  // namespace ramie
