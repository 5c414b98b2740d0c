#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace ramie::detail {

/// Where a value is, and also where work runs.
enum class MemoryKind : unsigned char { device, host };
constexpr const char* name_of(MemoryKind memory) { return memory == MemoryKind::host ? "host" : "device"; }

/// A set of the axes of a mesh, one bit each.
using MeshAxes = std::uint32_t;

/// Where a value lives.
struct Placement {
  MemoryKind memory = MemoryKind::device;
  MeshAxes varying = 0;                 ///< The mesh axes along which the value may differ.
  std::vector<MeshAxes> sharding = {};  ///< What each dimension is split over; empty if the value is whole.

  friend bool operator==(const Placement&, const Placement&) = default;
};

struct Type {
  DType dtype = float32;
  Shape shape = {};
  bool weak = false;  ///< Made of plain numbers alone: in promotion it gives way.
  Placement placement = {};

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const { return product(shape); }
  size_t bytes() const { return size() * itemsize(dtype); }
  Type with_shape(Shape other) const { return {dtype, std::move(other), weak, placement}; }

  bool on_host() const { return placement.memory == MemoryKind::host; }
  Type in(MemoryKind memory) const { return {dtype, shape, weak, {memory, placement.varying, placement.sharding}}; }

  friend bool operator==(const Type&, const Type&) = default;
};

using Types = SmallVector<Type, 1>;

/// Whether one can stand for the other in a program. Weakness only steers promotion, which is over by then.
inline bool compatible(const Type& a, const Type& b) {
  return a.dtype == b.dtype && a.shape == b.shape && a.placement == b.placement;
}

Types all_in(MemoryKind memory, Types types);

/// `f32[2,3]`, or `f32[2,3]@host`.
std::string to_string(const Type& type);

/// Throws if a size is negative or the count of bytes overflows.
void check_size(const Type& type);

}  // namespace ramie::detail
