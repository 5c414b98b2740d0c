#include <cmath>

#include "support/compare.h"

// Results worked out by hand. The table of op cases then holds compiled code to the eager kernels.

namespace ramie::testing {
namespace {

Array counting(const Shape& shape) { return arange(placeholder(shape, int32).size()).reshape(shape); }

TEST(Integers, NothingTraps) {
  const Array a = array({7, -7, INT32_MIN, 7, -7});
  const Array b = array({0, 2, -1, -2, 0});
  EXPECT_TRUE(holds(truncate_divide(a, b), {-1, -3, INT32_MIN, -3, -1}, 0));
  EXPECT_TRUE(holds(floor_divide(a, b), {-1, -4, INT32_MIN, -4, -1}, 0));
  EXPECT_TRUE(holds(fmod(a, b), {0, -1, 0, 1, 0}, 0));
  EXPECT_TRUE(holds(a % b, {0, 1, 0, -1, 0}, 0));
  EXPECT_TRUE(holds(array({INT32_MAX}) + 1, {INT32_MIN}, 0));
  EXPECT_TRUE(holds(array({1, 1, 1}) << array({31, 32, -1}), {INT32_MIN, 0, 0}, 0));
  EXPECT_TRUE(holds(array({-8, -8, 8}) >> array({1, 40, 40}), {-4, -1, 0}, 0));
  EXPECT_TRUE(holds(pow(array({2, -1, 3}), array({-1, -3, 4})), {0, -1, 81}, 0));
  EXPECT_TRUE(holds(array({NAN, 1e20f, -1e20f, -2.9f}).astype(int32), {0, INT32_MAX, INT32_MIN, -2}, 0));
}

TEST(Floats, NaNAndInfinityPropagate) {
  EXPECT_TRUE(holds(floor_divide(array({1.f, -1.f, 0.f}), 0), {INFINITY, -INFINITY, NAN}));
  const Array x = array({1.f, NAN, 3.f});
  EXPECT_TRUE(holds(stack({max(x), min(x), maximum(2, x)[1], nn::relu(x)[1]}), {NAN, NAN, NAN, NAN}));
  EXPECT_TRUE(holds(stack({argmax(x), argmin(x)}), {1, 1}));
  EXPECT_TRUE(holds(sort(x), {1, 3, NAN}));
  EXPECT_TRUE(holds(logsumexp(array({-INFINITY, -INFINITY, 1000.f, 1000.f, INFINITY, 0.f}, {3, 2}), {1}),
                    {-INFINITY, 1000.693147, INFINITY}));
  EXPECT_TRUE(holds(logaddexp(array({-INFINITY, INFINITY, 0.f}), array({-INFINITY, INFINITY, 0.f})),
                    {-INFINITY, INFINITY, 0.693147}));
}

TEST(HalfTypes, AccumulateInFloat32) {
  const Array x = ones({5000}, bfloat16);
  EXPECT_TRUE(holds(stack({sum(x), dot(x, x), cumsum(x)[-1], x.at(zeros({5000}, int32)).add(1)[0]}),
                    {4992, 4992, 4992, 4992}, 0));
  EXPECT_TRUE(same(mean(full({100}, 60000, float16)), full({}, 60000, float16)));
}

TEST(Creation, Ranges) {
  EXPECT_TRUE(same(arange(5, -2, -3), array({5, 2, -1})));
  EXPECT_TRUE(same(arange(0, 1, 0.25), array({0.f, 0.25f, 0.5f, 0.75f})));
  EXPECT_TRUE(same(linspace(0.1, 0.7, 3), array({0.1f, 0.4f, 0.7f})));
  EXPECT_TRUE(holds(linspace(0, 1, 4, {.endpoint = false}), {0, 0.25, 0.5, 0.75}));
  EXPECT_TRUE(holds(eye(2, {.columns = 3, .diagonal = 1}), {0, 1, 0, 0, 0, 1}));
  EXPECT_TRUE(holds(triu(counting({2, 2})), {0, 1, 0, 3}));
  EXPECT_FAILS(arange(0, 1, 0), "there is no range from 0 to 1 by 0");
}

TEST(Layout, MovesElements) {
  const Array x = counting({2, 3});
  EXPECT_TRUE(same(transpose(x), array({0, 3, 1, 4, 2, 5}, {3, 2})));
  EXPECT_EQ(moveaxis(counting({2, 3, 4}), {0, 1}, {-1, 0}).shape(), (Shape{3, 4, 2}));
  EXPECT_TRUE(holds(roll(x, 1, 1), {2, 0, 1, 5, 3, 4}));
  EXPECT_TRUE(holds(roll(x, -8), {2, 3, 4, 5, 0, 1}));
  EXPECT_TRUE(holds(pad(x[1], {{1, -1, 1}}, 9), {9, 3, 9, 4, 9}));
  EXPECT_TRUE(holds(tile(x[0], {2}), {0, 1, 2, 0, 1, 2}));
  EXPECT_TRUE(holds(repeat(x[0], 2, 0), {0, 0, 1, 1, 2, 2}));
  EXPECT_TRUE(holds(diagonal(x, 1), {1, 5}));
  EXPECT_TRUE(holds(stack(unstack(x), 1), {0, 3, 1, 4, 2, 5}));
}

TEST(Indexing, FollowsNumPy) {
  const Array x = counting({2, 3, 4});
  const Array i = array({1, 0});
  EXPECT_TRUE(same(x[{-1, newaxis, Slice{.step = -2}, 1}], array({21, 13}, {1, 2})));
  EXPECT_TRUE(same(x[{Slice{}, i, i}], array({5, 0, 17, 12}, {2, 2})));
  EXPECT_TRUE(same(x[{i, Slice{.stop = 2}, i}], array({13, 17, 0, 4}, {2, 2})));
  EXPECT_TRUE(same(x[{0, Slice{}, i}], array({1, 5, 9, 0, 4, 8}, {2, 3})));
  EXPECT_TRUE(holds(x[x % 10 == 0], {0, 10, 20}));
  EXPECT_TRUE(holds(x[0].at({Slice{.start = 1}, i}).set(-1), {0, 1, 2, 3, -1, -1, 6, 7, -1, -1, 10, 11}));
  EXPECT_TRUE(holds(take_along_axis(x[0], array({3, 0, -1}, {3, 1}), {.axis = 1}), {3, 4, 11}));
}

TEST(Indexing, OutOfRangeClampsFillsDropsOrFails) {
  const Array x = array({10.f, 20.f, 30.f});
  const Array i = array<int64_t>({-1, 3, -4, int64_t{1} << 32});
  EXPECT_TRUE(holds(x[i], {30, 30, 10, 30}));
  EXPECT_TRUE(holds(x[array({7})], {30}));
  EXPECT_TRUE(holds(take(x, i), {30, NAN, NAN, NAN}));
  EXPECT_TRUE(holds(x.at(i).add(1), {10, 20, 31}));
  EXPECT_TRUE(holds(dynamic_slice(x, {5}, {2}), {20, 30}));
  EXPECT_TRUE(holds(dynamic_update_slice(x, zeros({2}), {-9}), {0, 0, 30}));
  EXPECT_TRUE(holds(grad([&](const Array& a) { return sum(a[i]); })(x), {1, 0, 3}));
  const std::string message = "index 3 is out of range for axis 0 of size 3";
  EXPECT_THAT(message_of<IndexError>([&] { return x.at(i).get({OutOfRange::error}); }), HasSubstr(message));
  EXPECT_FAILS(take(x, i, {.out_of_range = OutOfRange::error}), message);
  EXPECT_FAILS(jit([&](const Array& a) { return a.at(i).set(0, OutOfRange::error); })(x), message);
}

TEST(Indexing, RepeatedUpdatesApplyInOrder) {
  const Array i = array({1, 1, 0});
  const Array updates = array({0.f, 3.f, 4.f});
  EXPECT_TRUE(holds(full({2}, 2.f).at(i).set(updates), {4, 3}));
  EXPECT_TRUE(holds(grad([&](const Array& u) { return sum(full({2}, 2.f).at(i).multiply(u)); })(updates), {6, 0, 2}));
}

TEST(Reductions, HaveTheirValuesAndDTypes) {
  const Array x = array({3, 1, 3, 2, 5, 4}, {2, 3});
  EXPECT_TRUE(same(sum(x.astype(uint8) * 50), full({}, 900, uint32)));
  EXPECT_TRUE(same(prod(x, {.axis = 1, .keepdims = true}), array({9, 40}, {2, 1})));
  EXPECT_TRUE(holds(var(x, {.axis = 0, .ddof = 1}), {0.5, 8, 0.5}));
  EXPECT_TRUE(holds(argmax(x, {1}), {0, 1}));
  EXPECT_TRUE(holds(cumsum(x, {.axis = 1, .reverse = true}), {7, 4, 3, 11, 9, 4}));
  EXPECT_TRUE(holds(cummin(x), {3, 1, 1, 1, 1, 1}));
  EXPECT_TRUE(holds(argsort(x, {.descending = true}), {0, 2, 1, 1, 2, 0}));
  EXPECT_TRUE(holds(top_k(x, 2).first, {3, 3, 5, 4}));
  EXPECT_TRUE(holds(stack({sum(zeros({0})), prod(zeros({0})), all(zeros({0})), any(zeros({0}))}), {0, 1, 1, 0}));
}

TEST(Products, MatchSumsOfElementwiseProducts) {
  const Array a = sample({2, 37, 53}, float32, 1);
  const Array b = sample({53, 41}, float32, 2);
  const Array expected = sum(a[{ellipsis, newaxis}] * b, {2});
  EXPECT_TRUE(close(matmul(a, b), expected, 1e-5));
  EXPECT_TRUE(close(matmul(a, b[newaxis]), expected, 1e-5));
  EXPECT_TRUE(close(einsum("...ij,jk", {a, b}), expected, 1e-5));
  EXPECT_TRUE(close(einsum("jk,bij,k->ib", {b, a, b[0]}), transpose(sum(expected * b[0], {2})), 1e-3));
  EXPECT_TRUE(holds(einsum("ii", {counting({3, 3})}), {12}));
  EXPECT_TRUE(holds(matmul(zeros({2, 0}), zeros({0, 1})), {0, 0}));
}

TEST(Convolution, IsACorrelation) {
  const Array x = array({1.f, 2.f, 3.f, 4.f}, {1, 4, 1});
  const Array kernel = array({1.f, 10.f}, {2, 1, 1});
  EXPECT_TRUE(holds(conv(x, kernel), {21, 32, 43}));
  EXPECT_TRUE(holds(conv(x, kernel, {.padding = Padding::same}), {21, 32, 43, 4}));
  EXPECT_TRUE(holds(conv(x, kernel, {.strides = {2}}), {21, 43}));
  EXPECT_TRUE(holds(conv(x, kernel, {.dilation = {2}}), {31, 42}));
  EXPECT_TRUE(holds(conv(x, kernel, {.input_dilation = {2}}), {1, 20, 2, 30, 3, 40}));
  EXPECT_TRUE(holds(conv(x.reshape({1, 2, 2}), kernel.reshape({1, 1, 2}), {.groups = 2}), {1, 20, 3, 40}));
  EXPECT_TRUE(holds(max_pool(-x, {.window = {3}, .padding = Padding::same}), {-1, -3}));
  EXPECT_TRUE(holds(avg_pool(x, {.window = {2}}), {1.5, 3.5}));
}

// float32 goes to oneDNN, and float64 to plain loops.
TEST(Convolution, AgreesBetweenDTypesInValueAndGradients) {
  const ConvOptions options[] = {{.padding = Padding::same},
                                 {.strides = {2, 3}, .padding = ExplicitPadding{{4, 0}, {1, 2}}, .dilation = {2, 1}},
                                 {.strides = {2, 1}, .groups = 4}};
  for (const ConvOptions& how : options) {
    const auto both = [&](DType dtype) {
      const auto [y, pullback] =
          vjp([&](const Inputs& in) { return conv(in[0], in[1], how); },
              Inputs{sample({9, 14, 15, 8}, dtype, 1), sample({3, 2, 8 / how.groups, 20}, dtype, 2)});
      const Inputs gradients = pullback(sample(y.shape(), dtype, 3));
      return Inputs{y.astype(float32), gradients[0].astype(float32), gradients[1].astype(float32)};
    };
    EXPECT_TRUE(close(both(float32), both(float64), 2e-4));
  }
}

TEST(Activations, HaveTheRightDerivativesAtTheirSeams) {
  EXPECT_TRUE(holds(
      stack({grad(nn::softplus)(0.0), grad(nn::log_sigmoid)(0.0), grad(grad(nn::softplus))(0.0), grad(nn::relu)(0.0)}),
      {0.5, 0.5, 0.25, 0}));
  EXPECT_TRUE(holds(vmap(grad(nn::softplus))(array({-200.f, 200.f})), {0, 1}));
  EXPECT_TRUE(holds(grad([](const Array& x) { return nn::elu(x); })(200.0), {1}));
  EXPECT_TRUE(holds(grad([](const Array& x) { return max(x) + sum(maximum(x, 1)); })(ones({2})), {1, 1}));
  EXPECT_TRUE(holds(grad([](const Array& x) { return prod(x); })(array({2.f, 0.f, 3.f})), {0, 6, 0}));
  EXPECT_TRUE(holds(nn::gelu(array({-1.f, 2.f})), {-0.158808, 1.954598}));
  EXPECT_TRUE(holds(nn::softmax(array({1000.f, 1000.f, -INFINITY})), {0.5, 0.5, 0}));
}

TEST(Reductions, LeaveOutWhatIsMaskedOrNan) {
  const Array x = array({1.0F, 5.0F, NAN, 3.0F});
  const Array mask = array({true, false, false, true});
  EXPECT_TRUE(holds(
      stack({sum(x, {.where = mask, .initial = 10}), prod(x, {.where = mask}), mean(x, {.where = mask}),
             max(x, {.where = mask, .initial = 0}), var(x, {.where = mask}), stddev(x, {.ddof = 1, .where = mask})}),
      {14, 3, 2, 3, 1, std::numbers::sqrt2}));
  EXPECT_TRUE(holds(stack({nansum(x), nanmean(x), nanmax(x), nanmin(x), nanmax(x[2])}), {9, 3, 5, 1, NAN}));
  EXPECT_TRUE(holds(nn::softmax(log(x), -1, mask), {0.25, 0, 0, 0.75}));
  EXPECT_TRUE(holds(nn::standardize(x, {.epsilon = 0, .where = mask}), {-1, 3, NAN, 1}));
  EXPECT_TRUE(holds(average(x, array({3, 1, 1, 1}), {.where = mask}), {1.5}));
  EXPECT_FAILS(max(x, {.where = mask}), "needs `initial`");
  EXPECT_FAILS(mean(x, {.initial = 1}), "take `initial`");
  EXPECT_FAILS(quantile(x, 0.5, {.weights = mask}), "inverted_cdf");
}

TEST(Composites, CountAndMultiplyAsNumPyDoes) {
  EXPECT_TRUE(holds(bincount(array({2, 0, 2})), {1, 0, 2}));
  EXPECT_TRUE(holds(bincount(array({2, 0, 1}), {.weights = array({0.5, 2.0, 4.0}), .length = 2}), {2, 4}));
  EXPECT_TRUE(holds(kron(eye(2), array({1, 2})), {1, 2, 0, 0, 0, 0, 1, 2}));
  EXPECT_TRUE(holds(cross(array({1, 2, 3}), array({4, 5, 6})), {-3, 6, -3}));
  for (const int64_t batch_size : {1, 2, 5, 9})
    EXPECT_TRUE(holds(map([](const Array& x) { return x * x; }, arange(5), {batch_size}), {0, 1, 4, 9, 16}));
}

}  // namespace
}  // namespace ramie::testing
