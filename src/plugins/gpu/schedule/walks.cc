#include "plugins/gpu/schedule/walks.h"

#include "core/base/error.h"
#include "core/ir/scalar/formulas.h"

namespace ramie::detail::gpu {
namespace {

using loops::Operand, loops::WalkBuilder, scalar::Value;

constexpr int64_t kFirstRun = 64, kRunsInAMerge = 4;

/// A GPU divides 64-bit integers many times slower.
DType positions_in(std::initializer_list<Operand> operands) {
  const auto is_small = [](const Operand& x) { return x.offset + x.size < (1 << 28); };
  return std::ranges::all_of(operands, is_small) ? int32 : int64;
}

/// Whether an entry goes before the one with that key, which it does at a tie if it `is_earlier`.
Value goes_before(Value rival, Value key, Value is_earlier) { return (rival < key) | ((rival == key) & is_earlier); }

/// A stable merge sort of each row, in which every entry finds its own place.
class MergeSort {
 public:
  MergeSort(const Operand& x, int64_t length, bool descending, Values& values)
      : x_(x), length_(length), rows_(x.size / length), values_(values) {
    if (length > UINT32_MAX) fail(R"(a GPU cannot sort {} elements in a row; use compute_on("host"))", length);
    sort_first_runs(descending);
    for (int64_t run = kFirstRun; run < length; run *= kRunsInAMerge) merge(run);
  }

  Block statements;
  Operand positions{};  ///< In order.

 private:
  void finish(WalkBuilder& walk, Value place, Value key, Value position, int64_t turns) {
    keys_ = Operand::fresh(key.dtype, x_.size, values_);
    positions = Operand::fresh(uint32, x_.size, values_);
    walk.writes(keys_, rows_).set(place, key);
    walk.writes(positions, rows_).set(place, position);
    statements.push_back(walk.finish(x_.size, turns));
  }

  void sort_first_runs(bool descending) {
    WalkBuilder walk(positions_in({x_}));
    const auto x = walk.reads(x_, rows_);
    const Value own = walk.item % length_, start = walk.item - own, first = own / kFirstRun * kFirstRun;
    const Value key = loops::sort_key(x[walk.item], descending);
    const Value place = variable(start + first);
    for_range(first, min(first + kFirstRun, own.like(length_)), [&](Value other) {
      const Value rival = loops::sort_key(x[start + other], descending);
      assign(place, place + convert(goes_before(rival, key, other < own), place.dtype));
    });
    finish(walk, place, key, own, std::min(length_, kFirstRun) / 4);
  }

  /// An entry searches each of the other runs for how many go before it.
  void merge(int64_t run) {
    WalkBuilder walk(positions_in({x_}));
    const auto keys = walk.reads(keys_, rows_), earlier = walk.reads(positions, rows_);
    const Value own = walk.item % length_, start = walk.item - own, merged = own / run / kRunsInAMerge * kRunsInAMerge;
    const Value key = keys[walk.item];
    const Value place = variable(start + merged * run + own % run);
    for_range(merged, min(merged + kRunsInAMerge, own.like(ceil_div(length_, run))), [&](Value other) {
      const Value first = other * run;
      const Value low = variable(first);
      const Value high = variable(select(other == own / run, first, min(first + run, own.like(length_))));
      loop_while(
          walk.code, [&] { return low < high; },
          [&] {
            const Value middle = low + ((high - low) >> 1);
            const Value is_before = goes_before(keys[start + middle], key, middle < own);
            assign(low, select(is_before, middle + 1, low));
            assign(high, select(is_before, high, middle));
          });
      assign(place, place + low - first);
    });
    finish(walk, place, key, earlier[walk.item], (kRunsInAMerge - 1) * std::bit_width(static_cast<std::uint64_t>(run)));
  }

  Operand x_, keys_{};
  int64_t length_, rows_;
  Values& values_;
};

}  // namespace

Block argsort(const Task& task, Values& values) {
  const auto& how = task.node->op.as<attr::Argsort>();
  const Operand result = Operand::of(task, 1, values);
  const int64_t length = task.views[0].type.shape.back(), rows = result.size / how.count;
  const MergeSort sort(Operand::of(task, 0, values), length, how.descending, values);
  WalkBuilder walk(positions_in({sort.positions}));
  const Value position = walk.reads(sort.positions, rows)[walk.item / how.count * length + walk.item % how.count];
  walk.writes(result, rows).set(walk.item, position);
  return concat(sort.statements, Block{walk.finish(result.size, 1)});
}

// Sorted, the updates for one place form a run. That is combined in two rounds, first within blocks, which keeps both
// its time and its rounding errors low. In each, the item at the start of a run goes through the rest of it.
Block sorted_scatter(const Task& task, Values& values) {
  const auto& how = task.node->op.as<attr::Scatter>();
  const Operand indices = Operand::of(task, 1, values), updates = Operand::of(task, 2, values);
  const Operand result = Operand::of(task, 3, values);
  if (updates.size == 0) return {};
  const Shape& shape = task.views[3].type.shape;
  const int64_t batches = product(part(shape, 0, how.batch)), planes = product(part(shape, 0, how.axis));
  const int64_t rows = shape[how.axis], width = product(part(shape, how.axis + 1)), picks = indices.size / batches;
  const int64_t block = int64_t{1} << std::max<int>(5, std::bit_width(static_cast<std::uint64_t>(picks)) / 2);
  MergeSort sort(indices, picks, false, values);
  const Operand partial = Operand::fresh(result.dtype, updates.size, values);
  const auto combined = [&](Value a, Value b) {
    return how.combiner == Primitive::select ? b : scalar::apply(how.combiner, a.dtype, std::array{a, b});
  };

  for (const bool within_blocks : {true, false}) {
    WalkBuilder walk(positions_in({indices, updates, result}));
    const auto all_indices = walk.reads(indices, batches), order = walk.reads(sort.positions, batches);
    const auto terms = walk.reads(within_blocks ? updates : partial, planes);
    const Value column = walk.item % width, pick = walk.item / width % picks, plane = walk.item / width / picks;
    const Value first = plane / (planes / batches) * picks;
    const auto unsorted = [&](Value i) { return convert(order[first + i], i.dtype); };
    const auto row_of = [&](Value i) { return all_indices[first + unsorted(i)]; };
    const auto term_at = [&](Value i) {
      return terms[(plane * picks + (within_blocks ? unsorted(i) : i)) * width + column];
    };

    const Value row = row_of(pick);
    const Value starts =
        (within_blocks ? pick % block == 0 : pick == 0) | (row_of(select(pick > 0, pick - 1, pick)) != row);
    when(starts & (row >= 0) & (convert(row, int64) < rows), [&] {
      const Value total = variable(term_at(pick));
      const Value next_block = (pick / block + 1) * block;
      const Value later = variable(within_blocks ? pick + 1 : next_block);
      const Value end = within_blocks ? min(next_block, pick.like(picks)) : pick.like(picks);
      loop_while(
          walk.code, [&] { return (later < end) & (row_of(min(later, end - 1)) == row); },
          [&] {
            assign(total, combined(total, term_at(later)));
            assign(later, later + (within_blocks ? 1 : block));
          });
      if (within_blocks) return walk.writes(partial, planes).set(walk.item, total);
      const Value at = (plane * rows + convert(row, plane.dtype)) * width + column;
      const Value old = walk.reads(result, planes)[at];
      walk.writes(result, planes).set(at, combined(old, total));
    });
    sort.statements.push_back(walk.finish(updates.size, 4));
  }
  return sort.statements;
}

}  // namespace ramie::detail::gpu
