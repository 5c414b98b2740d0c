#include "array/donation.h"

#include "array/devices.h"

namespace ramie::detail {
namespace {

std::span<const StoragePtr> shards_of(const Array& x) {
  if (data_of(x).shards.empty() && !data_of(x).literal) storage_of(x);  // Throws.
  return data_of(x).shards;
}

}  // namespace

void donate(const Arrays& captured, Arrays& arguments, const Mask& donated) {
  struct Gift {
    Storage* giver;
    StoragePtr heir = {};
  };
  SmallVector<Gift, 32> gifts;
  for (size_t i = 0; i < arguments.size() && i < donated.size(); ++i) {
    if (!donated[i]) continue;
    for (const StoragePtr& shard : shards_of(arguments[i])) gifts.push_back({shard.get()});
  }
  std::ranges::sort(gifts, {}, &Gift::giver);
  const auto gift_of = [&](const StoragePtr& shard) -> Gift* {
    shard->memory();  // Throws if it was donated before.
    Gift* found = std::ranges::lower_bound(gifts, shard.get(), {}, &Gift::giver);
    return found != gifts.end() && found->giver == shard.get() ? found : nullptr;
  };
  // Whatever can fail does so before any array dies.
  for (const Array& x : captured) {
    if (std::ranges::any_of(shards_of(x), gift_of))
      fail("{} cannot be donated, since the function also captures it", type_name(x));
  }
  SmallVector<Gift*, 32> given;  // Also for arguments that are the same array as a donated one.
  for (const Array& x : arguments) std::ranges::transform(shards_of(x), std::back_inserter(given), gift_of);
  for (Gift** next = given.begin(); Array & x : arguments) {
    const ArrayData& old = data_of(x);
    const std::span own(std::exchange(next, next + old.shards.size()), old.shards.size());
    if (std::ranges::count(own, nullptr) == std::ssize(own)) continue;
    auto data = make_recycled<ArrayData>(Type(old.type));
    data->sharding = old.sharding;
    for (Gift* gift : own) {
      if (gift && !gift->heir) gift->heir = gift->giver->donate(Scope::current_location());
      data->shards.push_back(gift ? gift->heir : old.shards[data->shards.size()]);
    }
    x = ArrayAccess::wrap(std::move(data));
  }
}

}  // namespace ramie::detail
