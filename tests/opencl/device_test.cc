#include <ramie/embedding.h>
#include <ramie/nn.h>
#include <ramie/optim.h>
#include <ramie/spmd.h>
#include <sys/wait.h>

#include "backends/opencl/dialect.h"
#include "backends/opencl/programs.h"
#include "opencl/fixture.h"
#include "opencl/spy.h"
#include "support/places.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

namespace cl = detail::opencl;

TEST_F(OpenCl, ARematerialisedHostRegionLaunchesNothingOnTheDevice) {
  const auto kernels_of = [](const auto& f) {
    const Array x = sample({64}, float32, 0);
    const auto pullback =
        jit([&](const Array& at, const Array& cotangent) { return vjp(checkpoint(f), at).second(cotangent); });
    const Array there = put(x);
    const int before = spy().kernels;
    EXPECT_TRUE(close(pullback(there, there), x * cos(sin(x)) * cos(x), 1e-5));
    return spy().kernels - before;
  };
  const auto twice = [](const Array& x) { return sin(sin(x)); };
  EXPECT_GT(kernels_of(twice), 0);
  EXPECT_EQ(kernels_of(compute_on("host")(twice)), 0);
}

TEST_F(OpenCl, IndependentWorkIsStartedBeforeAHostRegion) {
  const auto both = jit([](const Array& x) {
    const Array slow = compute_on("host")([](const Array& own) { return sinh(own); })(x);
    return slow * sum(cos(x));
  });
  const Array x = put(zeros({100}));
  const Profile profile;
  both(x);
  EXPECT_THAT(places_of(profile, {"sinh", "cos", "multiply"}), ::testing::ElementsAre("device", "host", "device"));
}

TEST_F(OpenCl, OffloadingLowersTheBytesInTheDriversBuffers) {
  const auto new_bytes = [](const Policy& policy) {
    const auto layer = checkpoint([](const Array& x) { return sin(checkpoint_name(sin(x), "kept")); }, policy);
    const auto loss = [&](const Array& x) {
      return sum(
          scan([&](const Array& now, const Array& /*i*/) { return std::pair{layer(now), Array(0)}; }, x, arange(32))
              .first);
    };
    const Array x = put(ones({1 << 18}));
    const size_t before = spy().most_bytes_held = spy().bytes_held.load();
    block_until_ready(jit(grad(loss))(x));
    return spy().most_bytes_held - before;
  };
  const size_t offloaded = new_bytes(checkpoint_policies::save_and_offload_only_these_names({}, {"kept"}));
  EXPECT_GT(new_bytes(checkpoint_policies::save_only_these_names({"kept"})), offloaded + (24 << 20));
}

