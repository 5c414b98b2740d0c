#include <ramie/linalg.h>
#include <ramie/ravel.h>
#include <ramie/spmd.h>

#include "support/compare.h"

namespace ramie::testing {
namespace {

using namespace linalg;

Array definite(int64_t size) {
  const Array x = sample({size, size}, float64, 0);
  return matmul(x, transpose(x)) / size + eye(size);
}

TEST(Linalg, MatricesOfSeveralPanelsAreFactorisedAndSolvedWhateverTheThreads) {
  const Array a = definite(501);
  const Array b = sample({501, 900}, float64, 1);
  const auto work = [&] { return Inputs{cholesky(a), cho_solve(cholesky(a), b), solve(a, b)}; };
  const Inputs got = work();
  EXPECT_TRUE(close({matmul(got[0], transpose(got[0])), matmul(a, got[1]), matmul(a, got[2])}, Inputs{a, b, b}, 1e-12));
  EXPECT_TRUE(holds(sum(isnan(cholesky(a.at({400, 400}).set(-1)))), {501 * 251}));
  const Setting one("threads", 1);
  EXPECT_TRUE(close(work(), got, 0));
}

TEST(Linalg, AScanOverSmallFactorisationsAndSolvesIsOneKernel) {
  const auto step = [](const Array& x, const Array& b) {
    const Array a = matmul(x, transpose(x)) + eye(4);
    return std::pair{matmul(qr(a).first, solve(a, b)) + cho_solve(cholesky(a), b), slogdet(a).second};
  };
  const auto run = [&](const Array& x, const Array& bs) { return scan(step, x, bs).second; };
  const std::tuple inputs{sample({4, 4}, float64, 0), sample({5, 4, 4}, float64, 1)};
  EXPECT_TRUE(close(std::apply(jit(run), inputs), std::apply(run, inputs), 1e-11));
  // Any other launch makes a constant, before the loop.
  const std::vector<Launch> launches = launches_of(run, std::get<0>(inputs), std::get<1>(inputs));
  EXPECT_THAT(launches.back().ops, ::testing::IsSupersetOf({"scan", "sqrt", "log"}));
  EXPECT_EQ(launches_of(run, std::get<0>(inputs), sample({50, 4, 4}, float64, 1)).size(), launches.size());
}

TEST(Linalg, TheGradientOfASingularDeterminantIsItsCofactors) {
  for (int64_t zero = 0; zero < 5; ++zero) {
    const Array a = sample({5, 5}, float64, 0).at({Slice{}, zero}).set(0);
    const Array expected = vmap([&](const Array& column) { return det(a.at({Slice{}, zero}).set(column)); })(eye(5));
    EXPECT_TRUE(close(grad(det)(a), zeros_like(a).at({Slice{}, zero}).set(expected), 1e-12)) << zero;
  }
}

TEST(Linalg, QrOfHugeAndTinyElementsDoesNotOverflow) {
  for (const double scale : {1e30, 1e-30}) {
    const Array a = sample({4, 3}, float32, 0);
    EXPECT_TRUE(close(jit([](const Array& x) { return qr(x).first; })(a * scale), qr(a).first, 1e-5));
  }
}

TEST(Linalg, ABatchMayLieOnAMesh) {
  const Setting two("cpu_devices", 2);
  const Array a = stack({definite(12), 2 * definite(12)});
  const Array spread = device_put(a, NamedSharding{make_mesh({2}, "i"), P("i")});
  EXPECT_TRUE(close(jit(inv)(spread), inv(a), 1e-12));
}

TEST(Linalg, MistakesAreNamed) {
  EXPECT_FAILS(cholesky(ones({2, 3})), "linalg::cholesky: needs square matrices, not f32[2,3]");
  EXPECT_FAILS(svd(ones({3})), "needs a matrix or a stack of them");
  EXPECT_FAILS(inv(ones({2, 2}, bfloat16)), "needs float32 or float64");
  EXPECT_FAILS(solve(ones({5, 3, 3}), ones({5, 3})), "the right side f32[5,3] does not suit f32[5,3,3]");
  EXPECT_FAILS(grad([](const Array& a) { return sum(qr(a, Factors::complete).first); })(ones({3, 2})),
               "have no derivative");
}

TEST(RavelPytree, GoesThereAndBack) {
  const std::pair tree{array({1, 2}), std::vector{full({1, 2}, 0.5F)}};
  const auto [vector, unravel] = ravel_pytree(tree);
  EXPECT_TRUE(holds(vector, {1, 2, 0.5, 0.5}));
  EXPECT_TRUE(close(tree::leaves(unravel(vector * 2)), {array({2, 4}), ones({1, 2})}, 0));
  EXPECT_FAILS(unravel(ones({3})), "needs a vector of 4");
}

}  // namespace
}  // namespace ramie::testing
