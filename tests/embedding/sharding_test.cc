#include "embedding/reference.h"

namespace ramie::testing {
namespace {

/// Two tables for each optimiser, whose blocks are uneven and some empty.
Tables with_every_optimizer() {
  Tables tables;
  for (const auto& optimizer : every_optimizer()) {
    const std::string name = std::to_string(tables.size());
    tables.push_back({"ten" + name, 10, 6, {"a", "b"}, Pooling::sum, optimizer});
    tables.push_back({"five" + name, 5, 3, {"c"}, Pooling::mean, optimizer});
  }
  return tables;
}

TEST(Sharding, EveryOneWithEveryOptimizerOnOneToFourDevicesTrainsAsTheReference) {
  const Tables tables = with_every_optimizer();
  std::mt19937 random(0);
  std::vector<KeyedJagged> batches;
  Reference reference(Bags(tables, 0));
  while (batches.size() < 5) reference.step(batches.emplace_back(random_batch(tables, 12, random, true)));
  for (int count = 1; count <= 4; ++count) {
    for (const Sharding& sharding : every_sharding(count)) {
      Bags bags(tables, 0, {mesh_of(count), all_as(tables, sharding)});
      for (const KeyedJagged& batch : batches) bags = stepped(std::move(bags), batch.shard(mesh_of(count)));
      EXPECT_TRUE(close(contents_of(bags), reference.contents(), 2e-5)) << to_json(bags.plan());
    }
  }
}

TEST(Reshard, EveryOrderedPairKeepsWeightsAndStateBitForBit) {
  Tables tables = with_every_optimizer();
  tables.push_back({"half", 9, 5, {}, {}, PartialRowWiseAdam(0.1), float16});
  std::mt19937 random(0);
  const KeyedJagged batch = random_batch(tables, 12, random).shard(mesh_of(4));
  Bags bags(tables, 0, {mesh_of(4)});
  for (const Sharding& from : every_sharding(4)) {
    for (const Sharding& to : every_sharding(4)) {
      bags = stepped(bags.reshard(all_as(tables, from)).first, batch);
      const Inputs before = contents_of(bags);
      const Array pooled = bags(batch);
      bags = bags.reshard(all_as(tables, to)).first;
      EXPECT_EQ(bags.plan().at("half").kind, to.kind);
      EXPECT_TRUE(close(contents_of(bags), before, 0));
      EXPECT_TRUE(close(bags(batch), pooled, 1e-5));
    }
  }
}

TEST(Reshard, ATableWithNoStateMovesNoneAndTrainsOnUndisturbed) {
  for (const std::optional<Optimizer>& optimizer : {std::optional<Optimizer>(), std::optional(SGD(0.1))}) {
    const Tables tables = {{"t", 10, 4, {}, {}, optimizer}};
    std::mt19937 random(0);
    const KeyedJagged batch = random_batch(tables, 4, random).shard(mesh_of(2));
    const auto once = [&] { return stepped(Bags(tables, 0, {mesh_of(2), {{"t", TableWise(0)}}}), batch); };
    auto [bags, moved] = once().reshard({{"t", TableWise(1)}});
    EXPECT_EQ(moved.weight_bytes, 160);
    EXPECT_EQ(moved.state_bytes, 0);
    EXPECT_TRUE(bags.state("t").empty());
    const Array weights = stepped(std::move(bags), batch).weights("t");
    EXPECT_TRUE(same(weights, stepped(once(), batch).weights("t")));
    EXPECT_EQ(static_cast<bool>(same(weights, Bags(tables, 0).weights("t"))), !optimizer);
  }
}

TEST(Reshard, TablesWithAndWithoutStateMoveToAnEmptyDevice) {
  const Tables tables = {{"sgd", 10, 4, {}, {}, SGD(0.1)}, {"adam", 5, 4, {}, {}, Adam(0.1)}};
  std::mt19937 random(0);
  const Bags old =
      stepped(Bags(tables, 0, {mesh_of(2), all_as(tables, TableWise(0))}), random_batch(tables, 4, random));
  const Inputs before = contents_of(old);
  const auto [bags, moved] = old.reshard(all_as(tables, TableWise(1)));
  EXPECT_TRUE(close(contents_of(bags), before, 0));
  EXPECT_TRUE(holds(bags.state("adam").at("count"), {1}));
  EXPECT_EQ(moved.weight_bytes, 240);
  EXPECT_EQ(moved.state_bytes, 160);
  EXPECT_FAILS(old.weights("sgd"), "donated");
}

TEST(Reshard, OnlyWhatChangesItsOwnerMovesEvenInManyChunks) {
  const Tables tables = {{"t", 600'000, 16, {}, {}, RowWiseAdagrad(0.1)}, {"stays", 3, 1}};
  const Bags old(tables, 0, {mesh_of(4), {{"t", RowWise()}}});
  const Array before = old.weights("t");
  const auto [bags, moved] = old.reshard({{"t", RowWise({0, 3})}});
  EXPECT_EQ(moved.weight_bytes, 300'000 * 64);
  EXPECT_EQ(moved.state_bytes, 300'000 * 4);
  EXPECT_TRUE(all(bags.weights("t") == before).item<bool>());
  EXPECT_EQ(bags.reshard(bags.plan()).second.weight_bytes, 0);
}

TEST(Reshard, AnInvalidPlanChangesNothing) {
  const Bags bags({{"a", 4, 4}, {"b", 4, 4}}, 0, {mesh_of(4)});
  const Inputs before = contents_of(bags);
  EXPECT_FAILS(bags.reshard({{"a", RowWise()}, {"b", TableWise(4)}}), R"(puts "b" on device 4, but there are 4)");
  EXPECT_FAILS(bags.reshard({{"c", RowWise()}}), R"(no table "c")");
  EXPECT_FAILS(bags.reshard({{"a", TableWise(process_index() == 0 ? 9 : 0)}}), "on device 9");
  EXPECT_FAILS(bags.reshard({{"a", Grid(3)}}), "4 devices and 3 blocks of columns");
  EXPECT_FAILS(bags.reshard({{"a", TableRowWise(2)}}), "on host 2");
  EXPECT_FAILS(jit([](const Bags& own) { return own.reshard({}).first; })(bags), "between steps");
  EXPECT_TRUE(close(contents_of(bags), before, 0));
}

TEST(Reshard, StepsPlansAndCheckpointsInAnyOrderFollowTheReference) {
  const SharedFolder folder;
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
    Tables tables;
    for (const char* name : {"a", "b", "c"})
      tables.push_back({name,
                        1 + below(30),
                        2 + below(20),
                        {name, "all"},
                        static_cast<Pooling>(below(2)),
                        every_optimizer()[below(7)]});
    const auto any_plan = [&](int count) {
      Plan plan;
      for (const Table& table : tables) {
        Sharding& own = plan[table.name] = every_sharding(count)[below(6)];
        if (own.kind <= Sharding::Kind::column_wise && below(2) == 0) own.devices = {below(count)};
        for (int more = below(4); own.kind != Sharding::Kind::table_wise && !own.devices.empty() && more > 0; --more)
          own.devices.push_back(below(count));
      }
      return plan;
    };
    const auto anywhere = [&](bool initialize) {
      const int count = process_count() + below(5 - process_count());
      return Bags(tables, seed, {.mesh = mesh_of(count), .plan = any_plan(count), .initialize = initialize});
    };
    Bags bags = anywhere(true);
    Reference reference(bags);
    for (int turn = 0; turn < 12; ++turn) {
      const Mesh mesh = bags.mesh().value();
      const KeyedJagged batch = random_batch(tables, 12, random, seed % 2);
      const int choice = below(4);
      if (choice == 0) {
        bags = bags.reshard(any_plan(static_cast<int>(mesh.size()))).first;
      } else if (choice == 1) {
        save(folder.path, bags);
        bags = load(folder.path, anywhere(false));
      } else {
        bags = stepped(std::move(bags), choice == 2 ? batch : batch.shard(mesh));
        reference.step(batch);
      }
      ASSERT_TRUE(close(contents_of(bags), reference.contents(), 5e-5)) << "seed " << seed << ", turn " << turn;
    }
  }
}

TEST(Rebalance, ProposesAPlanFromTheLoadThatItMeasured) {
  const Tables tables = {{"busy", 1000, 32, {}, {}, SGD(1)}, {"idle", 1000, 32, {}, {}, SGD(1)}};
  Bags bags(tables, 0, {mesh_of(2), {{"busy", TableWise(0)}, {"idle", TableWise(1)}}});
  bags(KeyedJagged({"busy", "idle"}, arange(808), {concatenate({full({8}, 100), ones({8}, int32)})}).shard(mesh_of(2)));
  EXPECT_EQ(bags.measured_load().batch_size, 8);
  EXPECT_EQ(bags.measured_load().bag_lengths, (std::map<std::string, double>{{"busy", 100}, {"idle", 1}}));
  const Proposal better = bags.rebalance();
  EXPECT_LT(std::ranges::max(better.seconds), 0.6 * std::ranges::max(bags.describe().seconds));
  bags = bags.reshard(better.plan).first;
  EXPECT_EQ(bags.rebalance().plan, better.plan);
}

}  // namespace
}  // namespace ramie::testing
