#pragma once

#include "core/tracing/array_data.h"

namespace ramie::detail {

inline bool is_on_host(const Array& x) { return type_of(x).on_host(); }

/// "device", "host" or one of its other spellings.
MemoryKind parse_memory_kind(std::string_view name);

/// Whether `x` goes wherever the other operands are: a scalar, or an array such as a mask that a composite made for
/// itself.
inline bool follows(const Array& x) {
  const ArrayData& data = data_of(x);
  return data.type.shape.empty() || (data.made_up_by && data.made_up_by == Scope::current_name());
}

/// Notes whether a new array follows, as its operands may.
inline void inherit_following(const Array& result, std::span<const Array> operands) {
  if (std::ranges::all_of(operands, follows) && !is_on_host(result)) data_of(result).made_up_by = Scope::current_name();
}

/// Where an operation on these runs outside any region. Throws if they are in both kinds of memory, but for those that
/// follow.
MemoryKind place_for(std::span<const Array> operands);

/// `x` in that kind of memory.
Array moved(const Array& x, MemoryKind memory);

/// Binds a program that runs on the host, where its operands are moved and its results stay.
Arrays bind_on_host(const ProgramPtr& program, Arrays operands);

/// Records a first-order operation that has an operand in host memory: as a host region of its own, or after moves.
Arrays record_with_host_operands(const Operation& op, std::span<const Array> operands);

}  // namespace ramie::detail
