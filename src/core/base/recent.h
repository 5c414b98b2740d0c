#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace ramie::detail {

/// A thread-safe list that keeps its newest entries, for keys that have no hash. No lock is held while it is searched,
/// so a comparison may run the user's code.
template <class Entry>
class Recent {
 public:
  using EntryPtr = std::shared_ptr<const Entry>;
  using Entries = std::vector<EntryPtr>;

  /// The newest first.
  std::shared_ptr<const Entries> snapshot() const {
    const std::lock_guard lock(mutex_);
    return entries_;
  }

  EntryPtr find(const auto& matches) const {
    for (const std::shared_ptr<const Entries> entries = snapshot(); const EntryPtr& entry : *entries) {
      if (matches(*entry)) return entry;
    }
    return nullptr;
  }

  void insert(const EntryPtr& entry) {
    std::shared_ptr<const Entries> before;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    auto entries = std::make_shared<Entries>(1, entry);
    std::copy_n(entries_->begin(), std::min(entries_->size(), kCapacity - 1), std::back_inserter(*entries));
    before = std::exchange(entries_, std::move(entries));
  }

 private:
  static constexpr std::size_t kCapacity = 512;

  mutable std::mutex mutex_;
  std::shared_ptr<const Entries> entries_ = std::make_shared<Entries>();
};

}  // namespace ramie::detail
