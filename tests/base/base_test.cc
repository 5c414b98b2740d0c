#include <atomic>
#include <cmath>
#include <fstream>
#include <thread>

#include "core/base/cache.h"
#include "core/base/cgroup.h"
#include "core/base/dtype.h"
#include "core/base/thread_pool.h"
#include "support/compare.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

using namespace detail;

TEST(SmallVector, KeepsItsElementsAcrossTheInlineLimit) {
  SmallVector<std::string, 2> words = {"a"};
  for (int i = 0; i < 4; ++i) words.push_back(words.front());  // The argument lives in what is being moved.
  words.insert(words.begin() + 1, "b");
  words.erase(words.begin());
  const auto moved = std::move(words);
  EXPECT_THAT(moved, ::testing::ElementsAre("b", "a", "a", "a", "a"));
}

TEST(Cache, ForgetsTheLeastRecentlyUsed) {
  Cache<int, int> cache(2);
  cache.insert(1, 10);
  cache.insert(2, 20);
  cache.find(1);
  cache.insert(3, 30);
  EXPECT_EQ(cache.find(1), 10);
  EXPECT_EQ(cache.find(2), std::nullopt);
}

TEST(Cache, KeepsNothingWhenMakingFails) {
  Cache<int, int> cache(2);
  EXPECT_THROW(cache.get(1, []() -> int { throw Error("no"); }), Error);
  EXPECT_EQ(cache.get(1, [] { return 5; }), 5);
}

TEST(HalfTypes, EveryValueSurvivesARoundTripAndTiesGoToEven) {
  for (unsigned bits = 0; bits < 0x7bff; ++bits) {
    const auto value = std::bit_cast<Float16>(static_cast<std::uint16_t>(bits));
    const auto next = std::bit_cast<Float16>(static_cast<std::uint16_t>(bits + 1));
    ASSERT_EQ(Float16(-value).bits, bits | 0x8000);
    ASSERT_EQ(Float16((value + next) / 2).bits, bits + bits % 2);
  }
  EXPECT_EQ(Float16(65519.f), 65504.f);
  EXPECT_EQ(Float16(65520.f), INFINITY);
  EXPECT_EQ(BFloat16(1.00390625f), 1.f);
  EXPECT_EQ(BFloat16(1.01171875f), 1.015625f);
  EXPECT_TRUE(std::isnan(BFloat16(std::bit_cast<float>(0x7f800001))));
}

TEST(Promotion, FollowsTheLattice) {
  EXPECT_EQ(promote_types(bool_, uint8), uint8);
  EXPECT_EQ(promote_types(int8, uint8), int16);
  EXPECT_EQ(promote_types(uint32, int16), int64);
  EXPECT_EQ(promote_types(uint64, int8), float64);
  EXPECT_EQ(promote_types(int64, float16), float16);
  EXPECT_EQ(promote_types(float16, bfloat16), float32);
  EXPECT_EQ(promote_types(float64, bfloat16), float64);
}

TEST(ThreadPool, RunsEachTaskOnceAlsoWhenNestedOrShared) {
  const Setting threads("threads", 3);
  std::vector<std::atomic<int>> runs(100);
  const auto all = [&] {
    for (int round = 0; round < 200; ++round) {
      parallel_tasks(10,
                     [&](int64_t outer) { parallel_tasks(10, [&](int64_t inner) { ++runs[10 * outer + inner]; }); });
    }
  };
  std::thread other(all);
  all();
  other.join();
  for (const auto& count : runs) EXPECT_EQ(count, 400);
}

TEST(ThreadPool, RethrowsAFailureAndGoesOn) {
  const auto failing = [](int64_t i) {
    if (i == 7) throw Error("seven");
  };
  EXPECT_FAILS(parallel_tasks(8, failing), "seven");
  std::atomic<int64_t> total = 0;
  parallel_tasks(8, [&](int64_t i) { total += i; });
  EXPECT_EQ(total, 28);
}

TEST(Config, RefusesUnknownNamesAndWrongValues) {
  EXPECT_FAILS(config::update("enable_x65", true), "there is no setting \"enable_x65\"; the settings are");
  EXPECT_FAILS(config::update("threads", 0), "threads must be a number from 1");
  EXPECT_FAILS(config::update("enable_x64", "yes"), "enable_x64 must be true or false");
}

TEST(ControlGroups, TheLeastLimitOnTheWayToTheRootCounts) {
  const Scratch root;
  const auto put = [&](const char* file, const char* text) {
    std::filesystem::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  };
  put("proc/self/cgroup", "0::/jobs/mine\n");
  EXPECT_EQ(cpu_quota(root / ""), std::nullopt);
  put("sys/fs/cgroup/jobs/mine/cpu.max", "250000 100000\n");
  put("sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
  put("sys/fs/cgroup/jobs/mine/memory.max", "max\n");
  put("sys/fs/cgroup/jobs/memory.max", "4096\n");
  EXPECT_EQ(cpu_quota(root / ""), 3);
  EXPECT_EQ(memory_limit(root / ""), 4096);
  put("proc/self/cgroup", "4:cpu,cpuacct:/old\n");
  put("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "200000\n");
  put("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota(root / ""), 2);
}

}  // namespace
}  // namespace ramie::testing
