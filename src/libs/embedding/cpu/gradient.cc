#include "libs/embedding/cpu/gradient.h"

#include <numeric>

#include "libs/embedding/cpu/operations.h"

namespace ramie::detail::cpu {
namespace {

/// Calls `use(group, block, row, sums)` for each distinct row. Of a block that all devices have, only the first does.
void for_each_row(const MergedGradient& merged, const TablesData& tables, const TableCall& call, const auto& use) {
  merged.for_each_group([&](size_t index) {
    const RowGroup& group = merged.groups()[index];
    const Block& block = tables.tables[group.table].blocks[group.block];
    std::vector<float> sums(block.columns);
    for (size_t i = 0; i < group.rows() && (block.owner != kEveryDevice || call.device == 0); ++i) {
      group.merge(i, sums.data(), block.columns);
      use(index, block, block.row + group.row(i), sums);
    }
  });
}

/// For where it only matters that the ids are told apart.
constexpr auto kNumbered = [](size_t /*table*/, size_t /*block*/, std::span<IdUses> ids) {
  for (std::uint32_t row = 0; IdUses & own : ids) own.row = row++;
};

}  // namespace

void table_gradient(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  const RoutedBatch batch(how, &tensors[1], call.place);
  const auto received = std::make_shared<Received>(IdExchange(batch, call, tensors[0].as<float>(), true).received());
  *tensors.back().as<Handle>() = SparseGradient::of(received, *how.tables, call);
}

void table_norm(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  const MergedGradient merged(
      SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, call), *how.tables, call.place,
      [](size_t /*table*/) { return true; }, kNumbered);
  std::vector<double> squares(merged.groups().size());
  for_each_row(merged, *how.tables, call,
               [&](size_t group, const Block& /*block*/, size_t /*row*/, const std::vector<float>& sums) {
                 for (const double sum : sums) squares[group] += sum * sum;
               });
  const Type wide{float64};
  double total = std::accumulate(squares.begin(), squares.end(), 0.0);
  sum_over_devices(call, *how.tables, {&total, &wide});
  *tensors.back().as<float>() = static_cast<float>(std::sqrt(total));
}

void table_dense(const OnTables& how, const Tensors& tensors, const TableCall& call) {
  const Tensor& result = tensors.back();
  const MergedGradient merged(
      SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, call), *how.tables, call.place,
      [&](int64_t table) { return table == how.table; }, kNumbered);
  std::fill_n(result.as<float>(), result.type->size(), 0);
  for_each_row(merged, *how.tables, call,
               [&](size_t /*group*/, const Block& block, size_t row, const std::vector<float>& sums) {
                 std::ranges::copy(sums, result.as<float>() + row * result.shape()[1] + block.column);
               });
  sum_over_devices(call, *how.tables, result);
}

}  // namespace ramie::detail::cpu
