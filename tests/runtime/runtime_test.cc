#include <gtest/gtest.h>

#include <cstdlib>

#include "ramie/config.h"
#include "ramie/profile.h"
#include "runtime/executable.h"
#include "runtime/job.h"

namespace ramie::detail {
namespace {

/// Memory, and no kernels.
class BareBackend final : public Backend {
 public:
  const char* kind() const override { return "bare"; }
  size_t capacity() const override { return size_t{1} << 30; }
  void* allocate(size_t bytes) override { return full ? nullptr : std::malloc(bytes); }
  void free(void* memory, size_t /*bytes*/) override { std::free(memory); }

  bool full = false;
};

class Runtime : public ::testing::Test {
 protected:
  BareBackend backend;
  DeviceState device{backend, 0, backend};
};

TEST_F(Runtime, RunsAPlanWithoutTheCompiler) {
  const KernelFunction twice = [](void* const* buffers, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) static_cast<int*>(buffers[1])[i] = 2 * static_cast<int*>(buffers[0])[i];
  };
  const Plan plan{1, {12, 12}, {{0, 12}}, 64, {{Step::Generated{0}, {0, 2}}, {Step::Generated{0}, {2, 1}}}};
  std::array in = {1, 2, 3};
  std::array out = {0, 0, 0};
  const std::array<void*, 2> arguments = {in.data(), out.data()};
  Executable{plan, {{.tasks = {3}, .entry = twice}}}.run(device, arguments.data(), 0);
  EXPECT_EQ(out, (std::array{4, 8, 12}));
}

TEST_F(Runtime, APoolReusesItsBlocksAndReportsExhaustion) {
  const Profile profile;
  for (const size_t bytes : {5000, 5001, 4999}) std::memset(Lease(device.pool(), bytes).data(), 1, bytes);
  EXPECT_EQ(profile.allocations(), 1);
  EXPECT_EQ(profile.peak_bytes().at("device"), 5001);
  backend.full = true;
  EXPECT_THROW(Lease(device.pool(), 100000), OutOfMemoryError);
}

TEST_F(Runtime, GuardPagesCatchAnAccessOnEitherSide) {
  const auto overrun = [&](int64_t position) {
    config::update("guard_pages", true);
    for (int block = 0; block < 8; ++block)
      *static_cast<volatile std::byte*>(Lease(device.pool(), 100).data() + position) = {};
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(overrun(100), "");
  EXPECT_DEATH(overrun(-1), "");
}

TEST_F(Runtime, AQueueRunsInOrderAndApartFromTheOthers) {
  const auto gate = std::make_shared<EventState>(EventState::gate);
  std::vector<int> order;
  device.queue(0).submit({.after = {gate}, .run = [&] { order.push_back(1); }});
  const EventPtr second = device.queue(0).submit({.run = [&] { order.push_back(2); }});
  device.queue(1).submit({.run = [&] { order.push_back(0); }})->synchronize();
  EXPECT_FALSE(second->done());
  gate->complete();
  second->synchronize();
  EXPECT_EQ(order, (std::vector{0, 1, 2}));
}

TEST_F(Runtime, AFailureReachesWhatDependsOnItAndNothingElse) {
  const EventPtr failed = device.queue().submit({.run = [] { throw Error("no"); }});
  const EventPtr dependent = device.queue().submit({.inputs = {failed}, .run = [] { FAIL(); }});
  const EventPtr later = device.queue().submit({.after = {failed}, .run = [] {}});
  EXPECT_THROW(dependent->synchronize(), Error);
  EXPECT_NO_THROW(later->synchronize());
}

TEST_F(Runtime, OverwritingWaitsForAReaderOnAnotherQueue) {
  const StoragePtr storage = Storage::allocate(device, 1);
  *storage->memory()->data() = std::byte{1};
  const auto gate = std::make_shared<EventState>(EventState::gate);
  device.queue(1).submit({.after = {gate}, .run = [] {}});
  std::byte seen{};
  Job{{storage.get()}, 1}.enqueue(device.queue(1),
                                  [&](void* const* data, int) { seen = *static_cast<std::byte*>(data[0]); });

  Storage result(device, storage->memory());
  const Job overwrite{{storage.get(), &result}, 1};
  EXPECT_FALSE(overwrite.try_at_once(device.queue(0), [](void* const* /*data*/, int) {}));
  overwrite.enqueue(device.queue(0), [](void* const* data, int) { *static_cast<std::byte*>(data[1]) = std::byte{2}; });
  device.queue(0).drain();
  gate->complete();
  EXPECT_EQ(*result.read(), std::byte{2});
  EXPECT_EQ(seen, std::byte{1});
}

}  // namespace
}  // namespace ramie::detail
