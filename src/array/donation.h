#pragma once

#include "array/array_data.h"

namespace ramie::detail {

/// Makes each marked argument the only handle to its memory, by ending all others.
void donate(const Arrays& captured, Arrays& arguments, const Mask& donated);

/// Whether nothing else can see that shard of the array, so that a result may take its memory.
inline bool is_only_handle(const Array& x, size_t shard = 0) {
  const auto& shards = data_of(x).shards;
  return ArrayAccess::handle(x).use_count() == 1 && !shards.empty() && shards[shard].use_count() == 1 &&
         shards[shard]->reusable();
}

/// Such a program can fail half way through, when an argument that was being overwritten would already be spoilt.
inline bool may_fail(const Program& program) {
  return program.uses(Primitive::check) || program.uses(Primitive::ragged_all_to_all);
}

}  // namespace ramie::detail
