// The Jacobians of a short batch, which the compiler writes without their zeros.
#include <random>

#include "support/compare.h"

namespace ramie::testing {
namespace {

/// Mixes the vectors of three in a state, as dynamics do. A few of its operations cannot be done by elements.
struct RandomDynamics {
  unsigned seed;

  Array operator()(const Array& state, const Array& shared) const {
    std::mt19937 random(seed);
    std::vector<Array> all = {shared[0]};
    for (int64_t i = 0; i < state.size(); i += 3) all.push_back(state[Slice{i, i + 3}]);
    const auto pick = [&] { return all[random() % all.size()]; };
    for (int step = 0; step < 14; ++step) {
      const Array a = pick(), b = pick();
      all.push_back(mixed(a, b, shared, random() % (seed % 4 == 0 ? 13 : 11)));
    }
    return concatenate({all.rbegin()[0], all.rbegin()[1], all.rbegin()[2], pick(), state[Slice{1, 3}]});
  }

  static Array mixed(const Array& a, const Array& b, const Array& shared, unsigned kind) {
    switch (kind) {
      case 0: return cross(a, b);
      case 1: return a - 0.5 * flip(b, 0);
      case 2: return a * sum(b);
      case 3: return a / (1 + b * b);
      case 4: return where(a > 0.1, b, -a);
      case 5: return pad(a[Slice{1}], {{1, 0}}) + b;
      case 6: return matmul(shared, a);
      case 7: return stack({a[2] * b[0], sin(a[0]), b[1]});
      case 8: return a + max(b);
      case 9: return sum(transpose(outer(a, b)), {.axis = 1});
      case 10: return a * stop_gradient(sort(b));
      case 11: return cumsum(a);
      default: return a[argsort(b)];
    }
  }
};

bool is_unrolled(const std::string& kernels) { return kernels.find("  scan of ") != std::string::npos; }

TEST(UnrolledJacobians, AreTheEagerOnes) {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  const unsigned count = given ? std::stoul(given) : 24;
  unsigned unrolled = 0;
  for (unsigned seed = 0; seed < count; ++seed) {
    const RandomDynamics step{seed};
    const DType dtype = seed % 5 == 0 ? float32 : float64;
    const Array states = sample({std::array{64, 51, 15, 130, 38}[seed / 2 % 5], 15}, dtype, seed, -1, 1);
    const Array shared = sample({3, 3}, dtype, seed + 1, -1, 1);
    const auto f = [&](const Array& x, const Array& w) {
      const auto one = [&](const Array& row) { return step(row, w); };
      const Array slopes = seed % 3 == 0 ? vmap(jacrev(one))(x) : vmap(jacfwd(one))(x);
      return seed % 2 == 0 ? Inputs{slopes} : Inputs{sum(slopes, {.axis = 0}), slopes[{Slice{}, 1}] * x, vmap(one)(x)};
    };
    const auto compiled = jit(f);
    unrolled += is_unrolled(compiled.compiled_text(states, shared));
    EXPECT_TRUE(close(compiled(states, shared), f(states, shared), dtype == float32 ? 1e-4 : 1e-12)) << seed;
  }
  EXPECT_GE(unrolled, count / 3);
}

Array iterated(Array x) {
  for (int i = 0; i < 4; ++i) x = x * (1 - x);
  return x;
}

TEST(UnrolledJacobians, LoseTheNaNsOfTheirBasisButNoOthers) {
  const Array x = sample({64, 16}, float64, 1).at({0, 0}).set(NAN);
  const auto slopes = jit(vmap(jacfwd(iterated)));
  ASSERT_TRUE(is_unrolled(slopes.compiled_text(x)));
  EXPECT_TRUE(same(isnan(slopes(x)), zeros({64, 16, 16}, bool_).at({0, 0, 0}).set(true)));

  const auto masked = jit(vmap(jacfwd([](const Array& row) { return 0 * iterated(row); })));
  EXPECT_TRUE(isnan(masked(x)[{0, 0, 0}]));
  EXPECT_TRUE(all(isnan(jit(vmap([](const Array& row) { return eye(16) * row; }))(x)[{0, Slice{}, 0}])));
}

TEST(UnrolledJacobians, CompareTheVerySumsThatTheRestOfTheProgramHas) {
  const auto of_least = [](const Array& x) {
    const Array sizes = sum(x * x, {.axis = 1});
    return vmap(jacfwd(iterated))(x) * reshape(sizes == min(sizes), {64, 1, 1});
  };
  const auto compiled = jit(of_least);
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Array x = sample({64, 16}, float32, seed, 0, 1);
    ASSERT_TRUE(is_unrolled(compiled.compiled_text(x)));
    EXPECT_TRUE(close(compiled(x), of_least(x), 1e-5)) << seed;
  }
}

TEST(UnrolledJacobians, AreNotMadeWhereTheyWouldBeMostlyStores) {
  EXPECT_FALSE(is_unrolled(jit(vmap(jacfwd(iterated))).compiled_text(zeros({64, 60}))));
}

}  // namespace
}  // namespace ramie::testing
