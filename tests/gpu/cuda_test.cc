#include <dlfcn.h>
#include <ramie/embedding.h>

#include "cuda_double/controls.h"
#include "gpu/fixture.h"

namespace ramie::testing {
namespace {

class Cuda : public OnGpu {
  const char* kind() const override { return "cuda"; }
};

/// What only the test double can show.
class CudaDouble : public Cuda {
 protected:
  void SetUp() override {
    Cuda::SetUp();
    if (IsSkipped()) return;
    driver = static_cast<cuda_double::Controls*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuda_double_controls"));
    if (!driver) GTEST_SKIP() << "this is a real GPU";
  }

  /// How much a count grows while `f` runs to its end.
  static int64_t growth(const cuda_double::Controls::Number& count, const auto& f) {
    const int64_t before = count;
    block_until_ready(f());
    return count - before;
  }

  cuda_double::Controls* driver = nullptr;
};

TEST_F(Cuda, IsAlsoCalledGpu) { EXPECT_EQ(devices("gpu"), devices("cuda")); }

TEST_F(Cuda, LibraryProductsAreRightInEveryLayoutAndAtAnyAlignment) {
  const auto f = [](const Inputs& x) {
    const Array &a = x[0], &b = x[1];
    const auto step = [&](const Array& total, const Array& own) {
      return std::pair{total + matmul(own, transpose(b[0])), Array(0)};
    };
    return Inputs{matmul(a, swapaxes(b, 1, 2)), matmul(swapaxes(a, 1, 2), b), matmul(a[1], transpose(b[2])),
                  scan(step, zeros({259, 259}, a.dtype()), a).first};
  };
  for (const DType dtype : {bfloat16, float16, float32}) {
    const Setting fast("allow_tf32", dtype == float32);
    const Inputs x = {sample({3, 259, 257}, dtype, 0, 0, 0.1), sample({3, 259, 257}, dtype, 1, 0, 0.1)};
    EXPECT_TRUE(agrees(f, x, dtype == bfloat16 ? 1e-2 : 2e-3)) << dtype;
  }
}

TEST_F(Cuda, ALargeProductKeepsAllTheDigitsOfFloat32ByDefault) {
  const Inputs x = {sample({1024, 1024}, float32, 0, -0.1, 0.1), sample({1024, 1024}, float32, 1, -0.1, 0.1)};
  EXPECT_TRUE(agrees([](const Inputs& in) { return Inputs{matmul(in[0], in[1])}; }, x, 2e-6));
}

TEST_F(Cuda, AGraphFollowsItsArgumentsWhereverTheyAre) {
  const auto f = [](const Array& w, const Array& x) { return sum(matmul(sin(x), w), {0}) + max(x); };
  const auto compiled = jit(f);
  Inputs results, expected;
  for (unsigned i = 0; i < 6; ++i) {
    const Array w = sample({256, 256}, bfloat16, i / 2, 0, 0.1), x = sample({300, 256}, bfloat16, i, 0, 0.1);
    results.push_back(compiled(put(w), put(x)));
    expected.push_back(f(w, x));
  }
  EXPECT_TRUE(close(results, expected, 1e-2));
}

TEST_F(Cuda, MemoryThatRunsOutIsAnErrorAndTheProcessGoesOn) {
  const Array x = put(ones({1 << 10}));
  const auto huge = jit([](const Array& own) { return own[newaxis] + zeros({1 << 28, 1}); });
  EXPECT_THROW(block_until_ready(huge(x)), OutOfMemoryError);
  EXPECT_TRUE(holds(sum(x), {1 << 10}));
}

TEST_F(CudaDouble, MemoryThatIsAllTakenIsAnErrorToo) {
  const auto large = jit([](const Array& x) { return x + arange(3 << 20); });
  const Array x = put(ones({}, int32));
  driver->is_full = true;
  EXPECT_THROW(block_until_ready(large(x)), OutOfMemoryError);
  driver->is_full = false;
  EXPECT_TRUE(holds(large(x)[-1], {3 << 20}));
}

TEST_F(CudaDouble, AMissingEventIsCaught) {
  const auto twice = jit([](const Array& x) { return 2 * x; });
  const Array x = put(ones({100}));
  for (const bool is_missing : {false, true}) {
    block_until_ready(twice(x));
    driver->is_paused = true;
    driver->ignores_events = is_missing;
    const Array first = twice(x);
    const auto scope = queue(1);
    const Array second = twice(first);
    driver->ignores_events = driver->is_paused = false;
    const std::string outcome = message_of([&] { block_until_ready(second), block_until_ready(first); });
    EXPECT_THAT(outcome, HasSubstr(is_missing ? "no event between them" : "nothing was thrown"));
  }
}

TEST_F(CudaDouble, AMissingBarrierIsCaught) {
  const Array x = put(ones({2000}));
  driver->ignores_barriers = true;
  EXPECT_FAILS(block_until_ready(sum(x)), "a race in shared memory");
  driver->ignores_barriers = false;
  EXPECT_TRUE(holds(sum(x), {2000}));
}

TEST_F(CudaDouble, HalvesGoToTheLibraryAsOneCallForABatch) {
  const Array x = put(ones({8, 128, 128}, bfloat16));
  EXPECT_EQ(
      growth(driver->products, [&] { return jit([](const Array& a) { return matmul(a, swapaxes(a, 1, 2)); })(x); }), 1);
}

TEST_F(CudaDouble, ASumOverDevicesIsOneCallOfNccl) {
  const auto total = jit(shard_map([](const Array& x) { return psum(x, "d"); }, {mesh(), P("d"), P()}));
  EXPECT_EQ(growth(driver->collectives, [&] { return total(ones({8})); }), 1);
}

TEST_F(CudaDouble, ThePlannerKeepsToTheMemoryOfEachGpu) {
  const auto tables = [&](int64_t rows) {
    return embedding::EmbeddingBagCollection({{"t", rows, 128}}, 0, {.mesh = mesh(), .initialize = false});
  };
  EXPECT_FAILS(tables(20'000'000), "no plan fits");
  driver->is_full = true;  // Only the size that is asked for matters.
  EXPECT_FAILS(tables(10'000'000), "cannot allocate 2560000000 bytes");
  driver->is_full = false;
}

TEST_F(CudaDouble, HostMemoryIsPinned) {
  const Array x = put(ones({3 << 20}));
  const int64_t before = driver->pinned_bytes;
  const Array offloaded = device_put(x, "host");
  EXPECT_GE(driver->pinned_bytes - before, 12 << 20);
}

TEST_F(CudaDouble, KernelsMoveTheLeastBytesAndTheirAccessesCoalesce) {
  const Array x = put(sample({512, 256}, float32, 0));
  const int64_t bytes = 4 * x.size();
  const auto softmax = [](const Array& a) {
    const Array e = exp(a);
    return e / sum(e, {.axis = 1, .keepdims = true});
  };
  const std::vector<std::pair<std::function<Array(const Array&)>, int64_t>> cases = {
      {[](const Array& a) { return sin(a) * 2 + a; }, 2 * bytes},
      {[](const Array& a) { return sum(a, {1}); }, bytes},
      {[](const Array& a) { return sum(a, {0}); }, bytes},
      {softmax, 2 * bytes}};
  for (const auto& [f, least] : cases) {
    const int64_t accessed = driver->bytes_accessed;
    EXPECT_LE(growth(driver->sector_bytes, [&] { return jit(f)(x); }), least + least / 8);
    EXPECT_GE(driver->bytes_accessed - accessed, least);
  }
}

}  // namespace
}  // namespace ramie::testing
