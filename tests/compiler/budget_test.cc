#include "support/on_each_device.h"
#include "support/places.h"

namespace ramie::testing {
namespace {

using checkpoint_policies::budget;
using Pair = std::pair<Array, Array>;
using Loss = std::function<Array(const Inputs&)>;

struct Measured {
  Inputs gradient;
  size_t working_bytes;
  int64_t products;
};

Measured measure(const Loss& loss, const Inputs& x) {
  const auto compiled = jit(grad(loss));
  const MemoryReport report = compiled.memory(x);
  const Profile profile;
  const Inputs gradient = compiled(x);
  const size_t working = profile.peak_bytes().at("device") - report.result_bytes.at("device");
  EXPECT_EQ(working, report.working_bytes.at("device"));
  return {gradient, working, products_in(profile)};
}

/// Each layer mixes the rows, so that the plain gradient cannot be taken a block of them at a time.
Array deep_network(const Inputs& x) {
  Array h = x[0];
  for (int layer = 0; layer < 40; ++layer) h = h + sin(matmul(h - mean(h, {0}), x[1 + layer % 2])) / 4;
  return mean(h * h);
}

Inputs network_inputs() {
  return {sample({200, 64}, float64, 1), sample({64, 64}, float64, 2, -0.2, 0.2),
          sample({64, 64}, float64, 3, -0.2, 0.2)};
}

RAMIE_ON_EACH_DEVICE(Budget);

TEST_P(Budget, IsMetWithLessRecomputationTheLargerItIs) {
  const Inputs x = device_put(network_inputs(), device);
  const Measured plain = measure(deep_network, x);
  int64_t products = INT64_MAX;
  for (const double share : {0.35, 0.7, 1.0}) {
    const auto bytes = static_cast<size_t>(share * static_cast<double>(plain.working_bytes));
    const Measured fitted = measure(checkpoint(deep_network, budget(bytes)), x);
    EXPECT_LE(fitted.working_bytes, bytes);
    EXPECT_TRUE(close(fitted.gradient, plain.gradient, 1e-10));
    EXPECT_LT(fitted.products, std::exchange(products, fitted.products));
  }
  EXPECT_EQ(products, plain.products);
}

TEST_P(Budget, ThatCannotBeMetNamesTheLeastThatCan) {
  const Inputs x = device_put(network_inputs(), device);
  const auto eager = [&](size_t bytes) { return grad(checkpoint(deep_network, budget(bytes)))(x); };
  EXPECT_NO_THROW(eager(least_budget_in(message_of([&] { eager(1000); }))));
  const size_t least = least_budget_in(message_of([&] { measure(checkpoint(deep_network, budget(1000)), x); }));
  EXPECT_EQ(measure(checkpoint(deep_network, budget(least)), x).working_bytes, least);
  EXPECT_FAILS(measure(checkpoint(deep_network, budget(least - 1)), x), "fits a budget of");
}

TEST_P(Budget, CutsLongScansIntoNestedSegments) {
  for (const auto& [steps, reverse, share] :
       {std::tuple{10'000, false, 0.05}, {10'007, true, 0.05}, {10'000, true, 0.02}, {997, false, 0.6}}) {
    const Loss loss = [backward = reverse](const Inputs& x) {
      const auto step = [&](const Array& h, const Array& push) { return Pair{0.9 * sin(h * x[0]) + push, sum(h)}; };
      const auto [last, totals] = scan(step, x[0], x[1], {.reverse = backward});
      return sum(last) + mean(totals);
    };
    const Inputs x = {put(sample({400}, float64, 1, -1, 1)), put(sample({steps}, float64, 2))};
    const Measured plain = measure(loss, x);
    const auto bytes = static_cast<size_t>(share * static_cast<double>(plain.working_bytes));
    const Measured fitted = measure(checkpoint(loss, budget(bytes)), x);
    EXPECT_LE(fitted.working_bytes, bytes);
    EXPECT_TRUE(close(fitted.gradient, plain.gradient, 1e-10)) << steps;
  }
}

TEST_P(Budget, ReachesGradientsInLoopsScansInScansAndResultsOnTheHost) {
  const auto swing = [](const Array& start, const Array& by, int steps) {
    return fori_loop(0, steps, [&](auto /*i*/, const Array& h) { return sin(h * by - mean(h)); }, start);
  };
  const Loss flat = [&](const Inputs& x) { return sum(swing(x[0], x[1][0], 400)); };
  const Loss nested = [&](const Inputs& x) {
    return device_put(
        sum(fori_loop(0, 3, [&](auto /*i*/, const Array& h) { return swing(h, x[1][0], 400); }, x[0])), "host");
  };
  const Inputs x = device_put(network_inputs(), device);
  for (const Loss& loss : {flat, nested, Loss(deep_network)}) {
    const auto train = [](const Loss& f) {
      return jit([f](const Inputs& start) {
        const auto step = [&](auto /*i*/, const Inputs& w) {
          return tree::map([](auto p, auto g) { return p - 1e-3 * g; }, w, grad(f)(w));
        };
        return fori_loop(0, 2, step, start);
      });
    };
    const size_t bytes = train(loss).memory(x).working_bytes.at("device") / 3;
    const auto fitted = train(checkpoint(loss, budget(bytes)));
    EXPECT_LE(fitted.memory(x).working_bytes.at("device"), bytes);
    EXPECT_TRUE(close(fitted(x), train(loss)(x), 1e-9));
  }
}

TEST(MemoryReport, NamesTheLargestValuesAndTheirLines) {
  const auto f = jit([](const Array& x) {
    const Array big = sort(tile(x, {100}));
    return compute_on("host", {.out_memory_kind = "host"})(sin)(big[Slice{.step = 10}]) * sum(big);
  });
  const int line = __LINE__ - 3;
  const Profile profile;
  const MemoryReport report = f.memory(placeholder({1000}, float32));
  EXPECT_TRUE(profile.launches().empty());
  EXPECT_EQ(report.argument_bytes.at("device"), 4000);
  EXPECT_EQ(report.result_bytes.at("host"), 40000);
  EXPECT_EQ(report.peak_bytes.at("device"), 4000 + report.working_bytes.at("device"));
  EXPECT_EQ(report.largest.at(0).bytes, 800000);  // The sort moves its keys between two halves.
  EXPECT_THAT(to_string(report), HasSubstr("at budget_test.cc:" + std::to_string(line)));
}

}  // namespace
}  // namespace ramie::testing
