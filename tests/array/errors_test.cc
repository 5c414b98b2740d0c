#include <fmt/format.h>

#include <thread>

#include "support/compare.h"

namespace ramie::testing {
namespace {

TEST(Errors, NameTheLineTheOperationAndTheTransforms) {
  constexpr int kLine = __LINE__;
  const auto loss = [](const Array& w) { return sum(matmul(ones({32, 128}), w)); };
  const auto gradient = grad(loss);
  const auto step = jit(gradient);
  EXPECT_EQ(message_of([&] { step(ones({256, 10})); }),
            fmt::format("errors_test.cc:{}: matmul: inner sizes differ: f32[32,128] times f32[256,10]\n"
                        "  under grad (errors_test.cc:{}), under jit (errors_test.cc:{})",
                        kLine + 1, kLine + 2, kLine + 3));
}

TEST(Errors, OperatorsAndCompositesNameTheUsersLineToo) {
  const Array x = ones({2, 3});
  EXPECT_FAILS(x + ones({4}), fmt::format("errors_test.cc:{}: add: shapes do not", __LINE__));
  EXPECT_FAILS(nn::softmax(x, 2), fmt::format("errors_test.cc:{}: softmax: axis 2", __LINE__));
  EXPECT_FAILS((x[{0, 0, 0}]), fmt::format("errors_test.cc:{}: index: 3 indices", __LINE__));
}

TEST(Errors, Shapes) {
  const Array x = ones({2, 3});
  EXPECT_FAILS(x * ones({2}), "multiply: shapes do not broadcast: f32[2,3] and f32[2]");
  EXPECT_FAILS(x.reshape({4, 2}), "cannot reshape f32[2,3] to [4,2]: 6 elements against 8");
  EXPECT_FAILS(x.reshape({4, -1}), "cannot reshape f32[2,3] to [4,-1]");
  EXPECT_FAILS(broadcast_to(x, {3}), "cannot broadcast f32[2,3] to [3]");
  EXPECT_FAILS(concatenate({x, ones({2, 4})}), "shapes differ outside axis 0: f32[2,3] and f32[2,4]");
  EXPECT_FAILS(split(x, 2, 1), "axis 1 of f32[2,3] does not divide into 2 equal parts");
  EXPECT_FAILS(slice(x, {0, 0}, {2, 4}), "0:4:1 is not within axis 1 of f32[2,3]");
  EXPECT_FAILS(max(zeros({0, 2}), {0}), "f32[0,2] has no elements along the axes to reduce");
  EXPECT_FAILS(einsum("ij,jk->ik", {x, x}), "j has size 2 in f32[2,3], but 3 elsewhere");
  EXPECT_FAILS(einsum("ij->k", {x}), "'k' must appear in an operand");
  EXPECT_FAILS(conv(ones({1, 5, 3}), ones({2, 4, 6})), "the channels of f32[1,5,3] do not suit the kernel f32[2,4,6]");
  EXPECT_FAILS(top_k(x, 4), "cannot take 4 elements from the last axis of f32[2,3]");
  EXPECT_FAILS(x.item<float>(), "needs an array of one element, not f32[2,3]");
  EXPECT_FAILS(static_cast<void>(static_cast<bool>(x)), "the truth of f32[2,3] is ambiguous; use any or all");
}

TEST(Errors, DTypes) {
  const Array x = ones({2});
  EXPECT_FAILS(x & x, "bitwise_and: needs integers or bools, not f32[2]; convert with astype");
  EXPECT_FAILS(-(x > 0), "negative: needs numbers, not bool[2]");
  EXPECT_FAILS(x[x], "indices must be integers, not f32[2]");
  EXPECT_FAILS(arange(2).at(0).set(0.5), "i32[2] cannot hold f32[]");
  EXPECT_FAILS(bitcast(x, int64), "cannot take the bits of f32[2] as int64");
  EXPECT_FAILS(random::normal(x), "needs one key from random::key or split, not f32[2]");
}

TEST(Errors, Axes) {
  const Array x = ones({2, 3});
  EXPECT_THAT(message_of<IndexError>([&] { sum(x, {-3}); }), HasSubstr("sum: axis -3 is out of range for rank 2"));
  EXPECT_FAILS(mean(x, {{1, -1}}), "axis 1 is repeated in [1,-1]");
  EXPECT_FAILS(transpose(x, {0}), "[0] is not a permutation of the axes of f32[2,3]");
  EXPECT_FAILS(squeeze(x, 0), "axis 0 of f32[2,3] does not have size 1");
}

TEST(Errors, AnArrayWithNoValue) {
  EXPECT_FAILS(Array() + 1, "the array has no value: it was never assigned, or was moved from");
  EXPECT_FAILS(placeholder({2}, float32) + 1, "f32[2] is a placeholder, which has no elements");
}

TEST(Errors, ALeakedTracer) {
  Array leaked;
  constexpr int kLine = __LINE__;
  grad([&](const Array& x) { return leaked = x * 2; })(1.0);
  const std::string message = fmt::format("a traced f32[] leaked out of grad (errors_test.cc:{})", kLine + 1);
  EXPECT_THAT(message_of<TracerError>([&] { leaked + 1; }), HasSubstr("add: " + message));
  EXPECT_FAILS(leaked.item<float>(), message);
  EXPECT_FAILS(jit(sin)(leaked), message);
  EXPECT_FAILS(jit([&](const Array& x) { return x + leaked; })(1), message);
  EXPECT_FAILS(jit([&] { return leaked; })(), message);
}

TEST(Errors, ATracerOnAnotherThread) {
  jit([](const Array& x) { std::thread([&] { EXPECT_FAILS(x + 1, "is used on another thread"); }).join(); })(1);
}

TEST(Errors, ReadingATracedValue) {
  constexpr int kLine = __LINE__;
  const auto branching = [](const Array& x) { return x > 0 ? x : -x; };
  const auto reading = [](const Array& x) { return x * x.item<float>(); };
  const auto compiled = jit(grad(reading));
  const std::string cause = fmt::format("a traced f32[] has no value under jit (errors_test.cc:{})", kLine + 3);
  EXPECT_THAT(message_of<TracerError>([&] { compiled(1.0); }),
              HasSubstr(fmt::format("errors_test.cc:{}: item: {}", kLine + 2, cause)));
  EXPECT_FAILS(jit(branching)(1), fmt::format("errors_test.cc:{}: bool: a traced bool[] has no value", kLine + 1));
  EXPECT_FAILS(vmap(reading)(ones({2})), "has no value under vmap");
  EXPECT_FAILS(jit([](const Array& x) { return x[x > 0]; })(ones({2})), "a traced mask");
}

}  // namespace
}  // namespace ramie::testing
