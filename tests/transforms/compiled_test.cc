#include <ramie/custom_op.h>
#include <ramie/linalg.h>

#include <thread>

#include "support/compare.h"

namespace ramie::testing {
namespace {

using ::testing::ElementsAre;

const Array kThree = placeholder({3}, float32);

TEST(Handle, CompilesWithoutRunningAndKeepsWhatItCaptured) {
  Array weights = array({1.0F, 2.0F, 3.0F});
  const Profile profile;
  Compiled handle =
      jit([&](const Array& x, int copies) { return std::pair{x * weights * copies, x}; }).compile(kThree, 2);
  EXPECT_THAT(profile.launches(), ::testing::IsEmpty());
  jit([](const Array& w) { return w + 1; }, {.donate_argnums = {0}})(weights);

  const std::vector<float> x = {1, 1, 2};
  std::array<std::array<float, 3>, 2> y{};
  handle({x}, {y[0], y[1]});
  EXPECT_THAT(y, ElementsAre(ElementsAre(2, 4, 12), ElementsAre(1, 1, 2)));
  EXPECT_EQ(profile.traces() + profile.compiles(), 4);
  EXPECT_EQ(handle.outputs().at(1).shape(), Shape{3});
}

TEST(Handle, AnOutputMayOverlapAnInputAndIsThenLeftAloneByAFailure) {
  const auto f = [](const Array& x) {
    debug::check(x[0] < 5, "too large: {}", {x[0]});
    return flip(x) * 2;
  };
  Compiled handle = jit(f).compile(kThree);
  std::array<float, 4> memory = {1, 2, 3, 4};
  handle({std::span(memory).first(3)}, {std::span(memory).last(3)});
  EXPECT_THAT(memory, ElementsAre(1, 6, 4, 2));
  EXPECT_FAILS(handle({std::span(memory).last(3)}, {std::span(memory).first(3)}), "too large: 6");
  EXPECT_THAT(memory, ElementsAre(1, 6, 4, 2));
}

TEST(Handle, MemoryOfAnotherTypeOrSizeIsRefused) {
  Compiled handle = jit([](const Array& x) { return std::pair{x, x}; }).compile(kThree);
  std::array<float, 3> right{};
  std::array<double, 3> wide{};
  float one = 0;
  EXPECT_FAILS(handle({wide}, {right, right}), "input 0 must be f32[3], not f64[3]");
  EXPECT_FAILS(handle({right}, {right, one}), "output 1 must be f32[3], not f32[1]");
  EXPECT_FAILS(handle({right}, {right}), "there must be 2 outputs, not 1");
  EXPECT_FAILS(handle({right}, {right, right}), "output 1 overlaps an earlier one");
}

TEST(Handle, WhatWouldAllocateMustBeAskedFor) {
  const auto f = jit([](const Array& a) { return linalg::eigvalsh(a); });
  const Array a = placeholder({2, 2}, float64);
  EXPECT_FAILS(f.compile(a), "the factorize of f64[2,2] at compiled_test.cc");
  std::array<double, 2> values{};
  f.compile(CompileOptions{.may_allocate = true}, a)({std::array{2.0, 1.0, 1.0, 2.0}}, {values});
  EXPECT_THAT(values, ElementsAre(::testing::DoubleEq(1), ::testing::DoubleEq(3)));
  const Buffer buffer({3}, float32);
  EXPECT_FAILS(jit([&](const Array& x) { return x + buffer; }).compile(kThree), "cannot use a Buffer");
}

TEST(Handle, CopiesRunAtOnceButOneHandleDoesNot) {
  const Compiled original = jit([](const Array& x) { return cumsum(x + 1)[-1]; }).compile(kThree);
  std::vector<std::jthread> threads;
  for (const float own : {1.0F, 2.0F, 3.0F, 4.0F}) {
    threads.emplace_back([own, handle = original]() mutable {
      for (int i = 0; i < 20'000; ++i) {
        float total = 0;
        handle({std::array{own, own, own}}, {total});
        ASSERT_EQ(total, 3 * own + 3);
      }
    });
  }
  std::optional<Compiled> nested;
  float value = 0;
  const auto again = pure_callback([&](const Array& x) { return (*nested)({value}, {value}), x; }, zeros({}));
  nested = jit(again).compile(CompileOptions{.may_allocate = true}, zeros({}));
  EXPECT_FAILS((*nested)({value}, {value}), "it is running already");
}

}  // namespace
}  // namespace ramie::testing
