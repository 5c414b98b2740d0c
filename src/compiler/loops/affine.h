#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ir/program.h"

// Shapes are static, so every address is a whole-number affine function of the loop counters. A reshape stays within
// that form by splitting a loop in two; where even that fails, its operand is stored.

namespace ramie::detail {

/// offset + steps[0] * i0 + steps[1] * i1 + ..., over the counters of a nest of loops.
struct Affine {
  int64_t offset = 0;
  Shape steps = {};

  Affine& add(const Affine& other, int64_t factor);
  int64_t least(const Shape& extents) const;
  int64_t greatest(const Shape& extents) const;
  std::string to_string() const;

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// An element of an array, as a function of the loop counters: its position along each axis.
using Position = std::vector<Affine>;

/// Counts through the loops in order, the last fastest. Those not in `counted`, if that is given, are left out.
Affine row_major(const Shape& extents, const Mask& counted = {});

/// The address at each turn of the loops, in order.
std::vector<int64_t> at_each_turn(const Affine& address, const Shape& extents);

/// In a nest with a loop for each axis, the element that the counters name.
Position each_element(const Shape& shape);

/// The element's address in a row-major array, in a nest of `loops` loops.
Affine address_of(const Position& position, const Shape& shape, size_t loops);

/// Loop `loop` must become two, the inner with this extent, before an answer can be given.
struct LoopSplit {
  size_t loop;
  int64_t inner;
};

/// A position, a split that may lead to one, or nothing if there is none in affine form.
using Mapping = std::variant<std::monostate, Position, LoopSplit>;

/// The position that an address has in a row-major array.
Mapping position_at(Affine address, const Shape& shape, const Shape& extents);

/// Which element of its operand, of this shape, a view shows at `position`.
Mapping through_view(const Operation& view, const Shape& operand, const Shape& result, Position position,
                     const Shape& extents);

}  // namespace ramie::detail
