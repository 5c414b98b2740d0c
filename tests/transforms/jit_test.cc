#include <fmt/format.h>

#include <cmath>
#include <thread>

#include "support/compare.h"

namespace ramie::testing {
namespace {

std::string standard_error_of(const std::function<void()>& f) {
  ::testing::internal::CaptureStderr();
  f();
  return ::testing::internal::GetCapturedStderr();
}

const float* address_of(const Array& x) { return x.span<float>().data(); }

TEST(Jit, TracesOnceForEachKey) {
  int traces = 0;
  const auto f = jit([&](const Array& x, int power, const std::string& /*label*/) { return ++traces, pow(x, power); });
  EXPECT_TRUE(holds(f(2.0, 3, "a"), {8}));
  EXPECT_TRUE(holds(f(3.0, 3, "a"), {27}));
  EXPECT_EQ(traces, 1);
  EXPECT_TRUE(holds(f(3.0, -1, "a"), {1. / 3}));
  EXPECT_TRUE(holds(f(3.0, -2, "a"), {1. / 9}));
  f(3.0, 3, "b");
  f(ones({}), 3, "a");
  f(ones({2}), 3, "a");
  f(2.0, 3, "a");
  EXPECT_EQ(traces, 6);
}

TEST(Jit, StaticFloatsCompareByTheirBits) {
  const auto f = jit([](float divisor) { return 1 / Array(divisor); });
  const Profile profile;
  EXPECT_TRUE(holds(stack({f(0.f), f(-0.f), f(NAN), f(NAN)}), {INFINITY, -INFINITY, NAN, NAN}));
  EXPECT_EQ(profile.traces(), 3);
}

TEST(Jit, EachTraceHasItsOwnResultTree) {
  const auto f = jit([](const Array& x) { return unstack(x); });
  for (const int size : {2, 3, 2, 0}) EXPECT_EQ(f(ones({size})).size(), size);
}

TEST(Jit, WrappingTheSameCodeAgainCompilesNothing) {
  const auto wrap = [](const Array& captured) {
    return jit([captured](const Array& x) { return cos(x) * 9.125 + captured; });
  };
  wrap(zeros({2}))(zeros({2}));
  const Profile profile;
  EXPECT_TRUE(holds(wrap(ones({2}))(zeros({2})), {10.125, 10.125}));
  EXPECT_EQ(profile.traces(), 1);
  EXPECT_EQ(profile.compiles(), 0);
}

TEST(Jit, TransformsOfItAreCachedToo) {
  const auto f = jit([](const Array& x) { return sum(sin(x) * x); });
  const Array x = ones({2, 3});
  vmap(grad(f))(x);
  const Profile profile;
  vmap(grad(f))(x);
  EXPECT_EQ(profile.traces() + profile.compiles(), 0);
}

TEST(Jit, ATraceThatThrowsLeavesNoEntryAndLosesNoArgument) {
  bool broken = true;
  const auto f = jit([&](const Array& x) { return broken ? throw std::domain_error("no") : x + 1; });
  Array x = ones({2});
  EXPECT_THROW(f(std::move(x)), std::domain_error);
  broken = false;
  EXPECT_TRUE(holds(f(x), {2, 2}));
}

TEST(Jit, IsReentrant) {
  std::function<Array(const Array&, int)> factorial;
  factorial = jit([&](const Array& x, int n) { return n == 0 ? x : n * factorial(x, n - 1); });
  EXPECT_TRUE(holds(factorial(1, 5), {120}));
}

TEST(Jit, IsThreadSafe) {
  const auto f = jit(grad([](const Array& x) { return sum(square(matmul(x, transpose(x)))) / 4; }));
  std::vector<std::jthread> threads;
  for (int t = 0; t < 6; ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < 30; ++i) {
        const int size = (i + t) % 3 == 0 ? 300 : 1 + i % 4;
        EXPECT_TRUE(same(f(ones({size, size})), full({size, size}, size * size, float32)));
      }
    });
  }
}

TEST(Jit, DoesNotKeepATraceThatCapturedATracer) {
  Array scale;
  const auto scaled = jit([&](const Array& x) { return x * scale; });
  const auto f = grad([&](const Array& s) { return scale = s * s, scaled(1.0); });
  EXPECT_TRUE(holds(stack({f(2.0), f(5.0)}), {4, 10}));
}

TEST(Jit, WarnsOfAStaticFloatThatKeepsChanging) {
  struct Options {
    float rate;
    RAMIE_FIELDS(rate);
  };
  const auto f = jit([](const Array& x, Options options) { return x * options.rate; });
  const auto call = [&](int first, int last) {
    return standard_error_of([&] {
      for (int i = first; i < last; ++i) f(1.0, Options{static_cast<float>(i)});
    });
  };
  EXPECT_EQ(call(0, 8), "");
  EXPECT_THAT(call(8, 9),
              HasSubstr("the float at argument 1.rate is static, and its changes alone have caused 8 traces"));
  EXPECT_EQ(call(9, 20), "");
}

