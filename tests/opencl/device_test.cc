#include "gpu/fixture.h"
#include "opencl/spy.h"
#include "plugins/opencl/programs.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

namespace cl = detail::opencl;

class OpenCl : public OnGpu {
  const char* kind() const override { return "opencl"; }
};

TEST_F(OpenCl, ARematerialisedHostRegionLaunchesNothingOnTheDevice) {
  const auto kernels_of = [&](const auto& f) {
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

TEST_F(OpenCl, OffloadingLowersTheBytesInTheDriversBuffers) {
  const auto new_bytes = [&](const Policy& policy) {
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
    const std::shared_ptr<void> memory(context.allocate(sizeof(int)), [&](void* own) { context.free(own); });
    programs.kernels({{1, 1, 0, "*(GLOBAL int*)b0 = 7;"}})[0]->launch(1, std::array{memory.get()},
                                                                      std::array{int64_t{1}}, 0);
    int result = 0;
    context.copy(&result, memory.get(), sizeof result, 0);
    context.wait(detail::Backend::Awaited::everything, 0);
    EXPECT_EQ(result, 7);
    EXPECT_EQ(spy().builds_from_source - before, builds);
  }
}

/// This one is run by itself, where the loader finds no driver.
TEST(DISABLED_WithoutADriver, RamieWorksAndListsNoDevice) {
  EXPECT_TRUE(devices("opencl").empty());
  record_event(0).synchronize();
  EXPECT_TRUE(holds(jit([](const Array& x) { return x + 1; })(ones({2})), {2, 2}));
}

}  // namespace
}  // namespace ramie::testing