TEST_F(OpenCl, AFailedAllocationOrBuildIsAnExceptionAndTheQueuesGoOn) {
  const Scratch cache;
  const Setting fresh("cache_dir", (cache / "kernels").string());
  const Array x = put(arange(5.0));
  const auto largest =
      static_cast<int64_t>(cl::device_info<cl_ulong>(cl::usable_devices()[0], CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  for (const int id : {0, 1}) {
    const auto scope = queue(id);
    const auto unheard_of = jit([=](const Array& own) { return own + 31337 + id; });
    EXPECT_THROW(Buffer({largest + 1}, uint8, device()), OutOfMemoryError);
    spy().spoils_sources = true;
    EXPECT_FAILS(unheard_of(x), "the OpenCL driver cannot build a kernel; compute_on(\"host\")");
    spy().spoils_sources = false;
    spy().fails_launches = true;
    EXPECT_THROW(block_until_ready(unheard_of(x)), OutOfMemoryError);
    spy().fails_launches = false;
    EXPECT_TRUE(same(unheard_of(x)[4], astype(31341 + id, float32)));
  }
}

TEST_F(OpenCl, AnotherProcessWouldBuildNothingFromSource) {
  const Scratch cache;
  const Setting fresh("cache_dir", (cache / "kernels").string());
  for (const int builds : {1, 0}) {
    cl::Context context(cl::usable_devices()[0]);
    cl::Programs programs(context);
    const int before = spy().builds_from_source;
    const std::shared_ptr<void> memory = context.scratch(64 * sizeof(int));
    programs.kernel(cl::kernel_text(1, {}, programs.dialect().store(int32, "b0", "ITEM", "7")))
        ->launch(1, std::array{memory.get()}, {}, 0);
    int result = 0;
    context.copy(&result, memory.get(), sizeof result, 0);
    context.wait(detail::Backend::Awaited::everything, 0);
    EXPECT_EQ(result, 7);
    EXPECT_EQ(spy().builds_from_source - before, builds);
  }
}

TEST_F(OpenCl, WhatItCannotDoIsNamed) {
  const Array x = put(ones({4}));
  EXPECT_FAILS((cl::Dialect{64, false}.type(float64)), R"(has no float64; use float32, or compute_on("host"))");
  EXPECT_FAILS(x + device_put(x, devices()[0]), "is on opencl:0 and f32[4] on cpu:0");
  EXPECT_FAILS(Mesh({1}, "i", {device()}), "a mesh is made of CPU devices");
  EXPECT_FAILS(pmap([](const Array& own) { return own; })(x[newaxis]), "this call runs on a mesh");
  const pid_t child = fork();
  if (child == 0) _exit(message_of([&] { x.to_vector<float>(); }).find("a forked process") == std::string::npos);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(OpenCl, ADlrmTrainsWithItsTablesOnTheHost) {
  using namespace embedding;
  const KeyedJagged ids({"a", "b"}, array({0, 1, 2, 3, 4, 1, 1, 2}), {.lengths = array({2, 0, 1, 1, 1, 3})});
  const auto step = jit([&](DLRM model, const Array& numbers) {
    const auto [loss, grads] =
        value_and_grad([&](const DLRM& own) { return mean(square(own(numbers, ids) - 1)); })(model);
    model.dense = tree::map([](const Array& w, const Array& g) { return w - 0.1 * g; }, model.dense, grads.dense);
    model.tables = model.tables.apply_gradients(grads.tables);
    return std::pair{model, loss};
  });
  const auto train = [&](Device where) {
    nn::Rng rng(0);
    const Table table{"t", 5, 4, {"a", "b"}, Pooling::mean, Adagrad(0.1)};
    DLRM model = device_put(DLRM(EmbeddingBagCollection({table}, 0), 2, rng, {.bottom = {}, .top = {}}), where);
    Inputs results(5);
    for (Array& loss : results) std::tie(model, loss) = step(std::move(model), sample({3, 2}, float32, 0));
    EXPECT_EQ(results[4].device(), where);
    results.push_back(model.tables.weights("t"));
    return results;
  };
  const Inputs expected = train(devices()[0]);
  const Profile profile;
  EXPECT_TRUE(close(train(device()), expected, 1e-4));
  EXPECT_THAT(places_of(profile, {"table_lookup", "table_gradient", "table_update"}), all_on("host"));
  EXPECT_THAT(places_of(profile, {"matmul"}), all_on("device"));
}

/// This one is run by itself, where the loader finds no driver.
TEST(DISABLED_WithoutADriver, RamieWorksAndListsNoDevice) {
  EXPECT_TRUE(devices("opencl").empty());
  record_event(0).synchronize();
  EXPECT_TRUE(holds(jit([](const Array& x) { return x + 1; })(ones({2})), {2, 2}));
}

TEST_F(OpenCl, ALargeBatchedProductOfSlicesKeepsItsOffsets) {
  const auto f = [](const Array& a, const Array& b) { return matmul(a[Slice{1}], b[Slice{1}]); };
  const Array a = sample({3, 1024, 1024}, float32, 1);
  const Array b = sample({3, 1024, 1024}, float32, 2);
  EXPECT_TRUE(close(jit(f)(put(a), put(b)), f(a, b), 1e-3));
}

}  // namespace
}  // namespace ramie::testing
