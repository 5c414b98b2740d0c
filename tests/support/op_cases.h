#pragma once

#include "support/compare.h"

namespace ramie::testing {

/// A use of an operation, as a function of three arrays of one shape and dtype.
struct OpCase {
  enum Takes : unsigned char { everything, numbers, floats, wide_floats, integers, bits };
  enum Flags : unsigned {
    elementwise = 1,  ///< Takes any rank, and any value. The others take rank 3.
    not_empty = 2,
    rough = 4,  ///< Finite differences do not find its derivative.
    not_on_accelerators = 8,
  };

  const char* name;
  std::function<Array(const Array& x, const Array& y, const Array& z)> function;
  Takes takes = everything;
  unsigned flags = 0;
  double low = -2, high = 2;  ///< Where it is smooth.

  bool accepts(DType dtype) const;
  bool accepts(const Shape& shape) const;
  Inputs inputs(const Shape& shape, DType dtype, unsigned seed = 0) const;
  Array operator()(const Inputs& in) const { return function(in[0], in[1], in[2]); }
  /// The same for each slice of the inputs, by a scan.
  Array in_a_loop(const Inputs& stacks) const;
  /// Generated code may round differently: a few units in the last place of each operation, or of each term of a sum.
  double tolerance_for(DType dtype) const {
    return is_floating(dtype) ? finfo(dtype).eps * (itemsize(dtype) == 2 ? 4 : flags & elementwise ? 16 : 64) : 0;
  }
};

/// The one table that every back end and every transform is tested on.
const std::vector<OpCase>& op_cases();

/// Every pair of the values at which elementwise code goes wrong.
Inputs edge_inputs(DType dtype);

inline std::string case_name(const ::testing::TestParamInfo<OpCase>& info) { return info.param.name; }
inline void PrintTo(const OpCase& op, std::ostream* out) { *out << op.name; }

inline constexpr std::array kAllDTypes = {bool_,  int8,   int16,   int32,    int64,   uint8,  uint16,
                                          uint32, uint64, float16, bfloat16, float32, float64};

}  // namespace ramie::testing
