// What a call costs when there is almost nothing to compute.
#include <benchmark/benchmark.h>
#include <ramie/core.h>

namespace {

using ramie::Array;

struct Line {
  Array slope, offset;
  RAMIE_FIELDS(slope, offset);
};

/// The step of examples/line_fit, alone or with the two eager operations that make its argument.
void line_fit(benchmark::State& state, bool whole_turn) {
  const auto step = ramie::jit([](const Line& line, const Array& x, const Array& y) {
    const auto [loss, grads] =
        ramie::value_and_grad([&](const Line& l) { return mean(square(l.slope * x + l.offset - y)); })(line);
    return std::pair{ramie::tree::map([](auto p, auto g) { return p - 0.1f * g; }, line, grads), loss};
  });
  const Array x = ramie::linspace(0.f, 1.f, 100);
  auto [line, loss] = step(Line{ramie::zeros({}), ramie::zeros({})}, x, x);
  for ([[maybe_unused]] auto turn : state)
    std::tie(line, loss) = step(std::move(line), x, whole_turn ? 3.f * x + 1.f : x);
}
BENCHMARK_CAPTURE(line_fit, step, false);
BENCHMARK_CAPTURE(line_fit, whole_turn, true);

void eager_add(benchmark::State& state) {
  const Array x = ramie::ones({8});
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(x + x);
}
BENCHMARK(eager_add);

void compiled_add(benchmark::State& state) {
  const auto add = ramie::jit(ramie::add);
  const Array x = add(ramie::ones({8}), ramie::ones({8}));
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(add(x, x));
}
BENCHMARK(compiled_add);

/// `op(grad, x, options)` on 32 elements, into buffers.
void backward(benchmark::State& state, size_t results, const auto& op) {
  const auto buffer = [] { return ramie::Buffer({32}, ramie::float32); };
  const ramie::Buffer grad = buffer();
  const ramie::Buffer x = buffer();
  ramie::backward::Options options;
  while (options.out.size() < results) options.out.push_back(buffer());
  op(grad, x, options);
  for ([[maybe_unused]] auto turn : state) benchmark::DoNotOptimize(op(grad, x, options));
}

#define RAMIE_BACKWARD(name, results, ...)                                            \
  BENCHMARK_CAPTURE(backward, name, results, [](auto& grad, auto& x, auto& options) { \
    return ramie::backward::name##_bw(grad, __VA_ARGS__, options);                    \
  })
RAMIE_BACKWARD(gelu, 1, x);
RAMIE_BACKWARD(tanh, 1, x);
RAMIE_BACKWARD(mul, 2, x, x);
RAMIE_BACKWARD(rsub, 2, x, x);
RAMIE_BACKWARD(layer_norm, 3, x, x, x);

}  // namespace
