#include <ramie/custom_op.h>
#include <ramie/spmd.h>

#include <atomic>
#include <cmath>

#include "support/on_each_device.h"

namespace ramie::testing {
namespace {

RAMIE_ON_EACH_DEVICE(OwnCode);

/// From x and y to their hypotenuse, and whether x is the larger.
CustomOp hypotenuse(std::atomic<int>& calls) {
  return {.name = "hypotenuse",
          .result_types = [](const Inputs& x) { return Inputs{x[0], placeholder(x[0].shape(), bool_)}; },
          .compute =
              [&calls](std::span<const ConstView> x, std::span<const View> y) {
                ++calls;
                for (size_t i = 0; i < y[0].size(); ++i) {
                  y[0].as<float>()[i] = std::hypot(x[0].as<float>()[i], x[1].as<float>()[i]);
                  y[1].as<bool>()[i] = x[0].as<float>()[i] > x[1].as<float>()[i];
                }
              }};
}

auto through(const Op& op) {
  return [op](const Array& x, const Array& y) {
    const Inputs results = op({x, y});
    return sum(where(results[1], results[0], sin(results[0])));
  };
}

Array plainly(const Array& x, const Array& y) { return sum(where(x > y, hypot(x, y), sin(hypot(x, y)))); }

TEST_P(OwnCode, AnOpHasItsOwnDerivativeInEitherForm) {
  std::atomic<int> calls = 0;
  CustomOp forward = hypotenuse(calls);
  CustomOp reverse = forward;
  const Array x = random({5}, 0);
  const Array y = random({5}, 1);
  EXPECT_FAILS(grad(through(Op(forward)))(x, y), "hypotenuse has no derivative");
  forward.jvp = [](const Op& /*self*/, const Inputs& in, const Inputs& out, const Inputs& d) {
    return Inputs{(in[0] * d[0] + in[1] * d[1]) / out[0], zeros_like(out[1])};
  };
  reverse.vjp = [](const Op& /*self*/, const Inputs& in, const Inputs& out, const Inputs& d) {
    return Inputs{in[0] * d[0] / out[0], in[1] * d[0] / out[0]};
  };
  for (const Op& op : {Op(forward), Op(reverse)}) {
    calls = 0;
    EXPECT_TRUE(close(jit(grad(through(op)))(x, y), grad(plainly)(x, y), 1e-5));
    EXPECT_EQ(calls, 1);
  }
  EXPECT_TRUE(close(jit(hessian(through(Op(forward))))(x, y), jit(hessian(plainly))(x, y), 1e-4));
}

TEST_P(OwnCode, VmapLoopsUnlessThereIsARule) {
  std::atomic<int> calls = 0;
  CustomOp definition = hypotenuse(calls);
  const auto calls_for_a_batch = [&] {
    calls = 0;
    const VmapOptions shared_y{.in_axes = {1, std::nullopt}};
    const std::tuple inputs{random({5, 3}, 0), random({5}, 1)};
    EXPECT_TRUE(close(std::apply(jit(vmap(through(Op(definition)), shared_y)), inputs),
                      std::apply(jit(vmap(plainly, shared_y)), inputs), 1e-5));
    return calls.load();
  };
  EXPECT_EQ(calls_for_a_batch(), 3);
  definition.batch = [](const Op& self, const Inputs& x, const std::vector<bool>& batched) {
    EXPECT_THAT(batched, ::testing::ElementsAre(true, false));
    return self({x[0], broadcast_to(x[1], x[0].shape())});
  };
  EXPECT_EQ(calls_for_a_batch(), 1);
  definition.batch = [](const Op& self, const Inputs& x, const std::vector<bool>& /*batched*/) {
    return self({x[1], x[1]});
  };
  EXPECT_FAILS(calls_for_a_batch(), "must give each result with a first axis of 3");
}

TEST_P(OwnCode, AnExceptionReachesTheCallerAsItWasAndNothingIsLost) {
  struct Mine {
    float value;
  };
  const auto picky =
      pure_callback([](const Array& x) { return x.item<float>() > 2 ? throw Mine{x.item<float>()} : x; }, zeros({}));
  const auto f = jit([&](const Array& xs) { return map(picky, xs) + 1; });
  for (const int id : {0, 1}) {
    const auto scope = queue(id);
    Array xs = put(arange(5.0));
    EXPECT_THAT([&] { f(std::move(xs)); }, ::testing::Throws<Mine>(::testing::Field(&Mine::value, 3)));
    EXPECT_TRUE(holds(f(xs[Slice{0, 3}]), {1, 2, 3}));
  }
}

TEST(Callback, MayUseRamieItselfEvenFromAQueue) {
  const auto inside =
      pure_callback([](const Array& x) { return jit([](const Array& own) { return matmul(own, own); })(x + 1); },
                    placeholder({400, 400}, float32));
  for (const int id : {0, 1}) {
    const auto scope = queue(id);
    EXPECT_TRUE(holds(jit([&](const Array& x) { return max(inside(matmul(x, x))); })(zeros({400, 400})), {400}));
  }
}

TEST(Callback, IsDroppedIfUnusedAndCheckedIfNot) {
  const auto wrong = pure_callback([](const Array& x) { return x; }, placeholder({3}, float32));
  EXPECT_TRUE(holds(jit([&](const Array& x) { return wrong(x), x; })(ones({2})), {1, 1}));
  EXPECT_FAILS(wrong(ones({2})), "f32[2]");
  EXPECT_FAILS(wrong(ones({3}, int32)), "i32[3]");
  std::atomic<int> calls = 0;
  EXPECT_FAILS(Op(hypotenuse(calls))({ones({2}, int32), ones({2})}), "the elements are int32, not float32");
}

TEST(Callback, RunsOnEachDeviceOfAMesh) {
  const Setting two("cpu_devices", 2);
  const auto total = pure_callback([](const Array& x) { return sum(x, {.keepdims = true}); }, zeros({1}));
  const Mesh mesh = make_mesh({2}, "i");
  EXPECT_TRUE(holds(jit(shard_map(total, {mesh, {P("i")}, P("i")}))(arange(4.0)), {1, 5}));
  EXPECT_TRUE(holds(jit(total)(device_put(arange(4.0), NamedSharding{mesh, P("i")})), {6}));
}

}  // namespace
}  // namespace ramie::testing
