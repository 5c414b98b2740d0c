#pragma once

#include <cstdio>
#include <memory>
#include <span>

#include "ramie/array.h"
#include "ramie/detail/function_ref.h"

namespace ramie::detail::tabular {

/// A row of a log, as part of its user's history. Its bytes are part of the stored format.
struct Event {
  std::uint64_t user, item;  ///< Their hashes.
  double time;
  std::uint32_t order;  ///< Among those of one time.
  float outcome;        ///< Above zero for a good one, and below for a bad.
};

/// Events by user and then by time.
class Events {
 public:
  Events() = default;
  /// From what `latest` gave, or from nothing.
  explicit Events(const Array& stored);

  /// Gathers events in a temporary file, so they may be more than fit in memory.
  class Writer {
   public:
    explicit Writer(const Events& earlier);
    void add(const Event& event);
    Events finish();

   private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    std::size_t count_ = 0;
  };

  std::span<const Event> all() const { return all_; }
  /// A user's events of earlier times.
  std::span<const Event> before(std::uint64_t user, double time) const;
  /// A time after them all.
  double end() const { return end_; }
  /// So many of each user's.
  Array latest(std::int64_t count) const;

 private:
  Events(std::shared_ptr<const void> owner, std::span<const Event> sorted);

  std::shared_ptr<const void> owner_;
  std::span<const Event> all_;
  double end_ = 0;
};

/// With no name, in `TMPDIR`.
std::unique_ptr<std::FILE, int (*)(std::FILE*)> temporary_file();
/// Throws unless a write to one has succeeded.
void require_room(bool has_succeeded);

}  // namespace ramie::detail::tabular
