#include <ramie/ramie.h>

#include "values.h"

namespace {

using namespace ramie;

struct Line {
  Array slope, offset;
  RAMIE_FIELDS(slope, offset);
};

Array cube(const Array& x) { return x * x * x; }

TEST(Transforms, Compose) {
  const Array x = array({1.F, 2.F});
  const auto at_two = [](const Line& line) { return square(2 * line.slope + line.offset); };
  const auto [value, slopes] = jit(value_and_grad(at_two))(Line{1.0, 1.0});
  expect_values(stack({value, slopes.slope, slopes.offset}), {9, 12, 6});
  expect_values(vmap(grad(checkpoint(cube, checkpoint_policies::dots_saveable)), {.in_axes = 0})(x), {3, 12});
  expect_values(jvp(compute_on("host")(cube), x, ones({2})).second, {3, 12});
  expect_values(vjp(cube, x).second(x), {3, 24});
  expect_values(hessian(cube)(2.0), {12});
  expect_values(scan([](const Array& c, const Array& y) { return std::pair{c + y, c}; }, 0.0, x).second, {0, 1});
  expect_values(
      fori_loop(0, 2, [](const Array& i, const Array& c) { return cond(i > 0, cube, cube, c); }, x), {1, 512});
  const auto reversed = custom_vjp(
      cube, [](const Array& y) { return std::pair{cube(y), y}; },
      [](const Array& y, const Array& g) { return -y * g; });
  expect_values(grad(reversed)(3.0), {-3});
  expect_values(jit(pure_callback(cube, placeholder({2}, float32)))(x), {1, 8});
}

TEST(Transforms, AreMeasuredAndRunOnOurMemory) {
  const auto f = jit(cube);
  const Profile profile;
  const MemoryReport report = f.memory(placeholder({2}, float32));
  EXPECT_EQ(report.result_bytes.at("device"), 8);
  EXPECT_EQ(profile.traces(), 1);
  Compiled handle = f.compile(placeholder({2}, float32));
  std::array<float, 2> values = {1, 2};
  handle({values}, {values});
  EXPECT_EQ(values[1], 8);
}

TEST(Transforms, BackwardOpsWriteBuffersOnAQueue) {
  const Buffer slope({2}, float32);
  const auto scope = queue(1);
  backward::square_bw(ones({2}), array({1.F, 2.F}), {.out = {slope}});
  record_event().synchronize();
  expect_values(slope, {2, 4});
}

}  // namespace
