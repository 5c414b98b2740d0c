#include <cmath>

#include "support/on_each_device.h"
#include "support/places.h"

// tests/python/test_backward.py holds every op against its oracle.

namespace ramie::testing {
namespace {

using namespace backward;

RAMIE_ON_EACH_DEVICE(Backward);

TEST_P(Backward, SubtractionsHaveTheRightSigns) {
  const Array g = put(array({1.F, -2.F, 3.F}));
  const Array x = random({3}, 1);
  const auto both = [](const Gradients& gradients) { return concatenate({*gradients[0], *gradients[1]}); };
  EXPECT_TRUE(holds(both(rsub_bw(g, x, x)), {-1, 2, -3, 1, -2, 3}));
  EXPECT_TRUE(holds(both(sub_bw(g, x, x)), {1, -2, 3, -1, 2, -3}));
  EXPECT_TRUE(holds(both(subalpha_bw(g, x, x)), {1, -2, 3, -1, 2, -3}));
  const Profile profile;
  EXPECT_TRUE(holds(*subalpha_bw(g, x, x, 2.5)[1], {-2.5, 5, -7.5}));
  EXPECT_TRUE(holds(*subalpha_bw(g, x, x, -2)[1], {2, -4, 6}));
  EXPECT_TRUE(holds(*subalpha_bw(g, x, x, 0)[1], {0, 0, 0}));
  EXPECT_EQ(profile.traces() + profile.compiles(), 0);
}

TEST_P(Backward, EveryMaskFillsOnlyItsBuffersAndAllocatesNothing) {
  for (const Shape& shape : {Shape{1, 1, 32, 32}, Shape{1, 1, 320, 384}, Shape{1, 3, 320, 384}}) {
    for (const DType dtype : {float32, bfloat16}) {
      const Array g = random(shape, 1, dtype);
      const Array a = random(shape, 2, dtype);
      const Array b = random(shape, 3, dtype);
      const Array nans = put(full(shape, NAN, dtype));
      const std::array buffers = {holding(nans), holding(nans)};
      const auto check = [&](const auto& op, const Inputs& expected) {
        for (const int choice : {0, 1, 2, 3, 4, 5}) {
          const Options options{{choice % 3 != 2, choice % 3 != 1}, {buffers[0], buffers[1]}, choice / 3};
          op(g, a, b, options);
          for (const Buffer& buffer : buffers) buffer.write(nans);
          Profile profile;
          const Gradients results = op(g, a, b, options);
          profile.stop();
          EXPECT_EQ(profile.allocations() + profile.peak_bytes().at("device"), 0);
          ASSERT_EQ(profile.launches().size(), 1);
          EXPECT_EQ(profile.launches()[0].queue_id, options.queue_id);
          for (const size_t i : {0, 1}) {
            EXPECT_EQ(results[i] && results[i]->buffer()->is(buffers[i]), options.required[i]);
            EXPECT_TRUE(same(buffers[i].read(), options.required[i] ? expected[i] : nans));
          }
        }
      };
      check(rsub_bw, {-g, g});
      check(mul_bw, {g * b, g * a});
    }
  }
}

TEST_P(Backward, WhatIsNotRequiredCostsNoWork) {
  const Array x = random({40, 40}, 1);
  const auto products = [&](const Options& options) {
    const Profile profile;
    matmul_bw(x, x, x, options);
    return products_in(profile);
  };
  EXPECT_EQ(products({}), 2);
  EXPECT_EQ(products({.required = {false, true}}), 1);
}

TEST_P(Backward, BroadcastAxesAreSummed) {
  const Array g = random({2, 1, 4, 64}, 1);
  const Array a = random({2, 1, 4, 64}, 2);
  const Array b = random({2, 1, 4, 1}, 3);
  const Gradients results = mul_bw(g, a, b);
  EXPECT_TRUE(close(*results[0], g * b, 1e-6));
  EXPECT_TRUE(close(*results[1], sum(g * a, {-1, true}), 1e-5));
}

TEST_P(Backward, PowersAndTies) {
  const Array x = put(array({-2.F, 0.F, 2.F}));
  EXPECT_TRUE(holds(*pow_bw(1, x, 2)[0], {-4, 0, 4}));
  EXPECT_TRUE(holds(*rpow_bw(1, put(array({-1.F})), 2)[0], {0.346574}));
  const Gradients tie = max_bw(1, x, -x);
  EXPECT_TRUE(holds(concatenate({*tie[0], *tie[1]}), {0, 0.5, 1, 1, 0.5, 0}));
}

TEST_P(Backward, ANumberHasNoPosition) {
  const Array x = put(array({1.F, 2.F}));
  const Gradients results = div_bw(x, x, 4);
  ASSERT_EQ(results.size(), 1);
  EXPECT_TRUE(holds(*results[0], {0.25, 0.5}));
  EXPECT_EQ(where_bw(x, x, x, x).size(), 2);
  EXPECT_EQ(layer_norm_bw(x, x).size(), 1);
}

TEST_P(Backward, StaticParametersAreTheirOwnPrograms) {
  const Array x = put(array({1.F, 2.F, 3.F, 4.F}, {2, 2}));
  EXPECT_TRUE(holds(*prod_bw(1, x)[0], {24, 12, 8, 6}));
  EXPECT_TRUE(holds(*prod_bw(1, x, 0)[0], {3, 4, 1, 2}));
  EXPECT_TRUE(holds(*prod_bw(1, x, 1, {.queue_id = 1})[0], {2, 1, 4, 3}));
  EXPECT_TRUE(holds(*repeat_bw(1, x, {2, 3})[0], {6, 6, 6, 6}));
  EXPECT_TRUE(holds(*gelu_bw(1, x[{0, 0}])[0], {1.0833155}));
  EXPECT_TRUE(holds(*gelu_bw(1, x[{0, 0}], Gelu::tanh)[0], {1.0829641}));
}

TEST_P(Backward, ABufferMayAlsoBeAnOperand) {
  for (const int64_t size : {3, 600}) {
    const Array g = random({size, size}, 1);
    const Array a = random({size, size}, 2);
    const Array b = random({size, size}, 3);
    const auto check = [&](const auto& op) {
      const Gradients expected = op(g, a, b);
      for (const auto [first, second] : {std::array{0, 3}, {3, 0}, {1, 2}, {2, 1}, {0, 1}}) {
        const std::array all = {holding(g), holding(a), holding(b), holding(g)};
        op(all[0], all[1], all[2], Options{.out = {all[first], all[second]}});
        EXPECT_TRUE(same(all[first], *expected[0]));
        EXPECT_TRUE(same(all[second], *expected[1]));
      }
    };
    check(rsub_bw);
    check(add_bw);
    check(div_bw);
    check(matmul_bw);
    check(layer_norm_bw);
  }
}

TEST_P(Backward, BadMasksAndBuffersFailBeforeAnythingIsQueued) {
  const Array x = random({3}, 1);
  const Buffer good = holding(x);
  const auto into = [&](const Buffer& second) { return mul_bw(x, x, x, {.out = {good, second}}); };
  const Array wide = random({4}, 1);
  const Array whole = put(arange(3));
  const Profile profile;
  EXPECT_FAILS(mul_bw(x, x, x, {.required = {false, false}}), "mul_bw: required is all false");
  EXPECT_FAILS(mul_bw(x, x, x, {.required = {true}}), "required has 1 entries, but there are 2");
  EXPECT_FAILS(mul_bw(x, x, x, {.out = {good}}), "out has 1 entries");
  EXPECT_FAILS(into(Buffer({4}, float32, device)), "out[1] is a buffer of f32[4], but its gradient is f32[3]");
  EXPECT_FAILS(into(Buffer({3}, bfloat16, device)), "a buffer of bf16[3]");
  EXPECT_FAILS(into(Buffer({3}, float32, other_device)), "out[1] is on " + other_device.name());
  EXPECT_FAILS(into(good), "out[0] and out[1] are the same buffer");
  EXPECT_FAILS(exp_bw(wide, x, {.out = {good}}), "the gradient is f32[4]");
  EXPECT_FAILS(exp_bw(x, whole), "no input is an array of floats");
  EXPECT_FAILS(mul_bw(x, x, wide), "mul_bw");
  EXPECT_TRUE(profile.launches().empty());
  EXPECT_TRUE(same(good, x));
}

TEST_P(Backward, OfDerivesOneFromAUsersFunction) {
  const Buffer offset = holding(array({1.F, 2.F}));
  const auto op =
      of([&](const Array& x, const Array& w, const Array& scale) { return scale * square(x + offset) * w; });
  const Array x = put(array({1.F, 1.F}));
  const Buffer out = holding(x);
  const Profile profile;
  const Gradients first = op(1, x, x, 2.0);
  offset.write(0);
  op(1, x, x, 3.0, {.out = {out, std::nullopt}});
  EXPECT_EQ(profile.traces(), 1);
  EXPECT_TRUE(holds(concatenate({*first[0], *first[1], out}), {8, 12, 8, 18, 6, 6}));
}

TEST_P(Backward, OpsComposeWithTransforms) {
  const Array x = random({5}, 1);
  const Buffer out = holding(x);
  const auto slope = [](const Array& at) { return *sin_bw(1, at)[0]; };
  EXPECT_TRUE(close(vmap(grad(slope))(x), -sin(x), 1e-6));
  const auto step = jit([&](const Array& at) { return *sin_bw(out, at, {.out = {out}})[0] * 2; });
  EXPECT_TRUE(close(step(x), 2 * x * cos(x), 1e-6));
  EXPECT_TRUE(close(out, x * cos(x), 1e-6));
}

}  // namespace
}  // namespace ramie::testing
