#include "array/donation.h"

#include "array/devices.h"
#include "ir/updated_tables.h"
#include "runtime/job.h"
#include "runtime/tables/handles.h"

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
    for (const StoragePtr& shard : shards_of(arguments[i])) gifts_.push_back({shard});
  }
  std::ranges::sort(gifts_, {}, &Gift::giver);
  const auto gift_of = [&](const StoragePtr& shard) -> Gift* {
    shard->memory();  // Throws if it was donated before.
    Gift* found = std::ranges::lower_bound(gifts_, shard, {}, &Gift::giver);
    return found != gifts_.end() && found->giver == shard ? found : nullptr;
  };
  for (const Array& x : captured) {
    if (std::ranges::any_of(shards_of(x), gift_of))
      fail("{} cannot be donated, since the function also captures it", type_name(x));
  }
  for (const Array& x : arguments) std::ranges::transform(shards_of(x), std::back_inserter(given_), gift_of);
}

void Donation::make() {
  SmallVector<StoragePtr, 32> heirs(gifts_.size());
  for (Gift** next = given_.begin(); Array & x : arguments_) {
    const ArrayData& old = data_of(x);
    const std::span own(std::exchange(next, next + old.shards.size()), old.shards.size());
    if (std::ranges::count(own, nullptr) == std::ssize(own)) continue;
    auto data = make_recycled<ArrayData>(Type(old.type));
    data->sharding = old.sharding;
    for (Gift* gift : own) {
      const StoragePtr& given = old.shards[data->shards.size()];
      if (!gift || gift->heir) {
        data->shards.push_back(gift ? heirs[gift - gifts_.begin()] : given);
        continue;
      }
      gift->heir =
          data->shards.emplace_back(heirs[gift - gifts_.begin()] = given->donate(Scope::current_location())).get();
    }
    x = ArrayAccess::wrap(std::move(data));
  }
}

void Donation::undo() {
  for (const Gift& gift : gifts_) {
    if (gift.heir) gift.giver->revive(*gift.heir);
  }
}

void wait_for_lookups(const Array& tables) {
  for (const StoragePtr& shard : data_of(tables).shards) Job::wait_for_readers(*shard);
}

void require_tables_given_up(const Program& program, const Arrays& captured, const Arrays& arguments,
                             const Mask& donated) {
  const Mask updated = updated_tables(program);
  for (size_t i = 0; i < updated.size(); ++i) {
    if (!updated[i]) continue;
    const size_t own = i - captured.size();
    if (i >= captured.size() &&
        ((own < donated.size() && donated[own]) || ArrayAccess::handle(arguments[own]).use_count() == 1)) {
      wait_for_lookups(arguments[own]);
      continue;
    }
    fail(
        "this step updates {} in place, and would have to copy them, since the caller still has them; pass them as an "
        "argument of the outermost jit and donate that, with donate_argnums or in C++ with std::move",
        to_string(program.type(program.inputs()[i])));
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
