#pragma once

#include <cstring>

#include "core/base/clones.h"
#include "core/base/thread_pool.h"
#include "libs/embedding/tables/elements.h"
#include "libs/embedding/tables/type.h"
#include "runtime/device.h"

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

inline constexpr int64_t kRowsAhead = 16;

inline void prefetch(const void* row, size_t bytes) {
  constexpr std::uintptr_t kLine = 64;
  const auto* first = static_cast<const char*>(row);
  for (const char* line = first - reinterpret_cast<std::uintptr_t>(row) % kLine; line < first + bytes; line += kLine)
    __builtin_prefetch(line);
  asm volatile("");  // Or GCC finds that the function has no effect, and drops its calls.
}

/// Before the i-th of a run of scattered rows is used. Those further on are first touched in a burst, so that the walks
/// of the page tables for them overlap.
void prefetch_table(const void* table, size_t row_bytes, size_t i, size_t end, const auto& row_at) {
  constexpr size_t kBurst = 32;
  const auto address = [&](size_t k) { return static_cast<const char*>(table) + row_at(k) * row_bytes; };
  if (i % kBurst == 0) {
    for (size_t k = i + kBurst; k < std::min(i + 2 * kBurst, end); ++k) prefetch(address(k), 1);
  }
  if (i + kRowsAhead < end) prefetch(address(i + kRowsAhead), row_bytes);
}

/// Two weights of 4 bits.
struct Nibbles {
  std::uint8_t bits;
};

/// A row, times a factor, plus an offset.
template <class T>
struct Term {
  const T* row;
  float factor, offset = 0;

  /// As it is stored.
  float operator[](int64_t column) const {
    if constexpr (std::same_as<T, Nibbles>)
      return row[column / 2].bits >> column % 2 * 4 & 15;
    else
      return widen(row[column]);
  }
};

/// Spelt out, since a vectoriser left to itself keeps a tile of sums in memory.
template <int Lanes>
struct Floats {
  using Vector [[gnu::vector_size(Lanes * sizeof(float))]] = float;
  Vector lanes;

  template <class T>
  void add(const Term<T>& term, int64_t column) {
    Vector x;
    if constexpr (std::same_as<T, float>) {
      std::memcpy(&x, term.row + column, sizeof x);
    } else {
      float wide[Lanes];
#pragma GCC unroll 1  // Unrolled, it is not vectorised.
      for (int i = 0; i < Lanes; ++i) wide[i] = term[column + i];
      std::memcpy(&x, wide, sizeof x);
    }
    lanes += sizeof(T) == 1 ? term.factor * x + term.offset : term.factor * x;
  }
};

/// Sums `count` terms, of which `term_at(i, is_first_pass)` gives each, a tile of columns at a time in registers.
template <int Tile = 64>
void sum_in_tiles(int64_t count, const auto& term_at, float* __restrict sums, int64_t columns, int64_t column = 0) {
  constexpr int64_t kLanes = std::min(Tile, 8);
  for (; column + Tile <= columns; column += Tile) {
    Floats<kLanes> tile[Tile / kLanes];
#pragma GCC unroll 8
    for (int j = 0; j < Tile / kLanes; ++j) tile[j].lanes = typename Floats<kLanes>::Vector{};
    for (int64_t i = 0; i < count; ++i) {
      const auto term = term_at(i, column == 0);
#pragma GCC unroll 8
      for (int j = 0; j < Tile / kLanes; ++j) tile[j].add(term, column + j * kLanes);
    }
#pragma GCC unroll 8
    for (int j = 0; j < Tile / kLanes; ++j) std::memcpy(sums + column + j * kLanes, &tile[j], sizeof tile[j]);
  }
  if constexpr (Tile > 1) sum_in_tiles<Tile / 2>(count, term_at, sums, columns, column);
}

/// The same, with the sums of runs added in float64.
[[gnu::noinline]] void sum_many_rows(int64_t count, const auto& term_at, float* sums, int64_t columns) {
  constexpr int64_t kRun = 256;
  SmallVector<double, 256> totals(columns);
  for (int64_t first = 0; first < count; first += kRun) {
    const auto within_run = [&](int64_t i, bool is_first_pass) { return term_at(first + i, is_first_pass); };
    sum_in_tiles(std::min(kRun, count - first), within_run, sums, columns);
    for (int64_t j = 0; j < columns; ++j) totals[j] += sums[j];
  }
  std::ranges::copy(totals, sums);
}

void sum_rows(int64_t count, const auto& term_at, float* sums, int64_t columns) {
  count > kLongestPlainSum ? sum_many_rows(count, term_at, sums, columns) : sum_in_tiles(count, term_at, sums, columns);
}

}  // namespace ramie::detail::cpu
