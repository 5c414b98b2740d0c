#pragma once

#include "array/array_data.h"

namespace ramie::detail {

inline bool is_on_host(const Array& x) { return type_of(x).on_host(); }

/// "device", "host" or one of its other spellings.
MemoryKind parse_memory_kind(std::string_view name);

/// Where an operation on these runs outside any region. Throws if they are in both kinds of memory, scalars aside.
MemoryKind place_for(std::span<const Array> operands);

/// `x` in that kind of memory.
Array moved(const Array& x, MemoryKind memory);

/// Binds a program that runs on the host, where its operands are moved and its results stay.
Arrays bind_on_host(const ProgramPtr& program, Arrays operands);

/// Records a first-order operation that has an operand in host memory: as a host region of its own, or after moves.
Arrays record_with_host_operands(const Operation& op, std::span<const Array> operands);

}  // namespace ramie::detail
