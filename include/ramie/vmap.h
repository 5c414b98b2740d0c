#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "ramie/detail/function.h"

namespace ramie {

/// The mapped axis of each array of a tree, as a prefix of that tree: one axis for all, `std::nullopt` for none, or a
/// list with an entry for each argument, field or element, such as `{0, std::nullopt, {1, 0}}`.
struct MappedAxes {
  MappedAxes(int all = 0) : axis(all) {}
  MappedAxes(std::nullopt_t /*none*/) {}
  MappedAxes(std::initializer_list<MappedAxes> each) : children(each) {}

  std::optional<int> axis;
  std::optional<std::vector<MappedAxes>> children;
};

struct VmapOptions {
  MappedAxes in_axes = 0;
  MappedAxes out_axes = 0;
  /// Needed only if no argument is mapped.
  std::optional<std::int64_t> axis_size = {};
};

namespace detail {

Tree vmap(Function f, const Tree& arguments, const VmapOptions& options, SourceLocation where);

template <class F>
struct Vmap {
  using Parameters = typename Signature<F>::Parameters;
  mutable F f;
  VmapOptions options;
  SourceLocation where;

  template <class... Args>
  auto operator()(const Args&... args) const {
    using Typed = Call<F, Args...>;
    return unflatten<typename Typed::Result>(vmap(Typed::erase(f), Typed::flatten(args...), options, where));
  }
};

}  // namespace detail

/// `f` applied to each slice of its arguments along an axis, as one vectorised computation.
template <class F>
auto vmap(F f, VmapOptions options = {}, SourceLocation where = {}) {
  return detail::Vmap<F>{std::move(f), std::move(options), where};
}

}  // namespace ramie
