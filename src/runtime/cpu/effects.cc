#include <cstdio>

#include "core/base/error.h"
#include "ramie/custom_op.h"
#include "runtime/cpu/kernels.h"
#include "runtime/executable.h"
#include "runtime/format.h"
#include "runtime/job.h"

namespace ramie::detail::cpu {
namespace {

std::string fill_in(const attr::Message& message, std::span<const Tensor> values) {
  std::string text = message.pieces[0];
  for (size_t i = 0; i < values.size(); ++i) text += format_elements(values[i]) + message.pieces[i + 1];
  return text;
}

}  // namespace

void callback(const attr::Callback& how, std::span<const Tensor> tensors) {
  SmallVector<ConstView, kMostBuffersOnStack> operands;
  SmallVector<View, kMostBuffersOnStack> results;
  for (const Tensor& x : tensors.first(tensors.size() - how.dtypes.size()))
    operands.emplace_back(x.dtype(), x.shape(), x.data);
  for (const Tensor& y : tensors.last(how.dtypes.size())) results.emplace_back(y.dtype(), y.shape(), y.data);
  const WithinJob within;
  const Scope scope(Scope::current_name(), Scope::current_location(), Scope::Kind::user_code);
  how.op->compute(operands, results);
}

void print(const attr::Message& message, std::span<const Tensor> values) {
  if (message.printer) {
    std::vector<HostView> views;
    for (const Tensor& value : values) views.push_back({value.dtype(), value.shape(), value.data});
    return (*message.printer)(views);
  }
  fmt::print("{}\n", fill_in(message, values));
  std::fflush(stdout);
}

void check(const attr::Message& message, const Tensor& condition, std::span<const Tensor> values) {
  if (*condition.as<bool>()) return;
  if (message.index_error) fail<IndexError>("{}", fill_in(message, values));
  fail("{}", fill_in(message, values));
}

}  // namespace ramie::detail::cpu
