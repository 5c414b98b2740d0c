#pragma once

#include "base/thread_pool.h"
#include "ir/tables.h"
#include "runtime/device.h"
#include "runtime/tables/elements.h"

/// The function, and all that it inlines, is compiled for each width of vector. All give the same bits.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten]]
#endif

namespace ramie::detail::cpu {

/// Memory from the pool, so that a steady step asks the system for nothing.
template <class T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(DeviceState& place, size_t count) : memory_(std::make_shared<Lease>(place.pool(), count * sizeof(T))) {}

  T* data() const { return reinterpret_cast<T*>(memory_->data()); }
  T& operator[](size_t i) const { return data()[i]; }

 private:
  std::shared_ptr<Lease> memory_;
};

/// Calls `f(i)` for each i below `count`: a task each, if they cost enough together.
void for_each_index(size_t count, size_t cost, const auto& f) {
  const auto tasks = static_cast<int64_t>(count);
  if (tasks > 1 && piece_count(tasks, static_cast<int64_t>(cost / count)) > 1) return parallel_tasks(tasks, f);
  for (size_t i = 0; i < count; ++i) f(i);
}

inline constexpr int64_t kRowsAhead = 12;  // About as many misses as a core can have open.

inline void prefetch(const void* row, size_t bytes) {
  const auto* first = static_cast<const char*>(row);
  for (size_t offset = 0; offset < bytes; offset += 64) __builtin_prefetch(first + offset);
  __builtin_prefetch(first + bytes - 1);
}

/// A row, times a factor, plus an offset.
template <class T>
struct Term {
  const T* row;
  float factor, offset = 0;
};

/// Sums `count` terms, of which `term_at(i, is_first_pass)` gives each, a tile of columns at a time in registers.
template <int Tile = 64>
void sum_rows(int64_t count, const auto& term_at, float* __restrict sums, int64_t columns, int64_t column = 0) {
  for (; column + Tile <= columns; column += Tile) {
    float tile[Tile] = {};
    for (int64_t i = 0; i < count; ++i) {
      const auto term = term_at(i, column == 0);
      for (int j = 0; j < Tile; ++j) {
        const float scaled = term.factor * widen(term.row[column + j]);
        tile[j] += sizeof *term.row == 1 ? scaled + term.offset : scaled;
      }
    }
    std::copy_n(tile, Tile, sums + column);
  }
  if constexpr (Tile > 1) sum_rows<Tile / 2>(count, term_at, sums, columns, column);
}

}  // namespace ramie::detail::cpu
