#pragma once

#include <string>
#include <string_view>

#include "ramie/detail/function.h"
#include "ramie/tree.h"

// Beside each device is the host: a second place, with memory and queues of its own.

namespace ramie {

struct ComputeOnOptions {
  /// Where the results go.
  std::string out_memory_kind = "device";
};

namespace detail {

enum class MemoryKind : unsigned char;

/// What `compute_on` returns.
class Placer {
 public:
  Placer() : Placer("host", {}, {nullptr, 0}) {}
  Placer(std::string_view place, const ComputeOnOptions& options, SourceLocation where);

  template <class F>
  auto operator()(F f) const {
    return transformed(std::move(f), std::bind_front(&Placer::call, *this));
  }
  Tree call(Function f, Tree arguments) const;

  friend bool operator==(const Placer& a, const Placer& b) { return a.place_ == b.place_ && a.results_ == b.results_; }

 private:
  MemoryKind place_, results_;
  SourceLocation where_;
};

Array put_in_memory(const Array& x, std::string_view memory_kind, SourceLocation where);

}  // namespace detail

/// `compute_on("host")(f)` has the values of `f`, and runs its work on the host, as does all that a transform derives
/// from it. What it reads is moved there. The other place is "device".
inline detail::Placer compute_on(std::string_view place, const ComputeOnOptions& options = {},
                                 SourceLocation where = {}) {
  return {place, options, where};
}

/// The tree with its arrays in "device" or "host" memory. It works on traced arrays too, and its transpose moves back.
template <class Tree>
Tree device_put(const Tree& arrays, std::string_view memory_kind, SourceLocation where = {}) {
  return tree::map([&](const Array& x) { return detail::put_in_memory(x, memory_kind, where); }, arrays);
}

}  // namespace ramie
