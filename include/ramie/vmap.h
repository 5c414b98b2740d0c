#pragma once

#include <initializer_list>
#include <optional>
#include <string>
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

  friend bool operator==(const MappedAxes&, const MappedAxes&) = default;
};

struct VmapOptions {
  MappedAxes in_axes = 0;
  MappedAxes out_axes = 0;
  /// Needed only if no argument is mapped.
  std::optional<std::int64_t> axis_size = {};
  /// For collectives, such as `psum`, over the elements.
  std::string axis_name = {};
};

namespace detail {

Tree vmap(Function f, const Tree& arguments, const VmapOptions& options, SourceLocation where);

}  // namespace detail

/// `f` applied to each slice of its arguments along an axis, as one vectorised computation.
template <class F>
auto vmap(F f, VmapOptions options = {}, SourceLocation where = {}) {
  return detail::transformed(std::move(f),
                             [options = std::move(options), where](detail::Function g, const detail::Tree& arguments) {
                               return detail::vmap(g, arguments, options, where);
                             });
}

}  // namespace ramie
