#pragma once

#include <string>
#include <vector>

#include "core/base/dtype.h"
#include "core/base/shape.h"

namespace ramie::detail {

/// Where a value is, and also where work runs.
enum class MemoryKind : unsigned char { device, host };
constexpr const char* name_of(MemoryKind memory) { return memory == MemoryKind::host ? "host" : "device"; }

struct MeshData;
class Resource;
using MeshAxes = std::uint32_t;

/// The axes of a mesh along which a value inside `shard_map` may differ from device to device.
struct Varying {
  MeshAxes axes = 0;               ///< One bit each.
  const MeshData* mesh = nullptr;  ///< Null if there are none.

  explicit operator bool() const { return axes != 0; }
  friend bool operator==(Varying a, Varying b) { return a.axes == b.axes; }
  /// A mesh that has the highest of the axes has them all.
  friend Varying operator|(Varying a, Varying b) { return {a.axes | b.axes, a.axes >= b.axes ? a.mesh : b.mesh}; }
  friend Varying operator-(Varying a, Varying b) { return {a.axes & ~b.axes, a.axes & ~b.axes ? a.mesh : nullptr}; }
};

/// Where a value lives.
struct Placement {
  MemoryKind memory = MemoryKind::device;
  Varying varying = {};

  friend bool operator==(const Placement&, const Placement&) = default;
};

struct Type {
  DType dtype = float32;
  Shape shape = {};
  bool weak = false;  ///< Made of plain numbers alone: in promotion it gives way.
  Placement placement = {};
  const Resource* resource = nullptr;  ///< If there is one, the elements are handles.

  int64_t rank() const { return std::ssize(shape); }
  int64_t size() const { return product(shape); }
  size_t bytes() const { return size() * itemsize(dtype); }
  Type with_shape(Shape other) const { return {dtype, std::move(other), weak, placement, resource}; }

  bool on_host() const { return placement.memory == MemoryKind::host; }
  Type in(MemoryKind memory) const { return {dtype, shape, weak, {memory, placement.varying}, resource}; }

  Varying varying() const { return placement.varying; }
  Type with_varying(Varying axes) const { return {dtype, shape, weak, {placement.memory, axes}, resource}; }

  friend bool operator==(const Type&, const Type&) = default;
};

using Types = SmallVector<Type, 1>;

/// Whether one can stand for the other in a program. Weakness only steers promotion, which is over by then.
inline bool compatible(const Type& a, const Type& b) {
  return a.dtype == b.dtype && a.shape == b.shape && a.placement == b.placement && a.resource == b.resource;
}

/// The same bytes in a type that back ends know: a key or a complex64 is a uint64, and a complex128 is a last axis of
/// two float64.
Type packed(Type type);
Type unpacked(Type type, DType own);

Types all_in(MemoryKind memory, Types types);

/// `f32[2,3]`, `f32[2,3]@host`, or `f32[2,3]{x}` if it varies.
std::string to_string(const Type& type);

/// Throws if a size is negative or the count of bytes overflows.
void check_size(const Type& type);

}  // namespace ramie::detail
