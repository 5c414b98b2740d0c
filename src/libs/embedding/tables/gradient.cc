#include "libs/embedding/tables/gradient.h"

#include <cstring>

#include "core/base/error.h"
#include "libs/embedding/tables/elements.h"

namespace ramie::detail {
namespace {

Handle owned(std::shared_ptr<const SparseGradient> gradient, const TableCall& call) {
  return call.made.emplace_back(std::move(gradient)).get();
}

}  // namespace

Handle SparseGradient::of(std::shared_ptr<const void> received, const TablesData& tables, const TableCall& call) {
  static std::atomic<std::uint64_t> made = 0;
  const int64_t devices = tables.devices();
  std::vector<float> factors(devices * devices);
  for (int64_t device = 0; device < devices; ++device) factors[device * devices + device] = 1;
  const auto gradient = std::make_shared<SparseGradient>();
  gradient->terms.push_back({std::move(received), gather_words(call, devices, ++made)[0], std::move(factors)});
  return owned(gradient, call);
}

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
  for (const auto& [received, serial, factors] : gradient.terms) {
    word = mix(word, serial);
    is_same = is_same &&
              std::memcmp(factors.data(), factors.data() + devices, (factors.size() - devices) * sizeof(float)) == 0;
    for (const float factor : std::span(factors).first(devices)) word = mix(word, std::bit_cast<std::uint32_t>(factor));
  }
  if (std::ranges::count(gather_words(call, devices, word), word) != devices || !is_same)
    fail("the tables' gradient, or its rate, differs from device to device; take its psum or pmean over all axes");
  return gradient;
}

void table_combine(const OnTables& how, const Tensors& tensors, const TableCall& call) {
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

void table_sum(const OnTables& how, const Tensors& tensors, const TableCall& call) {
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
                           for (const auto& [received, serial, factors] : gradient->terms)
                             sum->terms.push_back({received, serial, summed(factors)});
                           return owned(sum, call);
                         });
}

}  // namespace ramie::detail
