#pragma once

#include <optional>

#include "core/tracing/trace.h"

namespace ramie::detail {

/// While it lives, it answers the tests that C++ or Python make of traced values in the current trace.
class Path {
 public:
  /// After those answers, each is "no".
  explicit Path(const Mask& answers) : answers_(answers), outer_(std::exchange(innermost, this)) {}
  ~Path() { innermost = outer_; }
  Path(const Path&) = delete;
  Path& operator=(const Path&) = delete;

  static std::optional<bool> decide(const Array& condition) {
    Path* path = innermost;
    if (!path || path->trace_ != Trace::current() || !is_tracer(condition)) return {};
    const size_t test = path->tests_++;
    if (test == kMostTests) fail("one path has over {} tests of traced values; write the loop with while_loop", test);
    if (test == path->answers_.size()) path->fork_ = condition;
    return test < path->answers_.size() && path->answers_[test];
  }

  /// The first condition that it had no answer for, if there was one.
  const Array& fork() const { return fork_; }

 private:
  static constexpr size_t kMostTests = 256;
  static inline thread_local Path* innermost = nullptr;

  const Mask& answers_;
  Path* outer_;
  const Trace* trace_ = Trace::current();
  size_t tests_ = 0;
  Array fork_;
};

}  // namespace ramie::detail
