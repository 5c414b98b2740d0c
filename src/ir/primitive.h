#pragma once

#include <cstdint>

#include "ramie/dtype.h"

// The table of primitives. Elementwise ones are listed as X(name, the dtypes that it takes); those in the first two
// lists are also the public function of the same name. operation.h says what the others do.

// clang-format off
#define RAMIE_UNARY_PRIMITIVES(X)                                                                           \
  X(negative, numbers) X(abs, all) X(sign, numbers) X(floor, all) X(ceil, all) X(round, all)                \
  X(sqrt, floats) X(rsqrt, floats) X(cbrt, floats)                                                          \
  X(exp, floats) X(expm1, floats) X(log, floats) X(log1p, floats) X(logistic, floats)                       \
  X(sin, floats) X(cos, floats) X(tan, floats) X(asin, floats) X(acos, floats) X(atan, floats)              \
  X(sinh, floats) X(cosh, floats) X(tanh, floats) X(asinh, floats) X(acosh, floats) X(atanh, floats)        \
  X(erf, floats) X(erfc, floats) X(erfinv, floats) X(lgamma, floats)                                        \
  X(bitwise_not, bits)

#define RAMIE_BINARY_PRIMITIVES(X)                                                                          \
  X(add, all) X(subtract, numbers) X(multiply, all) X(divide, floats)                                       \
  X(truncate_divide, integers) X(fmod, numbers) X(maximum, all) X(minimum, all)                             \
  X(atan2, floats) X(polygamma, floats) X(nextafter, floats)                                                \
  X(bitwise_and, bits) X(bitwise_or, bits) X(bitwise_xor, bits)                                             \
  X(left_shift, integers) X(right_shift, integers)                                                          \
  X(equal, all) X(not_equal, all) X(less, all) X(less_equal, all)

// threefry(key, counter) is one Threefry-2x32 block, with each pair of words packed high word first in a uint64.
#define RAMIE_INTERNAL_BINARY_PRIMITIVES(X) X(pow, numbers) X(threefry, words)

#define RAMIE_OTHER_PRIMITIVES(X)                                                                           \
  X(select) X(convert) X(bitcast) X(stop_gradient) X(tag) X(budget)                                         \
  X(multiply_add) X(multiply_pairs) X(materialize)                                                          \
  X(constant) X(iota) X(broadcast) X(reshape) X(transpose) X(slice) X(reverse) X(pad) X(concatenate)        \
  X(gather) X(scatter) X(reduce) X(cumulative) X(argsort) X(matmul) X(convolution) X(move)                  \
  X(factorize) X(triangular_solve)                                                                          \
  X(vary) X(to_local) X(to_global) X(across_batch) X(axis_index)                                            \
  X(all_reduce) X(all_gather) X(reduce_scatter) X(all_to_all) X(permute) X(ragged_all_to_all)               \
  X(table_combine) X(table_lookup) X(table_dots) X(table_gradient) X(table_norm) X(table_dense)             \
  X(table_sum) X(table_update)                                                                              \
  X(print) X(check) X(callback)                                                                             \
  X(call) X(checkpoint) X(compute_on) X(cond) X(scan) X(while_loop) X(custom_jvp) X(custom_linear)
// clang-format on

#define RAMIE_PRIMITIVES(X) \
  RAMIE_UNARY_PRIMITIVES(X) RAMIE_BINARY_PRIMITIVES(X) RAMIE_INTERNAL_BINARY_PRIMITIVES(X) RAMIE_OTHER_PRIMITIVES(X)

namespace ramie::detail {

enum class Primitive : std::uint8_t {
#define RAMIE_ENUMERATOR(name, ...) name,
  RAMIE_PRIMITIVES(RAMIE_ENUMERATOR)
#undef RAMIE_ENUMERATOR
};

inline constexpr const char* kPrimitiveNames[] = {
#define RAMIE_NAME(name, ...) #name,
    RAMIE_PRIMITIVES(RAMIE_NAME)
#undef RAMIE_NAME
};
inline constexpr int kPrimitiveCount = sizeof kPrimitiveNames / sizeof *kPrimitiveNames;

constexpr const char* name_of(Primitive p) { return kPrimitiveNames[static_cast<int>(p)]; }

/// Elementwise, with operands of one dtype.
constexpr bool is_arithmetic(Primitive p) { return p < Primitive::select; }
constexpr bool is_unary(Primitive p) { return p < Primitive::add; }
constexpr bool is_comparison(Primitive p) { return p >= Primitive::equal && p <= Primitive::less_equal; }
constexpr bool is_elementwise(Primitive p) { return p < Primitive::constant; }
/// Only rearranges or repeats the elements of its one operand.
constexpr bool is_view(Primitive p) { return p >= Primitive::broadcast && p <= Primitive::reverse; }
constexpr bool is_effect(Primitive p) { return p == Primitive::print || p == Primitive::check; }
/// Says how a value lies on a mesh, in either kind of memory. `partition` leaves none.
constexpr bool is_mesh_cast(Primitive p) { return p >= Primitive::vary && p <= Primitive::to_global; }
/// Several devices do it together.
constexpr bool is_collective(Primitive p) { return p >= Primitive::all_reduce && p <= Primitive::ragged_all_to_all; }
/// The runtime does it, since it depends on the device's place in its mesh.
constexpr bool needs_team(Primitive p) { return p == Primitive::axis_index || is_collective(p); }
/// Looks behind a handle to embedding tables, or makes one.
constexpr bool is_on_tables(Primitive p) { return p >= Primitive::table_combine && p <= Primitive::table_update; }
/// The others only scale and add gradients.
constexpr bool touches_rows(Primitive p) {
  return is_on_tables(p) && p != Primitive::table_combine && p != Primitive::table_sum;
}
/// Made by the compiler's passes, so no transform or precompiled kernel meets it.
constexpr bool is_compiler_made(Primitive p) { return p >= Primitive::multiply_add && p <= Primitive::materialize; }
/// Owns sub-programs.
constexpr bool is_higher_order(Primitive p) { return p >= Primitive::call; }

/// All but effects, callbacks and those with sub-programs.
constexpr bool has_one_result(Primitive p) { return p < Primitive::print; }

/// Runs its one program once, on its operands.
constexpr bool is_call(Primitive p) { return p >= Primitive::call && p <= Primitive::compute_on; }

enum class Domain : std::uint8_t { all, numbers, floats, integers, bits, words };

/// The dtypes that an arithmetic primitive takes.
constexpr Domain domain_of(Primitive p) {
  constexpr Domain domains[] = {
#define RAMIE_DOMAIN(name, domain) Domain::domain,
      RAMIE_UNARY_PRIMITIVES(RAMIE_DOMAIN) RAMIE_BINARY_PRIMITIVES(RAMIE_DOMAIN)
          RAMIE_INTERNAL_BINARY_PRIMITIVES(RAMIE_DOMAIN)
#undef RAMIE_DOMAIN
  };
  return domains[static_cast<int>(p)];
}

constexpr bool accepts(Primitive p, DType dtype) {
  switch (domain_of(p)) {
    case Domain::numbers: return dtype != bool_;
    case Domain::floats: return is_floating(dtype);
    case Domain::integers: return is_integer(dtype);
    case Domain::bits: return !is_floating(dtype);
    case Domain::words: return dtype == uint64;
    case Domain::all: break;
  }
  return true;
}

}  // namespace ramie::detail
