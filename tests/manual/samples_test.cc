// The manual's samples, as tools/samples.py takes them out. Each test gives one what it leaves out, and checks what it
// claims.
#include <cmath>
#include <complex>
#include <numbers>

#include "bundle_adjustment/scene.h"
#include "core/ops/promotion.h"
#include "samples/geometry_eigen.h"
#include "samples/readme_ramie.h"
#include "support/compare.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

struct Pose {
  Array position, rotation;
};

using Model = nn::MLP;

}  // namespace
}  // namespace ramie::testing

using namespace ramie;
using namespace ramie::testing;
using detail::Scope;

namespace composite {
#include "samples/adding_an_op_a_composite.h"
}
#include "samples/guide_trees.h"
#include "samples/modules_modules.h"
#include "samples/training_optimisers_and_checkpoints.h"

namespace {

using ::testing::internal::CaptureStdout;
using ::testing::internal::GetCapturedStdout;

class Manual : public ::testing::Test {
 protected:
  Manual() { std::filesystem::current_path(scratch_ / "."); }

 private:
  Scratch scratch_;
};

TEST_F(Manual, Readme) {
  CaptureStdout();
#include "samples/readme_ramie.inc"
  EXPECT_THAT(GetCapturedStdout(), ::testing::StartsWith("f32[3] ["));
  EXPECT_TRUE(close(w, array({1.F, -2.F, 0.5F}), 1e-4));
}

TEST_F(Manual, AComposite) { EXPECT_TRUE(holds(composite::soft_sign(-3.0), {-0.75})); }

TEST_F(Manual, Eigen) {
#include "samples/geometry_eigen.inc"
  EXPECT_TRUE(holds(array(slope), {4, -3, -2, 1}));
  EXPECT_TRUE(holds(array(unit), {0.6, 0, 0.8}));
}

TEST_F(Manual, LeastSquares) {
#include "samples/geometry_least_squares.inc"
  EXPECT_TRUE(holds(fit.blocks[0], {2, 0.7}));
}

TEST_F(Manual, ResidualsForCeres) {
  const auto [cameras, points, camera_of, point_of, functors] = ring(5, 30);
#include "samples/geometry_residuals_written_for_ceres.inc"
  EXPECT_LT(solvers::least_squares(bundle).cost.item<double>(), 150);  // The noise costs 1 an observation.
}

TEST_F(Manual, OneCall) {
#include "samples/architecture_one_call.inc"
  EXPECT_TRUE(close(slope, full({1000}, 1 - std::pow(std::tanh(1.0), 2), float32), 1e-6));
}

TEST_F(Manual, Arrays) {
  CaptureStdout();
#include "samples/guide_arrays.inc"
  EXPECT_EQ(GetCapturedStdout(), "f32[] 3\n");
  EXPECT_TRUE(holds(c, {10, 14, 3, 4}));
}

TEST_F(Manual, Trees) {
  const Layer layer{ones({2}), zeros({1}), 3};
  const Layer& grads = layer;
#include "samples/guide_trees.inc"
  EXPECT_TRUE(holds(stepped.weight, {0.9, 0.9}));
  EXPECT_EQ(stepped.stride, 3);
  EXPECT_THAT(tree::paths(Pose{1, 2}), ::testing::ElementsAre("position", "rotation"));
}

TEST_F(Manual, Derivatives) {
#include "samples/guide_derivatives.inc"
  EXPECT_TRUE(holds(grad(safe_norm)(zeros({2})), {0, 0}));
  EXPECT_TRUE(holds(grad([&](const Array& x) { return 5 * clip_gradient(x); })(2.0), {1}));
}

TEST_F(Manual, DonationAndProfile) {
  const auto step = jit([](const Array& state, const Array& x) { return std::pair{state + x, sum(state)}; });
  const Array batch = ones({3});
  Array state = ones({3});
  Array loss;
#include "samples/guide_jit.inc"
  EXPECT_TRUE(holds(state, {2, 2, 2}));
#include "samples/guide_profile.inc"
  EXPECT_GT(std::filesystem::file_size("step.json"), 0);
}

TEST_F(Manual, Meshes) {
#include "samples/meshes_meshes_shard_map_and_pmap.inc"
  EXPECT_TRUE(holds(step(ones({1, 1}), ones({8, 1})), {0.8}));
}

TEST_F(Manual, Modules) {
#include "samples/modules_modules.inc"
  EXPECT_EQ(blocks.up.weight.shape(), (Shape{48, 64, 256}));
  EXPECT_FALSE(same(blocks(ones({2, 64})), blocks(ones({2, 64}))));
}

TEST_F(Manual, Training) {
  nn::Rng rng(0);
  Model model({3, 1}, rng);
  const Array x = ones({4, 3});
  const Array y = full({4, 1}, 9.0);
  Array loss;
#include "samples/training_optimisers_and_checkpoints.inc"
  EXPECT_LT(loss_of(model, x, y).item<float>(), loss.item<float>());
}

TEST_F(Manual, BackwardOps) {
  const Array grad = ones({2});
  const Array a = array({1.F, 2.F});
  const Array b = array({3.F, 4.F});
  const Buffer da({2}, float32);
#include "samples/queues_backward_ops.inc"
  EXPECT_TRUE(holds(da.read(), {3, 4}));
  EXPECT_FALSE(grads[1].has_value());
}

TEST_F(Manual, ComplexNumbersAndFfts) {
#include "samples/numerics_complex_numbers_and_ffts.inc"
  EXPECT_TRUE(close(slope, cos(x), 1e-4));
}

TEST_F(Manual, Solvers) {
#include "samples/numerics_solvers.inc"
  EXPECT_TRUE(holds(sensitivity, {-2 / std::numbers::e}, 1e-5));
}

TEST_F(Manual, LinearAlgebra) {
  const Array covariance = array({2.F, 1.F, 1.F, 2.F}, {2, 2});
  const Array observed = array({4.F, 5.F});
#include "samples/numerics_linear_algebra.inc"
  EXPECT_TRUE(holds(weights, {1, 2}));
}

TEST_F(Manual, YourOwnCode) {
  const struct {
    static std::vector<float> find(const std::vector<int>& ids) { return {ids.begin(), ids.end()}; }
  } database;
  const Op bessel_1(
      {.name = "bessel_1",
       .result_types = [](const auto& x) { return x; },
       .compute = [](auto x, auto y) { y[0].template as<double>()[0] = j1(x[0].template as<double>()[0]); }});
#include "samples/simulation_your_own_code.inc"
  EXPECT_TRUE(holds(jit(lookup)(arange(8))[-1], {7}));
  EXPECT_TRUE(holds(grad([&](const Array& x) { return bessel({x})[0]; })(full({}, 1, float64)), {-j1(1)}));
}

TEST_F(Manual, CallsWithADeadline) {
  const auto policy = [](const Array& state) { return sum(state); };
  const auto read_sensors = [] { return std::array{1.F, 2.F, 3.F, 4.F}; };
#include "samples/simulation_calls_with_a_deadline.inc"
  EXPECT_EQ(std::exchange(force, 0), 10);
#include "samples/simulation_saving_a_handle.inc"
  EXPECT_EQ(force, 10);
}

}  // namespace
