#pragma once

#include <array>
#include <cstdint>
#include <iterator>

#include "ramie/dtype.h"
#include "ramie/ops/primitives.h"

// The table of primitives, which goes on from the public elementwise ones. operation.h says what these do.
// threefry(key, counter) is one Threefry-2x32 block, with each pair of words packed high word first in a uint64.
// clang-format off
#define RAMIE_OTHER_PRIMITIVES(X)                                                                       \
  X(pow, binary, numbers) X(threefry, binary, words)                                                    \
  X(select, elementwise) X(convert, elementwise) X(bitcast, elementwise | keeps_bytes)                  \
  X(imag, elementwise) X(make_complex, elementwise) X(fft, plain)                                       \
  X(stop_gradient, annotation) X(tag, annotation) X(budget, annotation)                                 \
  X(multiply_add, elementwise | compiler_made) X(multiply_pairs, elementwise | compiler_made)           \
  X(materialize, elementwise | compiler_made) X(windows, view | compiler_made)                          \
  X(broadcast, view) X(reshape, view | keeps_bytes) X(transpose, view) X(slice, view) X(reverse, view)  \
  X(constant, plain) X(iota, plain) X(pad, plain) X(concatenate, plain) X(gather, plain)                \
  X(scatter, plain) X(reduce, plain) X(cumulative, plain) X(argsort, plain) X(matmul, plain)            \
  X(convolution, plain) X(factorize, plain) X(triangular_solve, plain) X(move, plain)                   \
  X(vary, mesh_cast) X(to_local, mesh_cast) X(to_global, mesh_cast)                                     \
  X(across_batch, plain) X(axis_index, plain)                                                           \
  X(all_reduce, collective) X(all_gather, collective) X(reduce_scatter, collective)                     \
  X(all_to_all, collective) X(permute, collective) X(ragged_all_to_all, collective)                     \
  X(extension, plain) X(print, effect) X(check, effect) X(callback, many_results)                       \
  X(io_callback, effect)                                                                                \
  X(call, runs_once) X(checkpoint, runs_once) X(compute_on, runs_once)                                  \
  X(cond, higher_order) X(scan, higher_order) X(while_loop, higher_order)                               \
  X(custom_jvp, runs_first) X(linear_solve, runs_first) X(custom_linear, higher_order)
// clang-format on

#define RAMIE_PRIMITIVES(X) RAMIE_ELEMENTWISE_PRIMITIVES(X) RAMIE_OTHER_PRIMITIVES(X)

namespace ramie::detail {

enum class Primitive : std::uint8_t {
#define RAMIE_ENUMERATOR(name, ...) name,
  RAMIE_PRIMITIVES(RAMIE_ENUMERATOR)
#undef RAMIE_ENUMERATOR
};

/// The dtypes that an arithmetic primitive takes. `all` leaves out keys, and `numbers` bools too.
enum class Domain : std::uint8_t {
  anything,
  all,
  reals,
  numbers,
  real_numbers,
  inexact,
  floats,
  integers,
  bits,
  words
};

/// All that is true of a primitive whatever its attributes. Nothing rests on its place in the enum.
struct PrimitiveTraits {
  /// Each includes those that it is made from.
  enum Flags : std::uint16_t {
    plain = 0,
    elementwise = 1 << 0,
    arithmetic = 1 << 1 | elementwise,  ///< Its operands have one dtype.
    unary = 1 << 2 | arithmetic,
    binary = 1 << 3 | arithmetic,
    comparison = 1 << 4 | binary,
    keeps_bytes = 1 << 5,  ///< The result has the very bytes of the first operand.
    annotation = elementwise | keeps_bytes,
    compiler_made = 1 << 6,  ///< Only passes make it, so no transform or eager kernel meets it.
    view = 1 << 7,           ///< It only rearranges or repeats the elements of its one operand.
    mesh_cast = 1 << 8,      ///< It says how a value lies on a mesh. `partition` leaves none.
    collective = 1 << 9,
    many_results = 1 << 10,  ///< Or none.
    effect = 1 << 11 | many_results,
    higher_order = 1 << 12 | many_results,  ///< It owns sub-programs.
    runs_once = 1 << 13 | higher_order,     ///< It runs its one program once, on its operands.
    runs_first = 1 << 14 | higher_order,    ///< It does so with the first of several. The others are for derivatives.
  };

