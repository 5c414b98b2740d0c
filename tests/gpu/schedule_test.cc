#include <ramie/nn.h>

#include "gpu/fixture.h"

// Each way in which the scheduler lays work out, at sizes that leave every tile and group partly empty.

namespace ramie::testing {
namespace {

Array noise(const Shape& shape, unsigned seed = 0) { return sample(shape, float32, seed, -1, 1); }

TEST_P(Gpu, ASoftmaxANormalisationAndTheirGradientsAreOneKernelEach) {
  const auto normalised = [](const Array& x) {
    const Array centred = x - mean(x, {.axis = -1, .keepdims = true});
    return centred * rsqrt(mean(square(centred), {.axis = -1, .keepdims = true}) + 1e-5);
  };
  for (const auto& f :
       std::vector<std::function<Array(const Array&)>>{normalised, [](const Array& x) { return nn::softmax(x); }}) {
    for (const Shape& shape : {Shape{1009, 5}, Shape{7, 43, 300}}) {
      const auto both = [&](const Inputs& x) { return Inputs{f(x[0]), vjp(f, x[0]).second(x[1])}; };
      const Inputs x = {noise(shape), noise(shape, 1)};
      EXPECT_TRUE(agrees(both, x, 1e-4));
      EXPECT_EQ(launches_of(both, put(x)).size(), 1) << x[0].shape(-1);
    }
  }
}

TEST_P(Gpu, ALoopOverSmallValuesIsOneKernelWithItsBranchesAndInnerLoops) {
  const auto f = [](const Inputs& x) {
    const auto step = [&](const std::pair<Array, Array>& carry, const Array& push) {
      const auto& [state, table] = carry;
      const Array halved = while_loop([](const Array& s) { return sum(abs(s)) > 1; },
                                      [](const Array& s) { return s / 2; }, matmul(x[2], state) + push);
      const Array next = cond(
          halved[0] > 0, [](const Array& s) { return sin(s); }, [](const Array& s) { return flip(cumsum(s), {0}); },
          halved);
      return std::pair{std::pair{next, table.at(argmax(next) * 2000).add(1)}, sort(next)};
    };
    const auto [last, all] = scan(step, std::pair{x[0], zeros({20'000})}, x[1]);
    return Inputs{last.first, last.second, all};
  };
  const Inputs x = {noise({6}), noise({20, 6}, 1), noise({6, 6}, 2)};
  EXPECT_TRUE(agrees(f, x, 1e-4));
  EXPECT_LE(launches_of(f, put(x)).size(), 3);
}

TEST_P(Gpu, AMappedLoopAndItsGradientTakeAFewLaunchesForAnyBatch) {
  const auto loss = [](const Inputs& x) {
    const auto rollout = [&](const Array& start) {
      const auto step = [&](const std::pair<Array, Array>& carry, const Array& /*unused*/) {
        const auto& [count, state] = carry;
        const Array next = state + 0.1 * sin(x[1] * concatenate({state[Slice{1}], state[Slice{0, 1}]}) + count);
        return std::pair{std::pair{count + 1, next}, sum(next)};
      };
      return sum(scan(step, std::pair{zeros({}), start}, zeros({12})).second);
    };
    return mean(vmap(rollout)(x[0]));
  };
  for (const int64_t batch : {3, 1009}) {
    const Inputs x = {noise({batch, 3}), noise({3}, 1)};
    EXPECT_TRUE(agrees(grad(loss), x, 1e-4));
    EXPECT_LE(launches_of(grad(loss), put(x)).size(), 6);
  }
}

TEST_P(Gpu, ProductsOfEveryLayoutAndDTypeAreRight) {
  const auto f = [](const Inputs& x) {
    const Array &a = x[0], &b = x[1];
    return Inputs{tanh(matmul(a, b) + b[0]),
                  matmul(transpose(a, {1, 0, 3, 2}), flip(swapaxes(a, 0, 1), {1})),
                  matmul(a[1][2], transpose(a[0][1])),
                  matmul(astype(9 * a, int32), astype(9 * b, int32)),
                  matmul(astype(a[0], float64), astype(b, float64)),
                  matmul(transpose(x[2]), sin(x[2]))};
  };
  EXPECT_TRUE(agrees(f, {noise({2, 3, 67, 133}), noise({133, 70}, 1), noise({9001, 11}, 2)}, 1e-4));
}

TEST_P(Gpu, ABiasAndAnActivationAreTheEpilogueOfTheirProduct) {
  const auto f = [](const Inputs& x) { return Inputs{nn::gelu(matmul(x[0], x[1]) + x[2])}; };
  const Inputs x = {noise({200, 100}), noise({100, 300}, 1), noise({300}, 2)};
  EXPECT_TRUE(agrees(f, x, 1e-4));
  EXPECT_EQ(launches_of(f, put(x)).size(), 1);
}

TEST_P(Gpu, LongSumsRunningTotalsAndSortsAreRight) {
  const auto f = [](const Inputs& x) {
    const Array& line = x[0];
    const Array table = line[Slice{0, 50'000}].reshape({500, 100});
    return Inputs{sum(line),
                  sum(table, {0}),
                  max(table, {1}),
                  cumsum(abs(line)),
                  flip(cumsum(flip(table, {0}), {0}), {0}),
                  argsort(round(9 * line[Slice{0, 5003}])),
                  argsort(astype(99 * table[Slice{0, 9}], int64))};
  };
  EXPECT_TRUE(agrees(f, {noise({50'021})}, 1e-4));
}

TEST_P(Gpu, ScattersOfManyUpdatesAreRightAndRepeatBitForBit) {
  const auto f = [](const Inputs& x) {
    const Array &table = x[0], &rows = x[1], &updates = x[2];
    return Inputs{table.at(rows).add(updates),
                  table.at(rows).set(updates),
                  table.at(rows).max(updates),
                  table.at(rows * 0).add(updates),
                  zeros({7, 3}).at(rows % 7).add(updates),
                  table.at(rows[Slice{0, 20}] % 5).set(updates[Slice{0, 20}])};
  };
  const Inputs x = {noise({3000, 3}), sample({2500}, int32, 1, -50, 3100), noise({2500, 3}, 2)};
  EXPECT_TRUE(agrees(f, x, 1e-4));
  EXPECT_TRUE(close(jit(f)(put(x)), jit(f)(put(x)), 0));
}

TEST_P(Gpu, ArraysThatAreDonatedOrJoinedInManyPartsAreRight) {
  Inputs parts;
  while (parts.size() < 600) parts.push_back(full({2, 1 + std::ssize(parts) % 3}, std::ssize(parts), float32));
  const auto joined = [](const Inputs& x) { return Inputs{concatenate(x, 1)}; };
  EXPECT_TRUE(agrees(joined, parts, 0));

  const auto step = [](Inputs x) { return Inputs{nn::softmax(x[0] + x[1]), x[1] * sum(x[0]), transpose(x[2]) + x[2]}; };
  Inputs here = {noise({70, 33}), noise({33}, 1), noise({50, 50}, 2)}, there = put(here);
  const auto compiled = jit(step);
  for (int i = 0; i < 3; ++i) there = compiled(std::move(there)), here = step(here);
  EXPECT_TRUE(close(there, here, 1e-4));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Each, Gpu, each_kind(), [](const auto& kind) { return kind.param; });

}  // namespace ramie::testing
