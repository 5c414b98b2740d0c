#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "ir/primitive.h"

// How types, elements and kernels are spelt in OpenCL C. The rest of the back end writes plain C around these.

namespace ramie::detail::opencl {

struct Dialect {
  int64_t group;  ///< The work-items in every work-group.
  bool has_float64;

  /// A half is held as its bits. Throws for a dtype that the device lacks.
  const char* type(DType dtype) const;
  std::string constant(Scalar value) const;
  std::string load(DType dtype, std::string_view buffer, std::string_view index) const;
  /// A whole statement.
  std::string store(DType dtype, std::string_view buffer, std::string_view index, std::string_view value) const;
  /// An elementwise primitive, as the CPU's kernels define it. The operands are names, and the last has dtype `from`.
  std::string compute(Primitive primitive, DType from, DType to, const std::vector<std::string>& operands) const;

  /// The kernels, under `kernel_name`, with the functions that they call.
  std::string program(const std::vector<std::string>& kernels) const;
};

/// A kernel without its name. The body sees buffers b0, b1, ..., the numbers by their names, and ITEM, which counts the
/// work-items. Within a group they are counted by LANE, and share what is declared SHARED, up to a BARRIER.
std::string kernel_text(size_t buffers, const std::vector<std::string_view>& numbers, std::string_view body);
inline std::string kernel_name(size_t i) { return "kernel" + std::to_string(i); }
inline constexpr size_t kBytesForABuffer = 16;  ///< Among a kernel's arguments.

/// The definitions of the functions that the source calls and OpenCL lacks.
std::string functions_for(std::string_view source);

}  // namespace ramie::detail::opencl
