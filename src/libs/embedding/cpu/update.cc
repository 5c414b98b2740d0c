#include "core/base/error.h"
#include "libs/embedding/cpu/gradient.h"
#include "libs/embedding/cpu/operations.h"
#include "libs/embedding/cpu/row_squares.h"
#include "libs/embedding/tables/contents.h"
#include "libs/embedding/tables/step.h"

// The fused backward pass: each distinct row's gradient is summed in registers, and applied at once.

namespace ramie::detail::cpu {
namespace {

using Kind = embedding::Optimizer::Kind;

float sum_of_squares(const float* x, int64_t count) {
  constexpr int kLanes = 8;
  float lanes[kLanes] = {};
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    for (int j = 0; j < kLanes; ++j) lanes[j] += x[i + j] * x[i + j];
  }
  for (; i < count; ++i) lanes[0] += x[i] * x[i];
  return ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]));
}

/// One optimiser's step on the rows of a group.
class Stepper {
 public:
  Stepper(const TableStore& store, const RowGroup& group, float rate_factor)
      : group_(group),
        table_(store.tables.tables[group.table]),
        block_(table_.blocks[group.block]),
        shard_(store.shards[group.table][group.block]),
        kind_(table_.config.optimizer->kind),
        numbers_(store, table_.config, rate_factor) {}

  /// Each row's sum of squares, over this block's columns.
  void measure(float* squares) const {
    for_each_row([&](size_t i, const float* g, auto* /*weights*/) { squares[i] = sum_of_squares(g, block_.columns); });
  }

  /// `squares` are those of whole rows, unless the block has whole rows itself.
  void apply(const float* squares) const {
    for_each_row([&](size_t i, float* g, auto* __restrict weights) {
      const size_t row = group_.row(i);
      const auto mean_square = [&] {
        return (squares ? squares[i] : sum_of_squares(g, block_.columns)) / static_cast<float>(table_.config.width);
      };
      to_direction(g, row, mean_square);
      const std::uint64_t row_key = mix(numbers_.key, block_.row + row);
      const float rate = numbers_.rate, decay = numbers_.decay;
      for (std::uint32_t j = 0, first = block_.column, count = block_.columns; j < count; ++j) {
        const float w = widen(weights[j]);
        store_rounded(weights[j], w - rate * (decay == 0 ? g[j] : g[j] + decay * w), column_bits(row_key, first + j));
      }
    });
  }

 private:
  void for_each_row(const auto& use) const {
    const int64_t columns = block_.columns;
    SmallVector<float, 256> sums(columns);
    const auto fetch = [&](size_t i, size_t plane) {
      if (plane >= table_.end_of_slots()) return;
      prefetch_table(shard_.plane<std::byte>(plane), table_.planes[plane].row_bytes(block_), i, group_.rows(),
                     [&](size_t k) { return group_.row(k); });
    };
    visit_weights(table_.config.dtype, [&]<class T>() {
      for (size_t i = 0; i < group_.rows(); ++i) {
        fetch(i, 0);
        T* weights = shard_.plane<T>(0) + group_.row(i) * columns;
        group_.merge(i, sums.data(), columns);
        fetch(i, 1);
        for (int64_t j = 0; j < (numbers_.l2 == 0 ? 0 : columns); ++j) sums[j] += numbers_.l2 * widen(weights[j]);
        use(i, sums.data(), weights);
        fetch(i, 2);
      }
    });
  }

  /// Updates the state, and replaces the gradient by what the rate multiplies.
  void to_direction(float* __restrict g, size_t row, const auto& mean_square) const {
    const int64_t columns = block_.columns;
    const auto [key, rate, eps, l2, decay, b1, gain1, unbias1, b2, gain2, unbias2] = numbers_;
    if (kind_ == Kind::adagrad) {
      float* __restrict s = shard_.plane<float>(1) + row * columns;
      for (int64_t j = 0; j < columns; ++j) g[j] /= std::sqrt(s[j] += g[j] * g[j]) + eps;
    } else if (kind_ == Kind::row_wise_adagrad) {
      const float factor = 1 / (std::sqrt(shard_.plane<float>(1)[row] += mean_square()) + eps);
      for (int64_t j = 0; j < columns; ++j) g[j] *= factor;
    } else if (kind_ == Kind::adam) {
      float* __restrict m = shard_.plane<float>(1) + row * columns;
      float* __restrict v = shard_.plane<float>(2) + row * columns;
      for (int64_t j = 0; j < columns; ++j) {
        m[j] = b1 * m[j] + gain1 * g[j];
        v[j] = b2 * v[j] + gain2 * (g[j] * g[j]);
        g[j] = m[j] * unbias1 / (std::sqrt(v[j] * unbias2) + eps);
      }
    } else if (kind_ == Kind::partial_row_wise_adam) {
      float* __restrict m = shard_.plane<float>(1) + row * columns;
      float& v = shard_.plane<float>(2)[row];
      v = b2 * v + gain2 * mean_square();
      const float factor = unbias1 / (std::sqrt(v * unbias2) + eps);
      for (int64_t j = 0; j < columns; ++j) g[j] = (m[j] = b1 * m[j] + gain1 * g[j]) * factor;
    }
  }

  const RowGroup& group_;
  const TableData& table_;
  const Block& block_;
  const TableShard& shard_;
  Kind kind_;
  StepNumbers numbers_;
};

