#include "runtime/collectives/barrier.h"

#include "core/base/error.h"
#include "core/base/spin.h"
#include "runtime/collectives/transport.h"

namespace ramie::detail {

Error divergence() {
  return Error(
      Scope::decorate("the devices do not all come to this collective; one in a branch or a loop needs a condition "
                      "that they agree on"));
}

void RankStatus::fail(std::exception_ptr failure, bool consequence) {
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  failure_ = std::move(failure);
  is_consequence_ = consequence;
  changed_.notify_all();
}

void RankStatus::finish() {
  const std::lock_guard lock(mutex_);
  --unfinished_;
  changed_.notify_all();
}

void Barrier::wait(std::unique_lock<std::mutex>& lock, FunctionRef<bool()> is_over) {
  const std::uint64_t phase = phase_;
  lock.unlock();
  spin_until([&] { return phase_ != phase; }, true);
  lock.lock();
  status_.changed_.wait(lock, [&] { return phase_ != phase || is_over(); });
}

void Barrier::advance() {
  counted_ = 0;
  ++phase_;
  status_.changed_.notify_all();
}

void Barrier::arrive_and_run(size_t member, const Request& request, FunctionRef<void(Requests)> work) {
  RankStatus& all = status_;
  std::unique_lock lock(all.mutex_);
  if (all.failure_) std::rethrow_exception(all.failure_);
  requests_[member] = &request;
  if (++counted_ == requests_.size()) {
    all.waiting_ -= requests_.size() - 1;
    advance();
  } else {
    ++all.waiting_;
    wait(lock, [&] { return all.failure_ || all.waiting_ == all.unfinished_; });
    if (phase_ % 2 == 0 && all.failure_) std::rethrow_exception(all.failure_);
    if (phase_ % 2 == 0) throw divergence();  // All wait, each for another.
  }
  lock.unlock();

  // From here on the others use this member's memory, so not even a failure lets it leave early.
  try {
    if (!std::ranges::all_of(requests_, [&](const Request* other) { return other->tag == request.tag; }))
      throw divergence();
    work(requests_);
  } catch (...) {
    all.fail(std::current_exception());
  }
  lock.lock();
  ++counted_ == requests_.size() ? advance() : wait(lock, [] { return false; });
  if (all.failure_) std::rethrow_exception(all.failure_);
}

}  // namespace ramie::detail
