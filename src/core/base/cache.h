#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

namespace ramie::detail {

/// A thread-safe map that keeps its most recently used entries. Keys are compared whole.
template <class Key, class Value, class Hash = std::hash<Key>>
class Cache {
 public:
  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  std::optional<Value> find(const Key& key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(std::cref(key));
    if (found == index_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  void insert(const Key& key, const Value& value) {
    Entries evicted;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    if (index_.contains(std::cref(key))) return;
    entries_.emplace_front(key, value);
    index_.emplace(std::cref(entries_.front().first), entries_.begin());
    if (entries_.size() <= capacity_) return;
    index_.erase(std::cref(entries_.back().first));
    evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
  }

  /// The value for `key`, from `make()` if it is absent. No lock is held while `make` runs.
  template <class Make>
  Value get(const Key& key, const Make& make) {
    if (std::optional<Value> found = find(key)) return *std::move(found);
    Value value = make();
    insert(key, value);
    return value;
  }

 private:
  using Entries = std::list<std::pair<Key, Value>>;

  std::size_t capacity_;
  std::mutex mutex_;
  Entries entries_;
  std::unordered_map<std::reference_wrapper<const Key>, typename Entries::iterator, Hash, std::equal_to<Key>> index_;
};

}  // namespace ramie::detail