RAMIE_FOR_EACH_PROCESSOR void apply(const Stepper& stepper, const float* squares) { stepper.apply(squares); }

void require_writable(const TableStore& store) {
  for (size_t table = 0; table < store.shards.size(); ++table) {
    const embedding::Table& config = store.tables.tables[table].config;
    if (config.optimizer && std::ranges::any_of(store.shards[table], &TableShard::is_mapped))
      fail(R"(the table "{}" is mapped from its checkpoint, and so is read-only; load it without that)", config.name);
  }
}

/// So that the step can be undone, if its call goes on to fail.
void save_rows(TableStore& store, const MergedGradient& merged) {
  const std::vector<RowGroup>& groups = merged.groups();
  std::vector<size_t> places(groups.size());
  for (size_t first = 0, last = 0; first < groups.size(); first = last) {
    const std::pair own{groups[first].table, groups[first].block};
    size_t count = 0;
    for (; last < groups.size() && std::pair{groups[last].table, groups[last].block} == own; ++last)
      places[last] = std::exchange(count, count + groups[last].rows());
    const TableData& table = store.tables.tables[own.first];
    const size_t start = store.saved[own].extend(table, table.blocks[own.second], count);
    for (size_t i = first; i < last; ++i) places[i] += start;
  }
  merged.for_each_group([&](size_t index) {
    const RowGroup& group = groups[index];
    const TableData& table = store.tables.tables[group.table];
    const Block& block = table.blocks[group.block];
    const TableShard& shard = store.shards[group.table][group.block];
    SavedRows& saved = store.saved.at({group.table, group.block});
    for (size_t k = 0; k < group.rows(); ++k) {
      for (size_t i = 0; i < table.planes.size(); ++i)
        prefetch_table(shard.plane<std::byte>(i), table.planes[i].row_bytes(block), k, group.rows(),
                       [&](size_t later) { return group.row(later); });
      saved.save(places[index] + k, table, block, shard, group.row(k));
    }
  });
}

/// The id map's own step.
void admit(TableStore& store, size_t position, size_t index, std::span<IdUses> ids, bool may_be_undone) {
  constexpr size_t kIdsInShare = 512;
  const TableData& table = store.tables.tables[position];
  const Block& block = table.blocks[index];
  const TableShard& shard = store.shards[position][index];
  const BlockIdMap map(table, block, shard);
  const std::uint64_t key = table_key(store.seed, table.config.name);
  std::mutex saving;
  const auto will_change = [&](std::uint32_t row) {
    if (!may_be_undone) return;
    const std::lock_guard lock(saving);
    SavedRows& saved = store.saved[{position, index}];
    saved.save(saved.extend(table, block, 1), table, block, shard, row);
  };
  const auto admitted = [&](std::uint32_t row, int64_t id) { reset_row(table, block, shard, mix(key, id), row); };
  const auto end_of_set = [&](size_t i) {
    return std::ranges::upper_bound(ids.subspan(i), ids[i].set(), {}, &IdUses::set) - ids.begin();
  };
  // A task has the sets that begin within its share of the ids.
  for_each_index(ceil_div(std::ssize(ids), kIdsInShare), 512 * ids.size(), [&](size_t task) {
    const size_t end = std::min((task + 1) * kIdsInShare, ids.size());
    for (size_t first = task == 0 ? 0 : end_of_set(task * kIdsInShare - 1), last = 0; first < end; first = last) {
      last = end_of_set(first);
      map.update(ids.subspan(first, last - first), table.config.id_map.value(), store.steps, will_change, admitted);
    }
  });
}

}  // namespace

void table_update(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  const TablesData& tables = *how.tables;
  const TablesValue& value = TablesValue::behind(*tensors[0].as<Handle>());
  TableStore& store = value.current();
  require_writable(store);
  const MergedGradient merged(
      SparseGradient::shared(*tensors[1].as<Handle>(), tables, call, *tensors[2].as<std::uint32_t>()), tables,
      call.place, [&](size_t table) { return tables.tables[table].config.optimizer.has_value(); },
      [&](size_t table, size_t block, std::span<IdUses> ids) { admit(store, table, block, ids, !call.is_last); });
  const std::vector<RowGroup>& groups = merged.groups();

  Squares squares;
  std::vector<size_t> first_row;
  for (const RowGroup& group : groups) {
    first_row.push_back(0);
    if (blocks_beside(tables.tables[group.table], group.block).empty()) continue;
    std::vector<float>& own = squares[{group.table, group.block}];
    own.resize((first_row.back() = own.size()) + group.rows());
  }
  const auto squares_of = [&](size_t i) -> float* {
    const auto found = squares.find({groups[i].table, groups[i].block});
    return found == squares.end() ? nullptr : found->second.data() + first_row[i];
  };
  if (!squares.empty()) {
    merged.for_each_group([&](size_t i) {
      if (float* own = squares_of(i)) Stepper(store, groups[i], 1).measure(own);
    });
  }
  squares = over_whole_rows(squares, tables, call);

  const auto next = std::make_shared<TablesValue>(value.store);
  *tensors.back().as<Handle>() = call.made.emplace_back(next).get();
  if (!call.is_last) save_rows(store, merged);
  next->version = ++store.version;
  merged.for_each_group([&](size_t i) { apply(Stepper(store, groups[i], *tensors[2].as<float>()), squares_of(i)); });
  ++store.steps;
}

}  // namespace ramie::detail::cpu
