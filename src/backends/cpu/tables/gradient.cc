#include "backends/cpu/tables/gradient.h"

#include <numeric>

#include "backends/cpu/tables/operations.h"
#include "base/error.h"

namespace ramie::detail::cpu {
namespace {

void give(std::shared_ptr<const SparseGradient> gradient, const Tensor& result, const TableCall& call) {
  *result.as<Handle>() = call.made.emplace_back(std::move(gradient)).get();
}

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

}  // namespace

const SparseGradient& SparseGradient::behind(Handle handle) {
  const auto* gradient = dynamic_cast<const SparseGradient*>(handle);
  if (!gradient) fail("this needs a gradient, but is given the tables themselves, which only apply_gradients changes");
  return *gradient;
}

void table_gradient(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const RoutedBatch batch(how, &tensors[1], call.place);
  const auto gradient = std::make_shared<SparseGradient>();
  gradient->terms.push_back(
      {std::make_shared<Delivery>(Shipment(batch, call, tensors[0].as<float>(), true).delivery()), 1});
  give(gradient, tensors.back(), call);
}

void table_combine(const Tensors& tensors, const TableCall& call) {
  const auto sum = std::make_shared<SparseGradient>();
  for (const Tensor& stack : std::span(tensors).subspan(1, tensors.size() - 2)) {
    for (const Handle each : std::span(stack.as<Handle>(), stack.type->size())) {
      for (const auto& [delivery, factor] : SparseGradient::behind(each).terms)
        sum->terms.push_back({delivery, factor * *tensors[0].as<float>()});
    }
  }
  give(sum, tensors.back(), call);
}

void table_norm(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const MergedGradient merged(SparseGradient::behind(*tensors[0].as<Handle>()), *how.tables, call.place,
                              [](size_t /*table*/) { return true; });
  std::vector<double> squares(merged.groups().size());
  for_each_row(merged, *how.tables, call,
               [&](size_t group, const Block& /*block*/, size_t /*row*/, const std::vector<float>& sums) {
                 squares[group] += std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
               });
  *tensors.back().as<float>() = static_cast<float>(std::accumulate(squares.begin(), squares.end(), 0.0));
  sum_over_devices(call, *how.tables, tensors.back());
}

void table_dense(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const Tensor& result = tensors.back();
  const MergedGradient merged(SparseGradient::behind(*tensors[0].as<Handle>()), *how.tables, call.place,
                              [&](int64_t table) { return table == how.table; });
  std::fill_n(result.as<float>(), result.type->size(), 0);
  for_each_row(merged, *how.tables, call,
               [&](size_t /*group*/, const Block& block, size_t row, const std::vector<float>& sums) {
                 std::ranges::copy(sums, result.as<float>() + row * result.shape()[1] + block.column);
               });
  sum_over_devices(call, *how.tables, result);
}

}  // namespace ramie::detail::cpu
