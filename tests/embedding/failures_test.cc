#include <ramie/custom_op.h>

#include <thread>

#include "embedding/reference.h"

namespace ramie::testing {
namespace {

Tables one_table() { return {{"a", 64, 8, {}, {}, Adam(0.1)}}; }

TEST(FailedStep, LeavesTheTablesAsTheyWere) {
  std::mt19937 random(0);
  const KeyedJagged batch = random_batch(one_table(), 8, random);
  const auto failing =
      pure_callback([](const Array& /*x*/) -> Array { throw Error("it fails"); }, placeholder({}, float32));
  const auto step = jit([&](const Bags& now) {
    Bags next = now.apply_gradients(grad([&](const Bags& own) { return loss_of(own(batch)); })(now));
    const Array after = failing(sum(next(batch)));
    return std::pair{std::move(next), after};
  });
  Bags bags = stepped(Bags(one_table(), 0), batch);
  const Inputs before = contents_of(bags);
  EXPECT_FAILS(block_until_ready(step(std::move(bags))), "it fails");
  EXPECT_TRUE(close(contents_of(bags), before, 0));  // NOLINT(bugprone-use-after-move)
}

TEST(SharedTables, ThreadsThatLookUpUpdateReshardAndSaveGetWholeValuesOrAreTold) {
  if (process_count() > 1) GTEST_SKIP();
  const SharedFolder folder;
  const Tables tables = {{"a", 64, 8, {}, {}, SGD(1)}};
  const Mesh mesh = mesh_of(4);
  const KeyedJagged every({"a"}, arange(64), {ones({64}, int32)});
  const KeyedJagged batch = every.shard(mesh);
  const auto look_up = jit([](const Bags& own, const KeyedJagged& ids) { return own(ids); });
  const auto lower = jit(
      [](const Bags& now, const KeyedJagged& ids) {
        return now.apply_gradients(grad([&](const Bags& own) { return sum(own(ids)); })(now));
      },
      {.donate_argnums = {0}});
  std::mutex mutex;
  Bags newest = Bags(tables, 0, {mesh, all_as(tables, RowWise())}).with_weights("a", zeros({64, 8}));
  const auto current = [&] { return std::lock_guard(mutex), newest; };
  const auto keep = [&](const auto& use) {
    return std::jthread([&, use](const std::stop_token& stop) {
      while (!stop.stop_requested())
        EXPECT_THAT(message_of([&] { use(current()); }),
                    ::testing::AnyOf("nothing was thrown", HasSubstr("was donated")));
    });
  };
  const auto read = [&](const Bags& own) {
    const std::vector<float> rows = look_up(own, batch).to_vector<float>();
    EXPECT_THAT(rows, ::testing::Each(rows[0]));
  };
  constexpr int kRounds = 200;
  {
    const std::array readers = {keep(read), keep(read), keep([&](const Bags& own) { save(folder.path, own); })};
    const std::vector<Sharding> shardings = every_sharding(4);
    for (int round = 0; round < kRounds; ++round) {
      Bags next = lower(current(), batch);
      if (round % 5 == 0) next = next.reshard(all_as(tables, shardings[round / 5 % shardings.size()])).first;
      const std::lock_guard lock(mutex);
      newest = std::move(next);
    }
  }
  EXPECT_TRUE(same(newest.weights("a"), full({64, 8}, -kRounds, float32)));
}

}  // namespace
}  // namespace ramie::testing
