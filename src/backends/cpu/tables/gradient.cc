#include "backends/cpu/tables/gradient.h"

#include <numeric>

#include "backends/cpu/tables/operations.h"
#include "base/error.h"

namespace ramie::detail::cpu {
namespace {

Handle owned(std::shared_ptr<const SparseGradient> gradient, const TableCall& call) {
  return call.made.emplace_back(std::move(gradient)).get();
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

const SparseGradient& SparseGradient::shared(Handle handle, const TablesData& tables, const TableCall& call,
                                             std::uint64_t word) {
  const SparseGradient& gradient = behind(handle);
  const int64_t devices = tables.devices();
  bool is_same = true;
  for (const auto& [delivery, serial, factors] : gradient.terms) {
    word = mix(word, serial);
    is_same = is_same &&
              std::memcmp(factors.data(), factors.data() + devices, (factors.size() - devices) * sizeof(float)) == 0;
    for (const float factor : std::span(factors).first(devices)) word = mix(word, std::bit_cast<std::uint32_t>(factor));
  }
  if (std::ranges::count(gather_words(call, devices, word), word) != devices || !is_same)
    fail("the tables' gradient, or its rate, differs from device to device; take its psum or pmean over all axes");
  return gradient;
}

void table_gradient(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  static std::atomic<std::uint64_t> made = 0;
  const int64_t devices = how.tables->devices();
  const RoutedBatch batch(how, &tensors[1], call.place);
  const auto gradient = std::make_shared<SparseGradient>();
  SparseGradient::Scaled& term = gradient->terms.emplace_back();
  term.delivery = std::make_shared<Delivery>(Shipment(batch, call, tensors[0].as<float>(), true).delivery());
  term.serial = gather_words(call, devices, ++made)[0];
  term.factors.resize(devices * devices);
  for (int64_t device = 0; device < devices; ++device) term.factors[device * devices + device] = 1;
  *tensors.back().as<Handle>() = owned(gradient, call);
}

void table_combine(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const int64_t devices = how.tables->devices();
  const auto bits = gather_words(call, how.factor_varies ? devices : 1, *tensors[0].as<std::uint32_t>());
  const auto sum = std::make_shared<SparseGradient>();
  for (const Tensor& stack : std::span(tensors).subspan(1, tensors.size() - 2)) {
    for (const Handle each : std::span(stack.as<Handle>(), stack.type->size()))
      std::ranges::copy(SparseGradient::behind(each).terms, std::back_inserter(sum->terms));
  }
  for (SparseGradient::Scaled& term : sum->terms) {
    for (size_t i = 0; i < term.factors.size(); ++i)
      term.factors[i] *= std::bit_cast<float>(static_cast<std::uint32_t>(bits[i / devices % bits.size()]));
  }
  *tensors.back().as<Handle>() = owned(sum, call);
}

void table_sum(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const int64_t devices = how.tables->devices();
  const auto summed = [&](const std::vector<float>& factors) {
    std::vector<float> sums(factors.size());
    for (size_t i = 0; i < how.summed.size(); ++i) {
      float* own = &sums[i * devices / how.summed.size() * devices];
      std::transform(own, own + devices, &factors[how.summed[i] * devices], own, std::plus());
    }
    return sums;
  };
  std::ranges::transform(std::span(tensors[0].as<Handle>(), tensors[0].type->size()), tensors[1].as<Handle>(),
                         [&](Handle each) {
                           const auto* gradient = dynamic_cast<const SparseGradient*>(each);
                           if (!gradient) return each;
                           const auto sum = std::make_shared<SparseGradient>();
                           for (const auto& [delivery, serial, factors] : gradient->terms)
                             sum->terms.push_back({delivery, serial, summed(factors)});
                           return owned(sum, call);
                         });
}

void table_norm(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const MergedGradient merged(SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, call), *how.tables,
                              call.place, [](size_t /*table*/) { return true; });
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

void table_dense(const attr::OnTables& how, const Tensors& tensors, const TableCall& call) {
  const Tensor& result = tensors.back();
  const MergedGradient merged(SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, call), *how.tables,
                              call.place, [&](int64_t table) { return table == how.table; });
  std::fill_n(result.as<float>(), result.type->size(), 0);
  for_each_row(merged, *how.tables, call,
               [&](size_t /*group*/, const Block& block, size_t row, const std::vector<float>& sums) {
                 std::ranges::copy(sums, result.as<float>() + row * result.shape()[1] + block.column);
               });
  sum_over_devices(call, *how.tables, result);
}

}  // namespace ramie::detail::cpu
