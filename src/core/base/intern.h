#pragma once

#include <map>
#include <mutex>
#include <utility>

namespace ramie::detail {

/// The one value for a key. Programs have few of these, and arrays in static storage may point to them, so they are
/// never dropped.
template <class Key, class Value>
const Value* interned(Key key, Value value) {
  static auto* const all = new std::pair<std::mutex, std::map<Key, Value>>;
  const std::lock_guard lock(all->first);
  return &all->second.try_emplace(std::move(key), std::move(value)).first->second;
}

}  // namespace ramie::detail
