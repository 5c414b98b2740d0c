#pragma once

#include "backends/cpu/codegen/value.h"
#include "compiler/routine.h"

namespace ramie::detail::cpu {

/// Writes the body of a `KernelFunction` that runs the whole loop. After the routine's buffers comes a `RoutineWatch`.
void emit_routine(Builder& builder, const Routine& routine, int vector_bytes);

/// The name by which such code calls `poll`.
inline constexpr const char* kPollSymbol = "ramie_poll";

}  // namespace ramie::detail::cpu
