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
    const auto flat = [&](const Array& v) { return ravel_pytree(f(unravel(v))).first; };
    const std::string refusal = message_of([&] { jvp(flat, x, x); });
    if (refusal.find("custom_vjp") != std::string::npos) continue;
    EXPECT_TRUE(close(to_dense(sparse_jacobian(f)(f.inputs(float64))), jacfwd(flat)(x), 1e-10)) << seed;
  }
}

TEST(SparseHessian, OfAnArrowTakesMemoryForItsEntriesAlone) {
  const auto energy = [](const Array& x) { return sum(square(x[Slice{1}] - x[0] * x[Slice{0, -1}])); };
  const Array x = sample({12}, float64, 0);
  EXPECT_TRUE(close(to_dense(jit(sparse_hessian(energy))(x)), hessian(energy)(x), 1e-13));
  for (const int64_t size : {2000, 20000}) {
    const auto compiled = jit(sparse_hessian(energy));
    const Array large = sample({size}, float64, 0);
    EXPECT_EQ(compiled(large).data.size(), 5 * size - 6);
    EXPECT_LE(compiled.memory(large).working_bytes.at("device"), 4 * sizeof(double) * 5 * size);
  }
}

}  // namespace
}  // namespace ramie::testing
