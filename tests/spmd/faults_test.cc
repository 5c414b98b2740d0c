#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

Array total(const Array& x) {
  return on_line([](const Array& a) { return psum(a, "i"); })(x);
}

/// After every fault the next call works.
class Faults : public ::testing::Test {
  void TearDown() override { EXPECT_TRUE(holds(total(counting({4})), {10, 10, 10, 10})); }
};

TEST_F(Faults, WhenOneDeviceThrowsAllLeaveTheirCollectives) {
  const auto f = [](const Array& x, const Array& culprit) {
    const Array large = psum(broadcast_to(x, {1 << 19}), "x");
    debug::check(axis_index({"x", "y"}) != culprit, "device {} gives up", {culprit});
    return psum(x * sum(all_gather(x, "y")), {"x", "y"}) + large[0];
  };
  const auto mapped = jit(shard_map(f, {square_mesh(), {P({"x", "y"}), P()}, P({"x", "y"})}));
  for (int culprit = 0; culprit < 4; ++culprit)
    EXPECT_FAILS(mapped(ones({4}), culprit), "device " + std::to_string(culprit) + " gives up");
  EXPECT_TRUE(holds(mapped(ones({4}), -1), {10, 10, 10, 10}));
}

TEST_F(Faults, ACollectiveThatOnlySomeReachIsAnError) {
  const auto summed = [](const Array& x) { return psum(x, "i"); };
  const auto largest = [](const Array& x) { return pmax(x, "i"); };
  const auto kept = [](const Array& x) { return x; };
  for (const int takers : {1, 2, 3}) {
    const auto some = [&](auto other) {
      return on_line([&, other](const Array& x) { return cond(axis_index("i") < takers, summed, other, x); });
    };
    EXPECT_FAILS(block_until_ready(some(kept)(ones({4}))), "the devices do not all come to this collective");
    EXPECT_FAILS(block_until_ready(some(largest)(ones({4}))), "the devices do not all come to this collective");
  }
}

TEST_F(Faults, ARaggedExchangeChecksItsRuns) {
  const auto with = [](int offset, int target, int expected) {
    const auto f = [=](const Array& x) {
      const RaggedRuns runs{full({4}, offset), ones({4}, int32), full({4}, target * axis_index("i")),
                            where(axis_index("i") == 3, expected, ones({4}, int32))};
      return ragged_all_to_all(x, zeros({8}), runs, "i");
    };
    block_until_ready(on_line(f)(ones({8})));
  };
  with(1, 2, 1);
  EXPECT_FAILS(with(2, 2, 1), "a device cannot send 1 rows at row 2 of f32[2]");
  EXPECT_FAILS(with(0, 3, 1), "a device cannot receive 1 rows at row 9 of f32[8]");
  EXPECT_FAILS(with(0, 0, 1), "two of the runs that a device receives overlap");
  EXPECT_FAILS(with(0, 2, 2), "a device is sent 1 rows where it expects 2");
}

TEST_F(Faults, ProcessesThatDisagreeAreTold) {
  if (process_count() == 1) GTEST_SKIP() << "it needs several processes";
  EXPECT_FAILS(total(ones({4 + 4 * process_index()})), "the processes are not running the same program");
  EXPECT_FAILS(total(full({4}, process_index())), "an array of i32[4] differs between the processes");
  EXPECT_FAILS(device_put(Array(process_index()), NamedSharding{line()}), "differs between the processes");
  EXPECT_FAILS(device_put(ones({1}), devices()[3 - 3 * process_index()]), "belongs to process");
}

}  // namespace
}  // namespace ramie::testing
