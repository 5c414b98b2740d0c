// Trains a gated recurrent cell by backpropagation through 40,000 steps, in a process that may have 256 MB.
#include <fmt/format.h>
#include <ramie/ramie.h>
#include <sys/resource.h>

namespace {

using ramie::Array;

constexpr std::int64_t kLength = 40'000;
constexpr std::int64_t kBatch = 32;
constexpr std::int64_t kWidth = 32;
constexpr rlim_t kCap = 256 << 20;
constexpr std::size_t kBudget = 32 << 20;

struct Cell {
  Array input, recurrent, gate, output;
  RAMIE_FIELDS(input, recurrent, gate, output);
};

/// The cell learns to follow a slow average of its input.
Array loss(const Cell& cell, const Array& signal) {
  const auto step = [&](const std::pair<Array, Array>& carry, const Array& x) {
    const auto& [h, average] = carry;
    const Array next = h + ramie::nn::sigmoid(cell.gate) * (tanh(x * cell.input + matmul(h, cell.recurrent)) - h);
    const Array target = 0.9 * average + 0.4 * x;
    return std::pair{std::pair{next, target}, mean(square(matmul(next, cell.output) - target))};
  };
  return mean(ramie::scan(step, std::pair{ramie::zeros({kBatch, kWidth}), ramie::zeros({kBatch, 1})}, signal).second);
}

void train(const auto& objective) {
  const auto normal = [](int seed, const ramie::Shape& shape) {
    return ramie::random::normal(ramie::random::key(seed), shape);
  };
  const auto step = ramie::jit([&](const Cell& cell, const Array& signal) {
    const auto [value, grads] = ramie::value_and_grad(objective)(cell, signal);
    return std::pair{ramie::tree::map([](auto p, auto g) { return p - 0.5 * g; }, cell, grads), value};
  });
  Cell cell{0.5 * normal(1, {kWidth}), 0.02 * normal(2, {kWidth, kWidth}), ramie::full({kWidth}, -2.F),
            ramie::zeros({kWidth, 1})};
  const Array signal = normal(3, {kLength, kBatch, 1});
  fmt::print("{}", to_string(step.memory(cell, signal)));
  for (int turn = 0; turn <= 8; ++turn) {
    Array value;
    std::tie(cell, value) = step(std::move(cell), signal);
    fmt::print("step {}  loss {:.4f}\n", turn, value.item<float>());
  }
}

}  // namespace

int main() {
  ramie::config::update("threads", 2);  // Each thread's stack counts toward the cap.
  const rlimit cap{kCap, kCap};
  if (setrlimit(RLIMIT_DATA, &cap) != 0) return 1;
  try {
    fmt::print("Keeping every step:\n");
    train(loss);
  } catch (const ramie::OutOfMemoryError& error) {
    fmt::print("{}\n\nUnder a budget of {} MB:\n", error.what(), kBudget >> 20);
    train(ramie::checkpoint(loss, ramie::checkpoint_policies::budget(kBudget)));
  }
}