TEST(Jit, CanExplainAMiss) {
  const auto f = jit([](const Array& x, int /*mode*/) { return x; });
  f(ones({2}), 1);
  const Setting explain("explain", true);
  EXPECT_THAT(standard_error_of([&] { f(ones({3}), 1); }), HasSubstr("argument 0 changed from f32[2] to f32[3]"));
  EXPECT_THAT(standard_error_of([&] { f(ones({3}), 2); }), HasSubstr("at 1, 1 against 2"));
}

TEST(Jit, CanFindAStaleCapture) {
  float number = 2;
  Array table = ones({2});
  const auto f = jit([&](const Array& x) { return x * number * table * array({1.f, 1.f}); });
  f(1);
  number = 3;
  EXPECT_TRUE(holds(f(1), {2, 2}));
  const Setting check("check_cache", true);
  EXPECT_FAILS(f(1), "the cached trace is stale");
  number = 2;
  EXPECT_TRUE(holds(f(1), {2, 2}));
  table = zeros({2});
  EXPECT_FAILS(f(1), "the cached trace is stale");
}

TEST(Donation, OnlyAnRvalueThatIsTheOnlyHandleIsOverwritten) {
  const auto next = jit([](const Array& x) { return x + 1; });
  const auto fresh_bytes = [&](auto&& argument) {
    const Profile profile;
    EXPECT_TRUE(holds(next(std::forward<decltype(argument)>(argument)), std::vector(100, 1.0)));
    return profile.peak_bytes().at("device");
  };
  Array x = zeros({100});
  EXPECT_EQ(fresh_bytes(x), 400);
  EXPECT_EQ(fresh_bytes(Array(x)), 400);
  EXPECT_EQ(fresh_bytes(x.reshape({10, 10})), 400);
  EXPECT_EQ(fresh_bytes(std::move(x)), 0);
}

TEST(Donation, ConsumesEveryHandleAndNamesTheLine) {
  constexpr int kLine = __LINE__;
  const auto f = jit(add, {.donate_argnums = {0}});
  const Array x = ones({4});
  const Array view = x.reshape({2, 2});
  EXPECT_TRUE(holds(f(x, x), {2, 2, 2, 2}));
  const std::string message = fmt::format("this array was donated at jit_test.cc:{}", kLine + 1);
  EXPECT_FAILS(x + 1, message);
  EXPECT_FAILS(view.to_vector<float>(), message);
  const Array survivor = ones({4});
  EXPECT_FAILS(f(survivor, x), message);
  EXPECT_TRUE(holds(survivor, {1, 1, 1, 1}));
}

TEST(Donation, NeverOverwritesExportedOrBorrowedMemory) {
  const auto f = jit([](const Array& x) { return x + 1; }, {.donate_argnums = {0}});
  const Array x = ones({2});
  const float* exported = address_of(x);
  std::vector<float> own = {1, 1};
  EXPECT_TRUE(holds(f(x) + f(borrow(std::span(own), {2})), {4, 4}));
  EXPECT_EQ(exported[0], 1);
  EXPECT_EQ(own[0], 1);
}

TEST(Donation, ResultsMayBeArgumentsOrEachOther) {
  const auto f =
      jit([](const Array& a, const Array& b) { return Inputs{b, a + b, a + b, flip(a)}; }, {.donate_argnums = {0, 1}});
  EXPECT_TRUE(holds(stack(f(arange(2.0), ones({2}))), {1, 1, 1, 2, 1, 2, 1, 0}));
}

TEST(Donation, SparesResultsThatOnlyHappenToBeEqual) {
  const Array x = ones({2});
  const Inputs results = jit([](const Array& a) { return Inputs{a * 2, a * 2, a}; })(x);
  jit(add, {.donate_argnums = {0, 1}})(results[0], x);
  EXPECT_TRUE(holds(stack({results[1], results[2]}), {2, 2, 1, 1}));
}

TEST(EvalShape, AllocatesNothing) {
  const Profile profile;
  const auto [product, count] =
      eval_shape([](const Array& x) { return std::pair{matmul(x, ones({1 << 20, 1 << 20})), sum(x > 0)}; },
                 placeholder({3, 1 << 20}, bfloat16));
  EXPECT_EQ(to_string(product), "placeholder f32[3,1048576]");
  EXPECT_EQ(count.dtype(), int32);
  EXPECT_EQ(profile.peak_bytes().at("device"), 0);
}

TEST(Jit, AMovedArgumentComesBackIfTheCallFindsNoMemory) {
  const auto huge = jit([](const Array& x) { return std::pair{x + 1, sort(arange(int64_t{1} << 40) + x[0])[0]}; });
  Array x = ones({1 << 16});
  EXPECT_THROW(huge(std::move(x)), OutOfMemoryError);
  EXPECT_TRUE(same(x, ones({1 << 16})));  // NOLINT(bugprone-use-after-move)
}

}  // namespace
}  // namespace ramie::testing
