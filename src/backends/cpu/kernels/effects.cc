#include <cstdio>

#include "backends/cpu/kernels/kernels.h"
#include "base/error.h"
#include "runtime/format.h"

namespace ramie::detail::cpu {
namespace {

std::string fill_in(const attr::Message& message, std::span<const Tensor> values) {
  std::string text = message.pieces[0];
  for (size_t i = 0; i < values.size(); ++i) text += format_elements(values[i]) + message.pieces[i + 1];
  return text;
}

}  // namespace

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
