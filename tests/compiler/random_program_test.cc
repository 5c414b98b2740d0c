#include "support/random_program.h"

#include <cstdlib>

namespace ramie::testing {
namespace {

using Function = std::function<Inputs(const Inputs&)>;

/// RAMIE_TEST_PROGRAMS asks for a longer run.
unsigned program_count() {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  return given ? std::stoul(given) : 120;
}

Array total(const Inputs& arrays) {
  Array all = 0;
  for (const Array& x : arrays) all += mean(sin(x));
  return all;
}

Inputs scaled(const Inputs& x, double factor) {
  return tree::map([&](const Array& leaf) { return factor * leaf; }, x);
}

/// The function under the transform that `choice` picks.
Function transformed(const Function& f, unsigned choice) {
  switch (choice % 5) {
    case 0: return grad([f](const Inputs& x) { return total(f(x)); });
    case 1: return [f](const Inputs& x) { return jvp(f, x, scaled(x, 0.5)).second; };
    case 2:
      return [f](const Inputs& x) {
        return vmap(f)(tree::map([](const Array& leaf) { return stack({leaf, -leaf}); }, x));
      };
    case 3: return jit(f);
    default: return f;
  }
}

class RandomPrograms : public ::testing::TestWithParam<unsigned> {
 protected:
  const unsigned seed = GetParam();
  const RandomProgram program{seed};
};

TEST_P(RandomPrograms, CompiledEqualsEagerUnderAStackOfTransforms) {
  const Function f = transformed(transformed(program, seed), seed / 5);
  const Inputs x = program.inputs(float64);
  const Inputs expected = f(x);
  const auto compiled = jit(f);
  EXPECT_TRUE(close(compiled(x), expected, 1e-9));
  EXPECT_TRUE(close(compiled(scaled(x, 1)), expected, 1e-9)) << "\nwith the arguments donated";

  const Setting guarded("guard_pages", true);
  EXPECT_TRUE(close(compiled(scaled(x, 1)), expected, 1e-9)) << "\nbetween guard pages";
}

TEST_P(RandomPrograms, CompiledEqualsEagerInFloat32) {
  const Setting guarded("guard_pages", true);
  const RandomProgram flat{seed, 1};
  const Inputs x = flat.inputs(float32);
  EXPECT_TRUE(close(jit(flat)(x), flat(x), 1e-4));
}

TEST_P(RandomPrograms, GradientMatchesFiniteDifferences) {
  const auto f = [&](const Inputs& x) { return total(program(x)); };
  const Inputs x = program.inputs(float64);
  const Inputs gradient = grad(f)(x);
  Array slope = 0;
  for (size_t i = 0; i < x.size(); ++i) slope += sum(gradient[i] * x[i]);
  EXPECT_TRUE(close(slope, (f(scaled(x, 1 + 1e-7)) - f(scaled(x, 1 - 1e-7))) / 2e-7, 1e-6));
}

TEST_P(RandomPrograms, BatchingMatchesALoop) {
  const Inputs x = program.inputs(float64);
  const Inputs expected = tree::map([](auto a, auto b) { return stack({a, b}); }, program(x), program(scaled(x, -1)));
  EXPECT_TRUE(close(transformed(program, 2)(x), expected, 1e-9));
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomPrograms, ::testing::Range(0U, program_count()));

}  // namespace
}  // namespace ramie::testing
