#pragma once

#include "core/tracing/named_axes.h"
#include "ramie/collectives.h"

namespace ramie::detail {

/// Those that a collective is among: devices along axes of a mesh, or the elements of one vmap. Its operations are the
/// primitives, which have their first axis for the members.
class Members {
 public:
  /// One for the axes of the mesh together, if there are any, and one for each vmap.
  static std::vector<Members> each(const AxisNames& names, const AxisIndexGroups& groups);
  /// Throws unless that is just one.
  static Members single(const AxisNames& names, const AxisIndexGroups& groups = {});

  int64_t size() const { return peers_.groups.empty() ? extent_ : std::ssize(peers_.groups[0]); }
  Varying varying() const { return is_vmap() ? Varying() : peers_.varying(); }
  /// This member's place in its group.
  Array index() const;

  Array reduce(const Array& x, Primitive combiner) const;
  Array gather(const Array& x) const;
  Array reduce_scatter(const Array& x) const;
  Array all_to_all(const Array& x) const;
  Array permute(const Array& x, const Shape& sources) const;
  /// `runs` are the offsets and sizes of what is sent, and then of what is received.
  Array ragged_all_to_all(const Array& x, const std::array<Array, 4>& runs, int64_t rows) const;

 private:
  bool is_vmap() const { return element_.defined(); }
  Array across(const Array& x, bool sums) const;
  /// For a vmap, the entry for this element of a table that `entry(group, place in it)` fills.
  Array look_up_own(FunctionRef<Shape(const Shape&, int64_t)> entry) const;

  Peers peers_{NamedAxes::mesh()};
  Array element_;  ///< A vmap's index.
  int64_t extent_ = 1;
};

/// For each of so many rows, which of the runs has it, or -1.
Array run_of_each_row(const Array& offsets, const Array& sizes, int64_t rows);

}  // namespace ramie::detail
