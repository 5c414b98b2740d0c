#pragma once

#include "core/tracing/trace.h"

// The four transforms of programs. Reverse mode is jvp, then split, then transpose. Each result is cached on its
// source.

namespace ramie::detail {

/// Values with their tangents. An undefined tangent, or cotangent, is a zero that is known to be one.
struct Duals {
  Arrays primals, tangents;

  Mask nonzero() const { return mask_of(tangents, std::mem_fn(&Array::defined)); }
  /// Each primal, followed by its tangent if that is marked. A marked zero is written out.
  Arrays interleaved(const Mask& marked) const;
  static Duals separate(const Arrays& interleaved, const Mask& marked);
};

/// Values of which some are batched along their first axis, or are unknown.
struct Marked {
  Arrays values;
  Mask marked;
};

/// A transformed program, and which of the source's outputs came out marked. Those in `forced` always do.
struct Derived {
  ProgramPtr program;
  Mask outputs;
};

Duals evaluate_jvp(const Program& program, const Duals& inputs);

/// Its inputs and outputs are interleaved with their nonzero tangents.
Derived jvp_program(const Program& program, const Mask& nonzero, const Mask& forced);

/// A program in two halves: what can be computed from the known inputs alone, and the rest.
struct Split {
  ProgramPtr known;    ///< From the known inputs, to the known outputs and then the residuals.
  ProgramPtr unknown;  ///< From the residuals and then the unknown inputs, to the unknown outputs.
  Mask outputs;        ///< The unknown ones.

  size_t known_outputs() const { return outputs.size() - count(outputs); }
};
Split split_program(const Program& program, const Mask& unknown, const Mask& forced);

/// For a program that is linear in some inputs: from the others and then the nonzero cotangents of the outputs, to the
/// nonzero cotangents of the linear inputs. `forced` and the result's mask have an entry for each of those.
Derived transpose_program(const Program& program, const Mask& linear, const Mask& nonzero, const Mask& forced);

Marked evaluate_batched(const Program& program, const Marked& inputs, int64_t size);

/// Its batched inputs and outputs have a new first axis.
Derived batch_program(const Program& program, const Mask& batched, int64_t size, const Mask& forced);

/// The value at `i`, repeated along a new first axis if it is not batched.
Array batched_value(const Marked& operands, size_t i, int64_t size);
/// The values, with those in `wanted` made batched.
Arrays batched_values(const Marked& operands, const Mask& wanted, int64_t size);

}  // namespace ramie::detail
