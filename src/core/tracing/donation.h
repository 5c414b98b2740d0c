#pragma once

#include "core/tracing/array_data.h"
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
  struct DonatedShard {
    StoragePtr donor;
    Storage* heir = nullptr;  ///< The argument owns it.
  };

  Arrays& arguments_;
  SmallVector<DonatedShard, 32> donated_;
  SmallVector<DonatedShard*, 32>
      given_;  ///< For each shard of each argument, also if it is just the same as a donated one.
};

/// A resource changes in place, so what is queued to read it must run first.
void wait_for_readers(const Array& handle);

/// Throws unless the caller has given up all the resources that the program updates, and waits for their readers.
void require_resources_given_up(const Program& program, const Arrays& captured, const Arrays& arguments,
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
         program.uses(Primitive::ragged_all_to_all) || program.uses(Primitive::extension);
}

}  // namespace ramie::detail
