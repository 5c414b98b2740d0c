#include "compiler/cpu/sort.h"

namespace ramie::detail::cpu {
namespace {

using loops::WalkBuilder;

constexpr int64_t kMostInserted = 64;
constexpr int64_t kMostSorters = 16;  // Each has scratch memory of its own.
constexpr int kDigitBits = 8, kDigits = 1 << kDigitBits;

/// Sorts one row's keys with their positions, stably. Each method gives the place in `positions` where they then start.
struct RowSort {
  using Value = scalar::Value;

  /// Keeps only the least `count`, so the top few of a long row cost little more than a look at each.
  Value by_insertion(int64_t count) const {
    const Value last = scratch + (count - 1);
    for_range(scratch.like(0), scratch.like(length), [&](Value i) {
      const Value key = key_at(i);
      const Value place = variable(min(scratch + i, last));
      const Value enters = variable(i < count);
      when(~enters, [&] { assign(enters, key < keys[last]); });
      when(enters, [&] {
        const Value goes_on = variable(place > scratch);
        loop_while(
            *i.code, [&] { return goes_on; },
            [&] {
              const Value before = keys[place - 1];
              assign(goes_on, key < before);
              when(goes_on, [&] {
                put(place, before, positions[place - 1]);
                assign(place, place - 1);
                assign(goes_on, place > scratch);
              });
            });
        put(place, key, i);
      });
    });
    return scratch;
  }

  /// The least digit first, back and forth between the halves of the scratch.
  Value by_radix(const WalkBuilder::Buffer& counts, Value first_count) const {
    const Value zero = scratch.like(0), end = scratch.like(length);
    const Value from = variable(scratch);
    for_range(zero, end, [&](Value i) { put(from + i, key_at(i), i); });
    for_range(zero, zero.like(bit_width(keys.operand.dtype) / kDigitBits), [&](Value pass) {
      const Value shift = convert(pass * kDigitBits, keys.operand.dtype);
      const auto counter_of = [&](Value key) { return first_count + convert(key >> shift & (kDigits - 1), int64); };
      const auto take_next = [&](Value counter) {
        const Value count = counts[counter];
        counts.set(counter, count + 1);
        return convert(count, int64);
      };
      for_range(first_count, first_count + kDigits, [&](Value i) { counts.set(i, zero); });
      for_range(from, from + length, [&](Value i) { take_next(counter_of(keys[i])); });
      when(counts[counter_of(keys[from])] != length, [&] {  // Or all have the same digit.
        const Value total = variable(zero);
        for_range(first_count, first_count + kDigits, [&](Value i) {
          const Value count = convert(counts[i], int64);
          counts.set(i, total);
          assign(total, total + count);
        });
        const Value to = 2 * scratch + length - from;
        for_range(from, from + length, [&](Value i) {
          const Value key = keys[i];
          put(to + take_next(counter_of(key)), key, positions[i]);
        });
        assign(from, to);
      });
    });
    return from;
  }

  Value key_at(Value i) const { return loops::sort_key(x[start + i], descending); }

  void put(Value place, Value key, Value position) const {
    keys.set(place, key);
    positions.set(place, position);
  }

  WalkBuilder::Buffer x, keys, positions;
  Value start, scratch;  ///< Where the row is in the first, and where the item's part of the other two is.
  int64_t length;
  bool descending;
};

}  // namespace

loops::StatementPtr sort_walk(const Task& task, loops::Values& values) {
  using loops::Operand, scalar::Value;
  const auto& how = task.node->op.as<attr::Argsort>();
  const int64_t length = task.views[0].type.shape.back();
  const int64_t rows = task.views[0].type.size() / length, items = std::min(rows, kMostSorters);
  const bool inserts = how.count <= kMostInserted;
  const int64_t room = inserts ? kMostInserted : 2 * length;
  const DType position = length <= UINT32_MAX ? uint32 : int64;

  WalkBuilder walk(int64);
  const auto x = walk.reads(Operand::of(task, 0, values));
  const auto keys = walk.writes(Operand::fresh(loops::sort_key_dtype(x.operand.dtype), items * room, values));
  const auto positions = walk.writes(Operand::fresh(position, items * room, values));
  const auto counts = walk.writes(Operand::fresh(position, inserts ? 0 : items * kDigits, values));
  const auto result = walk.writes(Operand::of(task, 1, values));
  for_range(walk.item * rows / items, (walk.item + 1) * rows / items, [&](Value row) {
    const RowSort sort{x, keys, positions, row * length, walk.item * room, length, how.descending};
    const Value sorted = inserts ? sort.by_insertion(how.count) : sort.by_radix(counts, walk.item * kDigits);
    for_range(row.like(0), row.like(how.count),
              [&](Value i) { result.set(row * how.count + i, positions[sorted + i]); });
  });
  return walk.finish(items, 4 * ceil_div(rows, items) * length);
}

}  // namespace ramie::detail::cpu
