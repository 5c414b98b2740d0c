#include <ramie/ravel.h>
#include <ramie/sparse.h>

#include "support/random_program.h"

namespace ramie::testing {
namespace {

TEST(SparseJacobian, IsTheDenseOneOnRandomPrograms) {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  for (unsigned seed = 0; seed < (given ? std::stoul(given) : 30); ++seed) {
    const RandomProgram f{seed};
    const auto [x, unravel] = ravel_pytree(f.inputs(float64));
    const auto flat = [&, &unravel = unravel](const Array& v) { return ravel_pytree(f(unravel(v))).first; };
    const std::string refusal = message_of([&, &x = x] { jvp(flat, x, x); });
    if (refusal.find("custom_vjp") != std::string::npos) continue;
    EXPECT_TRUE(close(to_dense(sparse_jacobian(f)(f.inputs(float64))), jacfwd(flat)(x), 1e-10)) << seed;
  }
}

TEST(SparseHessian, OfAnArrowTakesMemoryForItsEntriesAlone) {
  const auto energy = [](const Array& x) { return sum(square(x[Slice{1}] - x[0] * x[Slice{0, -1}])); };
  const Array x = sample({12}, float64, 0);
  EXPECT_TRUE(close(to_dense(jit(sparse_hessian(energy))(x)), hessian(energy)(x), 1e-13));
  const auto bytes = [&](int64_t size) {
    return jit(sparse_hessian(energy)).memory(placeholder({size}, float64)).working_bytes.at("device");
  };
  EXPECT_LE(bytes(20000), 11 * bytes(2000));
  EXPECT_EQ(sparse_hessian(energy)(sample({2000}, float64, 0)).data.size(), 5 * 2000 - 6);
}

}  // namespace
}  // namespace ramie::testing
