#include <malloc.h>
#include <ramie/ramie.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "core/base/thread_pool.h"
#include "support/compare.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

/// Without what the allocator merely keeps.
double resident_megabytes() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / 1e6;
}

/// By how much the process grows over the second half of the calls. The first half fills the caches.
double megabytes_gained(int calls, const std::function<void(int)>& call) {
  for (int i = 0; i < calls / 2; ++i) call(i);
  const double before = resident_megabytes();
  for (int i = calls / 2; i < calls; ++i) call(i);
  const double after = resident_megabytes();
  std::cout << before << " MB, and then " << after << "\n";
  return after - before;
}

TEST(Stress, EightThreadsShareJittedFunctionsAndModules) {
  nn::Rng rng(0);
  const nn::Scan<nn::Remat<nn::Linear>> tower(3, [&] { return nn::Linear(64, 64, rng); });
  const auto loss = [](const auto& model, const Array& x) { return mean(square(model(x))); };
  const auto gradient = jit(ramie::grad<1>(loss));
  Inputs batches;
  Inputs expected;
  for (const int64_t rows : {1, 7, 64, 500, 2000}) {
    const Array& x = batches.emplace_back(sample({rows, 64}, float32, 1));
    const auto layer = [&](const Array& own, int i) { return matmul(own, tower.weight[i]); };
    expected.push_back(
        ramie::grad([&](const Array& own) { return mean(square(layer(layer(layer(own, 0), 1), 2))); })(x));
  }
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&, thread] {
      const auto scope = queue(thread % 2);
      for (int round = 0; round < 200; ++round) {
        const size_t i = (thread + round) % batches.size();
        const Array got = round % 10 == 9 ? ramie::grad<1>(loss)(tower, batches[i]) : gradient(tower, batches[i]);
        ASSERT_TRUE(close(got, expected[i], 1e-6));
      }
    });
  }
}

TEST(Stress, AMillionStepsLeaveMemoryFlat) {
  nn::Rng rng(0);
  nn::MLP model({4, 8, 1}, rng);
  const auto optimizer = optim::adam(1e-3);
  optim::State state = optimizer.init(model);
  const auto step = jit([&](const nn::MLP& now, const optim::State& before, const Array& x) {
    const auto error = [&](const nn::MLP& own) { return mean(square(own(x) - 1)); };
    const auto [loss, grads] = ramie::value_and_grad(error)(now);
    const auto [updates, after] = optimizer.update(grads, before);
    return std::tuple{optim::apply_updates(now, updates), after, loss};
  });
  const Array x = sample({8, 4}, float32, 1);
  Array loss;
  const auto train = [&](int i) { std::tie(model, state, loss) = step(std::move(model), std::move(state), x + i % 2); };
  EXPECT_LT(megabytes_gained(1'000'000, train), 1);
  EXPECT_LT(loss.item<float>(), 1e-3);
}

TEST(Stress, TenThousandDistinctCompilesLeaveMemoryFlat) {
  const auto total = jit([](const Array& x) { return sum(x * 2); });
  const auto compile = [&](int i) { ASSERT_EQ(total(ones({i + 1})).item<int>(), 2 * (i + 1)); };
  EXPECT_LT(megabytes_gained(10'000, compile), 5);
}

TEST(Stress, AGraphOf100000OpsOverflowsNoStack) {
  const auto chain = [](const Array& start) {
    Array x = start;
    for (int i = 0; i < 50'000; ++i) x = sin(x) * 1.0001;
    return sum(x);
  };
  const Array x = sample({3}, float64, 1, 0.01, 0.02);
  const auto [value, slope] = ramie::value_and_grad(chain)(x);
  EXPECT_TRUE(close(chain(x), value, 1e-12));
  EXPECT_TRUE(close(sum(ramie::vmap(chain)(x)), value, 1e-12));
  EXPECT_TRUE(close(jit(ramie::grad(chain))(x), slope, 1e-9));
}

TEST(Stress, AFullCacheFolderIsSurvivedAndLeftClean) {
  const Scratch scratch;
  const Setting setting("cache_dir", (scratch / "kernels").string());
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{100, before.rlim_max};  // A write past it fails, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const Array result = jit([](const Array& x) { return x * 78.5; })(2);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(holds(result, {157}));
  EXPECT_TRUE(std::filesystem::is_empty(scratch / "kernels"));
}

TEST(Stress, AFailedAllocationIsSurvived) {
  const auto least = jit([](const Array& x, int64_t size) { return sort(arange(size) + x)[0]; });
  const Array x = full({}, 3);
  EXPECT_THROW(least(x, int64_t{1} << 40).item<int>(), OutOfMemoryError);
  EXPECT_TRUE(holds(least(x, 10), {3}));
}

TEST(Stress, WorkIsDoneWhereNoThreadCanStart) {
  const Setting threads("threads", 1000);
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{static_cast<rlim_t>(pages * getpagesize() + 1e8), before.rlim_max};  // Room for a few stacks.
  std::atomic<int64_t> total = 0;
  setrlimit(RLIMIT_AS, &tight);
  for (int round = 0; round < 2; ++round) detail::parallel_tasks(1000, [&](int64_t i) { total += i; });
  setrlimit(RLIMIT_AS, &before);
  EXPECT_EQ(total, 999'000);
}

}  // namespace
}  // namespace ramie::testing