  const char* name;
  unsigned flags;
  Domain domain = Domain::all;
  const char* meaning = "";
};

inline constexpr auto kPrimitives = [] {
  using enum PrimitiveTraits::Flags;
  using enum Domain;
#define RAMIE_TRAITS(name, ...) PrimitiveTraits{#name, __VA_ARGS__},
  return std::array{RAMIE_PRIMITIVES(RAMIE_TRAITS)};
#undef RAMIE_TRAITS
}();
inline constexpr int kPrimitiveCount = std::size(kPrimitives);

constexpr const PrimitiveTraits& traits_of(Primitive p) { return kPrimitives[static_cast<int>(p)]; }
constexpr bool has_traits(Primitive p, unsigned flags) { return (traits_of(p).flags & flags) == flags; }

constexpr const char* name_of(Primitive p) { return traits_of(p).name; }
constexpr Domain domain_of(Primitive p) { return traits_of(p).domain; }
/// It takes no integers. All of these cost many times what an addition does.
constexpr bool is_for_floats(Primitive p) { return domain_of(p) == Domain::floats || domain_of(p) == Domain::inexact; }
constexpr bool is_elementwise(Primitive p) { return has_traits(p, PrimitiveTraits::elementwise); }
constexpr bool is_arithmetic(Primitive p) { return has_traits(p, PrimitiveTraits::arithmetic); }
constexpr bool is_unary(Primitive p) { return has_traits(p, PrimitiveTraits::unary); }
constexpr bool is_comparison(Primitive p) { return has_traits(p, PrimitiveTraits::comparison); }
constexpr bool keeps_bytes(Primitive p) { return has_traits(p, PrimitiveTraits::keeps_bytes); }
constexpr bool is_compiler_made(Primitive p) { return has_traits(p, PrimitiveTraits::compiler_made); }
constexpr bool is_view(Primitive p) { return has_traits(p, PrimitiveTraits::view); }
constexpr bool is_mesh_cast(Primitive p) { return has_traits(p, PrimitiveTraits::mesh_cast); }
constexpr bool is_collective(Primitive p) { return has_traits(p, PrimitiveTraits::collective); }
constexpr bool has_one_result(Primitive p) { return !has_traits(p, PrimitiveTraits::many_results); }
constexpr bool is_effect(Primitive p) { return has_traits(p, PrimitiveTraits::effect); }
constexpr bool is_higher_order(Primitive p) { return has_traits(p, PrimitiveTraits::higher_order); }
constexpr bool is_call(Primitive p) { return has_traits(p, PrimitiveTraits::runs_once); }
constexpr bool runs_first(Primitive p) { return has_traits(p, PrimitiveTraits::runs_first); }
/// The runtime does it, since it depends on the device's place in its mesh.
constexpr bool needs_rank(Primitive p) { return p == Primitive::axis_index || is_collective(p); }

constexpr bool accepts(Primitive p, DType dtype) {
  switch (domain_of(p)) {
    case Domain::all: return dtype != prng_key;
    case Domain::reals: return dtype != prng_key && !is_complex(dtype);
    case Domain::numbers: return is_integer(dtype) || is_inexact(dtype);
    case Domain::real_numbers: return is_integer(dtype) || is_floating(dtype);
    case Domain::inexact: return is_inexact(dtype);
    case Domain::floats: return is_floating(dtype);
    case Domain::integers: return is_integer(dtype);
    case Domain::bits: return is_integer(dtype) || dtype == bool_;
    case Domain::words: return dtype == uint64;
    case Domain::anything: break;
  }
  return true;
}

}  // namespace ramie::detail
