#include <ramie/ramie.h>

#include <sstream>

#include "values.h"

namespace {

using namespace ramie;

TEST(Arrays, AreMadeIndexedAndReduced) {
  static_assert(RAMIE_VERSION >= 100);
  const Array x = array({1.F, 2.F, 3.F, 4.F}, {2, 2});
  EXPECT_EQ((std::ostringstream() << x.dtype() << x.shape()).str(), "float32[2,2]");
  expect_values(x.at({0, Slice{}}).add(linspace(0, 1, 2)), {1, 3, 3, 4});
  expect_values(sum(transpose(x), {.axis = 0, .keepdims = true}), {3, 7});
  expect_values(where(x > 2, nn::relu(-x), sqrt(x * x)), {1, 2, 0, 0});
  expect_values(einsum("ij,jk->ik", {x, eye(2)}), {1, 2, 3, 4});
  expect_values(sort(ravel(x), {.descending = true}), {4, 3, 2, 1});
  expect_values(vector_norm(x, {.axis = 1, .order = 1}), {3, 7});
  expect_values(conv(x.reshape({1, 4, 1}), ones({2, 1, 1}), {.strides = {2}}), {3, 7});
  EXPECT_THROW(x.shape(2), IndexError);
  EXPECT_THROW(block_until_ready(matmul(x, ones({3}))), Error);
  EXPECT_THROW(debug::check(x > 1, "{} is small", {x}), Error);
  EXPECT_FALSE(std::get<bool>(config::read("enable_x64")));
}

TEST(Arrays, AreSolvedSampledAndFlattened) {
  const Array a = array({4.F, 2.F, 2.F, 5.F}, {2, 2});
  expect_values(linalg::cholesky(a), {2, 0, 1, 2});
  expect_values(linalg::solve(a, array({6.F, 7.F})), {1, 1});
  EXPECT_EQ(linalg::svd(ones({3, 2})).u.shape(), (Shape{3, 3}));
  expect_values(random::uniform(random::key(0), {}, {.minval = 1, .maxval = 2}), {1.947667});
  expect_values(stats::normal_logpdf(3, {.loc = 1, .scale = 2}), {-2.112086});
  const auto [flat, restore] = ravel_pytree(NamedArrays{{"a", a}, {"b", ones({})}});
  expect_values(restore(2 * flat).at("b"), {2});
  EXPECT_THAT(tree::paths(restore(flat)), ::testing::ElementsAre("a", "b"));
}

}  // namespace
