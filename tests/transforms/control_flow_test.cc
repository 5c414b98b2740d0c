#include "support/compare.h"

namespace ramie::testing {
namespace {

using Pair = std::pair<Array, Array>;

/// The function gives these values, both eager and compiled.
AssertionResult gives(const std::function<Array()>& f, const std::vector<double>& expected) {
  const AssertionResult eager = holds(f(), expected);
  return eager ? holds(jit(f)(), expected) << " when compiled" : eager;
}

Array squared_past_ten(const Array& x, WhileOptions options) {
  return while_loop([](const Array& a) { return a < 10; }, [](const Array& a) { return a * a; }, x, options);
}

TEST(Switch, ClampsItsIndex) {
  const std::vector<std::function<Array(const Array&)>> branches = {negative, square, exp2};
  EXPECT_TRUE(gives([&] { return vmap([&](const Array& i) { return switch_(i, branches, 3.0); })(array({-5, 1, 9})); },
                    {-3, 9, 8}));
  EXPECT_TRUE(gives([&] { return switch_(int64_t{1} << 32, branches, 3.0); }, {8}));
}

TEST(Cond, APlainNumberTakesTheOtherBranchsDType) {
  Array x = ones({}, float64);
  EXPECT_EQ(cond(false, [&] { return x; }, [] { return 0.1; }).item<double>(), 0.1);
  EXPECT_EQ(cond(true, [] { return 0.1; }, [&] { return x; }).item<double>(), 0.1);
}

TEST(Scan, CarriesStacksAndReverses) {
  const auto running = [](const Array& total, const Array& x) { return Pair{total + x, total}; };
  EXPECT_TRUE(gives([&] { return scan(running, 0, array({1.5f, 2.f, 3.f})).second; }, {0, 1.5, 3.5}));
  EXPECT_TRUE(gives([&] { return scan(running, 0, array({1.5f, 2.f, 3.f}), {.reverse = true}).second; }, {5, 3, 0}));
  EXPECT_TRUE(gives([&] { return scan(running, 7, zeros({0})).first; }, {7}));
  const auto fibonacci = [](const Pair& p, std::nullopt_t) {
    return std::pair{Pair{p.second, p.first + p.second}, p.first};
  };
  EXPECT_TRUE(
      gives([&] { return scan(fibonacci, Pair{0, 1}, std::nullopt, {.length = 7}).second; }, {0, 1, 1, 2, 3, 5, 8}));
}

TEST(Scan, ItsGradientKeepsNoCopyOfAnInvariantForEachStep) {
  const auto f = [](const Array& w) {
    return sum(fori_loop(0, 200, [&](auto, const Array& h) { return tanh(matmul(sin(w), h)); }, ones({64})));
  };
  const auto gradient = jit(grad(f));
  const Array w = sample({64, 64}, float32, 1);
  const Profile profile;
  gradient(w);
  EXPECT_LT(profile.peak_bytes().at("device"), 20 * 64 * 64 * sizeof(float));
}

TEST(Loops, MaySwapTheirCarries) {
  const auto swap = [](const Array& /*i*/, const Pair& p) { return Pair{p.second, flip(p.first)}; };
  EXPECT_TRUE(gives([&] { return stack(tree::leaves(fori_loop(0, 3, swap, Pair{arange(3), arange(3, 6)}))); },
                    {5, 4, 3, 0, 1, 2}));
}

TEST(ForiLoop, TakesTracedBounds) {
  const auto triangle = [](const Array& n) { return fori_loop(1, n + 1, add, 0); };
  EXPECT_TRUE(gives([&] { return vmap(triangle)(array({4, 0, -3, 2})); }, {10, 0, 0, 3}));
}

TEST(WhileLoop, HasReverseModeOnlyWithABound) {
  EXPECT_TRUE(gives([] { return jvp([](const Array& x) { return squared_past_ten(x, {}); }, 2.0, 1.0).second; }, {32}));
  EXPECT_TRUE(gives([] { return jacfwd([](const Array& x) { return squared_past_ten(x, {}); })(2.0); }, {32}));
  const auto bounded = [](const Array& x) { return squared_past_ten(x, {.max_steps = 20}); };
  EXPECT_TRUE(
      gives([&] { return grad([&](const Array& x) { return sum(vmap(bounded)(x)); })(array({2.f, 4.f, 1e30f})); },
            {32, 8, 1}));
  EXPECT_TRUE(gives([] { return squared_past_ten(2.0, {.max_steps = 1}); }, {4}));
  EXPECT_FAILS(grad([](const Array& x) { return squared_past_ten(x, {}); })(2.0),
               "while_loop: reverse mode needs a bound on the number of steps; give the loop max_steps");
  EXPECT_TRUE(
      gives([] { return grad([](const Array& x) { return x * stop_gradient(squared_past_ten(x, {})); })(2.0); }, {16}));
}

TEST(ControlFlow, ExplainsItsMistakes) {
  const auto keep = [](const Array& carry, const auto& /*x*/) { return Pair{carry, carry}; };
  EXPECT_FAILS(cond(ones({2}), sin, cos, 1.0), "cond: the predicate must be a scalar, not f32[2]");
  EXPECT_FAILS(cond(
                   true, [] { return ones({2}); }, [] { return ones({3}); }),
               "one branch's result and another's differ in type: f32[2] against f32[3]");
  EXPECT_FAILS(cond(true, [] { return Inputs{1}; }, [] { return Inputs{}; }), "differ in structure: [*] against []");
  EXPECT_FAILS(scan(keep, 0, Pair{ones({2}), ones({3})}), "xs at 1 is f32[3], but the length is 2");
  EXPECT_FAILS(scan(keep, 0, std::nullopt), "there are no arrays to scan over, so give the length");
  EXPECT_FAILS(fori_loop(
                   0, 2, [](auto, const Array& x) { return x / 2; }, arange(2)),
               "the carry that the body returns and the one it takes differ in type: f32[2] against i32[2]");
  EXPECT_FAILS(while_loop(sin, sin, 1.0), "the condition must give a bool scalar, not f32[]");
}

std::string printed_by(const std::function<void()>& f) {
  ::testing::internal::CaptureStdout();
  f();
  return ::testing::internal::GetCapturedStdout();
}

TEST(Effects, HappenOnceAndInOrder) {
  const auto noisy = [](const Array& x) {
    debug::print("{{start}} {}", {x});
    return fori_loop(0, 2, [](const Array& i, const Array& a) { return debug::print("{} {}", {i, a}), a * a; }, x);
  };
  const std::string once = "{start} 2\n0 2\n1 4\n";
  EXPECT_EQ(printed_by([&] { jit([&](const Array& x) { noisy(x); })(2.0); }), once);
  EXPECT_EQ(printed_by([&] { jit(grad(noisy))(2.0); }), once);
  EXPECT_EQ(printed_by([&] { grad([&](const Array& x) { return x * noisy(x).item<float>(); })(2.0); }), once);
  EXPECT_EQ(printed_by([&] { vmap([](const Array& x) { debug::print("{}", {x}); })(arange(2)); }), "0\n1\n");
}

TEST(Effects, AFailedCheckNamesItsLineAndSpoilsNothing) {
  const auto f = jit([](const Array& x) {
    const Array next = x - 1;
    debug::check(cumsum(next) > 0, "{} ran out", {next});
    return next;
  });
  Array x = ones({2});
  EXPECT_THAT(message_of([&] { f(std::move(x)); }),
              ContainsRegex("control_flow_test.cc:[0-9]+: check: \\[0, 0\\] ran out"));
  EXPECT_TRUE(holds(f(x + 1), {1, 1}));
}

TEST(ForiLoop, ABoundMustFitTheCountersDType) {
  const auto count = [](const Array& /*i*/, const Array& n) { return n + 1; };
  EXPECT_FAILS(fori_loop(astype(0, int8), 300, count, 0), "does not fit");
  EXPECT_FAILS(fori_loop(-200, astype(0, int8), count, 0), "does not fit");
}

}  // namespace
}  // namespace ramie::testing
