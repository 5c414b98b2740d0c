#pragma once

#include "array/array_data.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// The giving up of the marked arguments of a call.
class Donation {
 public:
  /// Whatever can fail does so here, before any array dies.
  Donation(const Arrays& captured, Arrays& arguments, const Mask& donated);
  /// Makes each the only handle to its memory, by ending all others.
  void make();
  /// Gives the arrays back, since the call failed before it began.
  void undo();

 private:
  struct Gift {
    StoragePtr giver;
    Storage* heir = nullptr;  ///< The argument owns it.
  };

  Arrays& arguments_;
  SmallVector<Gift, 32> gifts_;
  SmallVector<Gift*, 32> given_;  ///< For each shard of each argument, also if it is just the same as a donated one.
};

/// Tables change in place, so what is queued to read them must run first.
void wait_for_lookups(const Array& tables);

/// Throws unless the caller has given up all the embedding tables that the program updates, and waits for their
/// lookups.
void require_tables_given_up(const Program& program, const Arrays& captured, const Arrays& arguments,
                             const Mask& donated);

/// Memory for one of a plan's outputs on a device: that of an input which is `spare`, and then no longer is, or new.
StoragePtr storage_for_result(const Plan& plan, size_t output, DeviceState& device, std::span<bool> spare,
                              Storage* const* inputs);

/// Whether nothing else can see that shard of the array, so that a result may take its memory.
inline bool is_only_handle(const Array& x, size_t shard = 0) {
  const auto& shards = data_of(x).shards;
  return ArrayAccess::handle(x).use_count() == 1 && !shards.empty() && shards[shard].use_count() == 1 &&
         shards[shard]->reusable();
}

/// Such a program can fail half way through, when an argument that was being overwritten would already be spoilt.
inline bool may_fail(const Program& program) {
  return program.uses(Primitive::check) || program.uses(Primitive::callback) ||
         program.uses(Primitive::ragged_all_to_all) || program.uses_tables();
}

}  // namespace ramie::detail
