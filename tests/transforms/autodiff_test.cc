#include <cmath>

#include "support/compare.h"

namespace ramie::testing {
namespace {

Array product_of_powers(const Array& x, const Array& y) { return x * x * y; }

TEST(Grad, PicksArgumentsAndCarriesAuxiliaryResults) {
  EXPECT_TRUE(holds(grad<1>(product_of_powers)(3.0, 5.0), {9}));
  const auto [by_x, by_y] = grad<0, 1>(product_of_powers)(3.0, 5.0);
  EXPECT_TRUE(holds(stack({by_x, by_y}), {30, 9}));
  const auto f = [](const Array& x, int power) { return std::pair{pow(x, power), std::pair{x + 1, power}}; };
  const auto [result, gradient] = value_and_grad(f)(2.0, 3);
  EXPECT_TRUE(holds(stack({result.first, result.second.first, gradient, grad(f)(2.0, 3).second.first}), {8, 3, 12, 3}));
  EXPECT_EQ(result.second.second, 3);
}

TEST(Grad, NestsToAnyDepthWithoutConfusingPerturbations) {
  EXPECT_TRUE(holds(grad(jit(grad(grad(jit(grad(sin))))))(0.5), {std::sin(0.5)}));
  const auto f = [](const Array& x) { return x * grad([&](const Array& y) { return x + y; })(x); };
  EXPECT_TRUE(holds(grad(f)(3.0), {1}));
}

TEST(Grad, LetsCodeReadValuesAndBranch) {
  const auto f = [](Array x) {
    while (x < 10) x = x * x;
    return x * jit(floor)(x).item<float>();
  };
  EXPECT_TRUE(holds(grad(f)(2.0), {4 * 8 * 16}));
  EXPECT_TRUE(holds(grad(grad(f))(2.0), {12 * 4 * 16}));
  EXPECT_TRUE(holds(jvp(f, 4.0, 1.0).second, {8 * 16}));
}

TEST(Grad, DropsSymbolicZeros) {
  EXPECT_TRUE(holds(grad([](const Array& x) { return x + sqrt(stop_gradient(x)); })(0.0), {1}));
  EXPECT_TRUE(same(grad([](const Array& /*x*/) { return 1.0; })(ones({2}, float16)), zeros({2}, float16)));
}

TEST(Grad, LeavesWhatDependsOnNoInputUsableAfterwards) {
  Array key = random::key(0);
  grad([&](const Array& x) { return key = random::split(key)[0], x * random::normal(key); })(1.0);
  EXPECT_TRUE(holds(random::key_data(key), {1797259609, 2579123966}, 0));
}

TEST(Grad, RefusesWhatHasNoGradient) {
  EXPECT_FAILS(grad([](float x) { return square(x); })(3.f), "can only differentiate by arrays, but 3 is static");
  EXPECT_FAILS(grad(sin)(ones({2})), "grad: the function must return a float scalar, not f32[2]");
  EXPECT_FAILS(grad([](const Inputs& x) { return x[0]; })(Inputs{1.0, 2}),
               "can only differentiate by floats, but argument 0.1 is i32[]");
}

TEST(LinearMaps, AgreeWithEachOther) {
  const auto [value, slope] = linearize(product_of_powers, std::tuple{3.0, 5.0});
  EXPECT_TRUE(holds(stack({value, slope({1.0, 0.0}), slope({1.0, 2.0})}), {45, 30, 48}));
  EXPECT_TRUE(holds(jvp(product_of_powers, std::tuple{3.0, 5.0}, std::tuple{1.0, 2.0}).second, {48}));
  const auto pullback = vjp(product_of_powers, std::tuple{3.0, 5.0}).second;
  EXPECT_TRUE(holds(stack(tree::leaves(jit(vmap([&](const Array& ct) { return pullback(ct); }))(array({1.f, 2.f})))),
                    {30, 60, 9, 18}));
}

TEST(LinearMaps, RefuseATangentThatDoesNotMatch) {
  const auto first = [](const Inputs& x) { return x[0]; };
  EXPECT_FAILS(jvp(first, Inputs{1.0}, Inputs{1.0, 2.0}),
               "the tangent and the primal differ in structure: at 0, [*, *] against [*]");
  EXPECT_FAILS(jvp(sin, ones({2}), ones({3})), "the tangent and the primal differ in type at 0: f32[3] against f32[2]");
  EXPECT_FAILS(vjp(sin, ones({2})).second(ones({2}, float64)),
               "the cotangent and the result differ in type: f64[2] against f32[2]");
}

TEST(Jacobians, PutTheResultsAxesFirst) {
  const Array a = sample({2, 3}, float32, 1);
  const auto f = [&](const Array& x) { return matmul(a, x); };
  const Array expected = a[{Slice{}, newaxis, Slice{}, newaxis}] * eye(4)[{Slice{}, newaxis}];
  EXPECT_TRUE(same(jacfwd(f)(ones({3, 4})), expected));
  EXPECT_TRUE(same(jit(jacrev(f))(ones({3, 4})), expected));
  EXPECT_TRUE(
      holds(hessian([](const Array& x) { return product_of_powers(x[0], x[1]); })(array({3.f, 5.f})), {10, 6, 6, 0}));
}

TEST(Jacobians, WorkOnTrees) {
  using Pair = std::pair<Array, Array>;
  const auto blocks = hessian([](const Pair& p) { return product_of_powers(p.first, p.second); })(Pair{3.0, 5.0});
  EXPECT_TRUE(holds(stack({blocks.at("0").first, blocks.at("0").second, blocks.at("1").second}), {10, 6, 0}));
  EXPECT_TRUE(holds(jacrev([](const Array& x) { return Pair{x, x * x}; })(3.0).second, {6}));
}

/// The sine, but with twice its slope, so that it shows whether a rule was used.
Array steep_sine(const Array& x) {
  return custom_jvp(
      [](const Array& a) { return sin(a); },
      [](const Array& a, const Array& da) { return std::pair{steep_sine(a), 2 * steep_sine(a + M_PI / 2) * da}; })(x);
}

TEST(CustomJvp, IsUsedAtEveryOrderUnderEveryTransform) {
  const auto compiled = jit(steep_sine);
  const auto looped = [&](const Array& x) {
    return fori_loop(0, 1, [&](const Array&, const Array& a) { return compiled(a); }, x);
  };
  EXPECT_TRUE(holds(compiled(1.0), {std::sin(1.0)}));
  EXPECT_TRUE(holds(grad(compiled)(1.0), {2 * std::cos(1.0)}));
  EXPECT_TRUE(holds(grad(grad(grad(looped)))(1.0), {-8 * std::cos(1.0)}));
  EXPECT_TRUE(holds(jvp(vmap(compiled), zeros({2}), ones({2})).second, {2, 2}));
}

TEST(CustomJvp, ExplainsItsMistakes) {
  const auto with_rule = [](auto rule) { return grad(custom_jvp([](const Array& x) { return x; }, rule)); };
  EXPECT_FAILS(with_rule([](auto x, auto dx) { return std::pair{x, dx * dx}; })(1.0), "must be linear in its tangents");
  EXPECT_FAILS(with_rule([](auto x, auto) { return std::pair{x, ones({2})}; })(1.0),
               "the rule's tangent and the function's result differ in type");
  const auto capturing = [](const Array& w) {
    return custom_jvp([&](const Array& x) { return x * w; },
                      [&](auto x, auto dx) { return std::pair{x * w, dx * w}; })(2.0);
  };
  EXPECT_FAILS(grad(capturing)(1.0), "captures a value that is being differentiated; pass it as an argument");
}

/// x, with its cotangent clipped. The rule reads a local that is gone before the backward pass.
Array clip_gradient(const Array& x, const Array& limit) {
  const Array bound = limit * 1;
  const auto identity = [](const Array& a) { return a; };
  return custom_vjp(
      identity, [](const Array& a) { return std::pair{a, std::nullopt}; },
      [&](std::nullopt_t, const Array& ct) { return clip(ct, -bound, bound); })(x);
}

TEST(CustomVjp, MayCaptureLocalsAndTracers) {
  const auto f = [](const Array& x, const Array& limit) { return 10 * clip_gradient(x, limit); };
  EXPECT_TRUE(holds(grad(f)(1.0, 3.0), {3}));
  const Array limits = array({3.f, 30.f});
  EXPECT_TRUE(holds(jit(vmap(grad(f), {.in_axes = {std::nullopt, 0}}))(1.0, limits), {3, 10}));
  EXPECT_TRUE(holds(
      grad([&](const Array& x) { return sum(vmap(jit(f), {.in_axes = {std::nullopt, 0}})(x, limits)); })(1.0), {13}));
}

TEST(CustomVjp, HasSecondDerivativesButNoForwardMode) {
  const auto f = custom_vjp(
      product_of_powers, [](const Array& x, const Array& y) { return std::pair{x * x * y, std::pair{x, y}}; },
      [](const std::pair<Array, Array>& saved, const Array& ct) {
        return std::tuple{20 * saved.first * saved.second * ct, std::nullopt};
      });
  const auto [by_x, by_y] = grad<0, 1>(f)(3.0, 5.0);
  EXPECT_TRUE(holds(stack({by_x, by_y, hessian(f)(3.0, 5.0), grad(grad(f))(3.0, 5.0)}), {300, 0, 100, 100}));
  EXPECT_FAILS(jacfwd(f)(3.0, 5.0), "a custom_vjp function has no forward-mode derivative");
}

TEST(Grad, ARunningExtremeGivesALeadingInfinityItsWholeTangent) {
  const Array x = array({-INFINITY, 1.F, 0.F, 2.F});
  EXPECT_TRUE(holds(jvp([](const Array& a) { return cummax(a); }, x, ones({4})).second, {1, 1, 1, 1}));
  EXPECT_TRUE(holds(jvp([](const Array& a) { return cummin(a); }, -x, ones({4})).second, {1, 1, 1, 1}));
}

}  // namespace
}  // namespace ramie::testing
