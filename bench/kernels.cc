// The rates of single compiled kernels and loops.
#include <benchmark/benchmark.h>
#include <ramie/core.h>

namespace {

using ramie::Array;

/// Times `f` on normal arrays of the shapes, and reports a rate of `work` a call under the name `unit`.
template <class F>
void run(benchmark::State& state, const char* unit, int64_t work, F f, const auto&... shapes) {
  const auto compiled = ramie::jit(f);
  const auto call = std::bind_front(compiled, ramie::random::normal(ramie::random::key(0), shapes)...);
  ramie::block_until_ready(call());
  for ([[maybe_unused]] auto turn : state) ramie::block_until_ready(call());
  state.counters[unit] = {static_cast<double>(work), benchmark::Counter::kIsIterationInvariantRate};
}

void product(benchmark::State& state) {
  const int64_t n = state.range();
  const ramie::Shape square = {n, n};
  run(state, "flop", 2 * n * n * n, [](const Array& a, const Array& b) { return matmul(a, b); }, square, square);
}
BENCHMARK(product)->Arg(32)->Arg(127)->Arg(256)->Arg(1024)->UseRealTime();

void bfloat16_product(benchmark::State& state) {
  const int64_t n = state.range();
  const ramie::Shape square = {n, n};
  const auto f = [](const Array& a, const Array& b) {
    return matmul(a.astype(ramie::bfloat16), b.astype(ramie::bfloat16));
  };
  run(state, "flop", 2 * n * n * n, f, square, square);
}
BENCHMARK(bfloat16_product)->Arg(256)->Arg(1024)->UseRealTime();

void softmax_gradient(benchmark::State& state) {
  const ramie::Shape shape = {(1 << 22) / state.range(), state.range()};
  const auto f = [](const Array& x, const Array& weights) { return sum(ramie::nn::softmax(x) * weights); };
  run(state, "elements", shape[0] * shape[1], ramie::grad(f), shape, shape);
}
BENCHMARK(softmax_gradient)->Arg(10)->Arg(1024)->UseRealTime();

void scan_of_small_values(benchmark::State& state) {
  constexpr int64_t kSteps = 10'000;
  const auto f = [](const Array& xs) {
    const auto step = [](const Array& h, const Array& x) { return std::pair{0.9f * h + x, std::nullopt}; };
    return ramie::scan(step, xs[0], xs).first;
  };
  run(state, "steps", kSteps, f, ramie::Shape{kSteps, state.range()});
}
BENCHMARK(scan_of_small_values)->Arg(1)->Arg(64)->UseRealTime();

}  // namespace
