#include "core/tracing/donation.h"

#include "core/ir/updated_resources.h"
#include "core/tracing/devices.h"
#include "runtime/handles.h"
#include "runtime/job.h"

namespace ramie::detail {
namespace {

std::span<const StoragePtr> shards_of(const Array& x) {
  if (data_of(x).shards.empty() && !data_of(x).literal) storage_of(x);  // Throws.
  return data_of(x).shards;
}

}  // namespace

Donation::Donation(const Arrays& captured, Arrays& arguments, const Mask& donated) : arguments_(arguments) {
  for (size_t i = 0; i < arguments.size() && i < donated.size(); ++i) {
    if (!donated[i]) continue;
    for (const StoragePtr& shard : shards_of(arguments[i])) donated_.push_back({shard});
  }
  std::ranges::sort(donated_, {}, &DonatedShard::donor);
  const auto donated_as = [&](const StoragePtr& shard) -> DonatedShard* {
    shard->memory();  // Throws if it was donated before.
    DonatedShard* found = std::ranges::lower_bound(donated_, shard, {}, &DonatedShard::donor);
    return found != donated_.end() && found->donor == shard ? found : nullptr;
  };
  for (const Array& x : captured) {
    if (std::ranges::any_of(shards_of(x), donated_as))
      fail("{} cannot be donated, since the function also captures it", type_name(x));
  }
  for (const Array& x : arguments) std::ranges::transform(shards_of(x), std::back_inserter(given_), donated_as);
}

void Donation::make() {
  SmallVector<StoragePtr, 32> heirs(donated_.size());
  for (DonatedShard** next = given_.begin(); Array & x : arguments_) {
    const ArrayData& old = data_of(x);
    const std::span own(std::exchange(next, next + old.shards.size()), old.shards.size());
    if (std::ranges::count(own, nullptr) == std::ssize(own)) continue;
    auto data = make_recycled<ArrayData>(Type(old.type));
    data->sharding = old.sharding;
    for (DonatedShard* donated_shard : own) {
      const StoragePtr& given = old.shards[data->shards.size()];
      if (!donated_shard || donated_shard->heir) {
        data->shards.push_back(donated_shard ? heirs[donated_shard - donated_.begin()] : given);
        continue;
      }
      donated_shard->heir =
          data->shards.emplace_back(heirs[donated_shard - donated_.begin()] = given->donate(Scope::current_location()))
              .get();
    }
    x = ArrayAccess::wrap(std::move(data));
  }
}

void Donation::undo() {
  for (const DonatedShard& donated_shard : donated_) {
    if (donated_shard.heir) donated_shard.donor->revive(*donated_shard.heir);
  }
}

void wait_for_readers(const Array& handle) {
  for (const StoragePtr& shard : data_of(handle).shards) Job::wait_for_readers(*shard);
}

void require_resources_given_up(const Program& program, const Arrays& captured, const Arrays& arguments,
                                const Mask& donated) {
  const Mask updated = updated_resources(program);
  for (size_t i = 0; i < updated.size(); ++i) {
    if (!updated[i]) continue;
    const size_t own = i - captured.size();
    if (i >= captured.size() &&
        ((own < donated.size() && donated[own]) || ArrayAccess::handle(arguments[own]).use_count() == 1)) {
      wait_for_readers(arguments[own]);
      continue;
    }
    const Type& handle = program.type(program.inputs()[i]);
    fail("{}", handle.resource->explain(Resource::Misuse::not_donated, to_string(handle)));
  }
}

StoragePtr storage_for_result(const Plan& plan, size_t output, DeviceState& device, std::span<bool> spare,
                              Storage* const* inputs) {
  const size_t argument = plan.inputs + output;
  DeviceState& place = device.place(plan.argument_memory[argument]);
  if (std::ranges::count(plan.handles, argument) > 0)
    return make_recycled<Storage>(place, allocate_handles(plan.argument_bytes[argument] / sizeof(std::uintptr_t)));
  for (const size_t donor : plan.donors[output]) {
    if (std::exchange(spare[donor], false)) return make_recycled<Storage>(place, inputs[donor]->memory());
  }
  return Storage::allocate(place, plan.argument_bytes[argument]);
}

}  // namespace ramie::detail
