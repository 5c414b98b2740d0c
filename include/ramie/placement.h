#pragma once

#include <string_view>

#include "ramie/detail/function.h"
#include "ramie/tree.h"

// Beside each device is the host: a second place, with memory and queues of its own.

namespace ramie {

struct ComputeOnOptions {
  /// Where the results go.
  std::string_view out_memory_kind = "device";
};

namespace detail {

enum class MemoryKind : unsigned char;

template <class F>
struct Placed;

/// What `compute_on` returns.
class Placer {
 public:
  Placer(std::string_view place, const ComputeOnOptions& options, SourceLocation where);

  template <class F>
  Placed<F> operator()(F f) const {
    return {std::move(f), *this};
  }
  Tree call(Function f, Tree arguments) const;

 private:
  MemoryKind place_, results_;
  SourceLocation where_;
};

template <class F>
struct Placed {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  Placer placer;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    return unflatten<typename Typed::Result>(placer.call(Typed::erase(f), Typed::flatten(args...)));
  }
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
