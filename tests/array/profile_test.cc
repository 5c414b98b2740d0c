#include <fstream>
#include <nlohmann/json.hpp>

#include "support/compare.h"

namespace ramie::testing {
namespace {

TEST(Profile, CountsWhatHappensWhileItLives) {
  const Array x = ones({1000});
  const auto f = jit([](const Array& a) { return tanh(a) * 7.25; });
  Profile profile;
  f(x);
  f(x);
  sin(x);
  profile.stop();
  cos(x);
  EXPECT_EQ(profile.traces(), 1);
  EXPECT_EQ(profile.compiles(), 1);
  EXPECT_EQ(profile.peak_bytes(), (std::map<std::string, size_t>{{"device", 4000}, {"host", 0}}));
  ASSERT_EQ(profile.launches().size(), 3);
  const Launch last = profile.launches().back();
  EXPECT_EQ(last.ops, std::vector<std::string>{"sin"});
  EXPECT_EQ(last.place, "device");
  EXPECT_EQ(last.queue_id, 0);
  EXPECT_GT(last.seconds, 0);
}

TEST(Profile, ASteadyStepAllocatesNothingAndAKeptLossPinsNoArena) {
  const auto step = jit([](const Array& w) { return std::pair{nn::softmax(matmul(w, w)), mean(w)}; });
  Array w = ones({400, 400});
  std::vector<Array> losses(30);
  const auto train = [&] {
    for (Array& loss : losses) {
      std::tie(w, loss) = step(std::move(w));
      block_until_ready(loss);
    }
  };
  train();
  train();
  losses.assign(30, {});
  const Profile profile;
  train();
  EXPECT_EQ(profile.allocations(), 0);
  EXPECT_LT(profile.peak_bytes().at("device"), 4 * w.size() * sizeof(float));  // One result and one arena.
}

TEST(Profile, SavesTraceEvents) {
  const std::string path = ::testing::TempDir() + "ramie_trace_" + std::to_string(getpid());
  const Profile profile;
  exp(1.0);
  profile.save(path);
  const auto events = nlohmann::json::parse(std::ifstream(path))["traceEvents"];
  std::remove(path.c_str());
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0]["name"], "exp");
  EXPECT_EQ(events[0]["ph"], "X");
  EXPECT_FAILS(profile.save(path + "/in/no/folder"), "No such file or directory");
}

}  // namespace
}  // namespace ramie::testing
