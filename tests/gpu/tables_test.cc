#include <ramie/optim.h>

#include "embedding/reference.h"
#include "gpu/fixture.h"
#include "support/places.h"

namespace ramie::testing {
namespace {

/// One for each optimiser, with a feature that two of them share.
Tables many_tables() {
  Tables tables;
  for (const std::optional<Optimizer>& optimizer : every_optimizer()) {
    const std::string name = std::to_string(tables.size());
    tables.push_back({name,
                      11,
                      6,
                      {name, tables.size() < 2 ? "shared" : name + "b"},
                      tables.size() % 2 ? Pooling::mean : Pooling::sum,
                      optimizer});
  }
  tables[1].hashed = true;
  return tables;
}

TEST_P(Gpu, TablesTrainThereAsOnTheHostUnderEveryShardingAndOptimizer) {
  const Tables tables = many_tables();
  for (const Sharding& sharding : {TableWise(mesh().size() - 1), RowWise(), ColumnWise(), DataParallel()}) {
    std::mt19937 random(0);
    Bags there(tables, 0, {mesh(), all_as(tables, sharding)}), here(tables, 0);
    const KeyedJagged batch = random_batch(tables, 40, random, true);
    const Profile profile;
    for (int step = 0; step < 2; ++step) there = stepped(std::move(there), batch.shard(mesh()));
    EXPECT_THAT(places_of(profile, {"table_lookup", "table_gradient", "table_update"}), all_on("device"));
    for (int step = 0; step < 2; ++step) here = stepped(std::move(here), batch);
    EXPECT_TRUE(close(contents_of(there), contents_of(here), 1e-4)) << to_json({{"", sharding}});
  }
}

TEST_P(Gpu, HalfTablesRoundWithTheHostsRandomBits) {
  for (const DType dtype : {float16, bfloat16}) {
    const Tables tables = {{.name = "t", .rows = 50, .width = 6, .optimizer = SGD(0.0078125), .dtype = dtype}};
    const KeyedJagged batch({"t"}, arange(50), {.lengths = ones({50}, int32)});
    const auto step = [&](const EmbeddingCollection& own) {
      return own.apply_gradients(grad([&](const EmbeddingCollection& x) { return sum(x(batch)) / 64; })(own));
    };
    EXPECT_TRUE(
        close(step({tables, 0, {mesh(), all_as(tables, RowWise())}}).weights("t"), step({tables, 0}).weights("t"), 0));
  }
}

TEST_P(Gpu, GradientsOfTablesAddClipAndReachTheWeightsOfABatch) {
  const Tables tables = {{"a", 11, 6}, {"b", 11, 6}};
  std::mt19937 random(0);
  const KeyedJagged first = random_batch(tables, 6, random, true), second = random_batch(tables, 600, random);
  const auto results = [&](const Bags& own) {
    const auto loss = [&](const std::pair<Bags, Array>& x) {
      KeyedJagged weighted = first;
      weighted.weights = x.second;
      return loss_of(x.first(weighted)) + mean(x.first(second));
    };
    const auto [gradient, by_weights] = jit(grad(loss))(std::pair{own, first.weights.value()});
    return Inputs{gradient.to_dense("a"), gradient.to_dense("b"), optim::global_norm(gradient), by_weights};
  };
  EXPECT_TRUE(
      close(results({tables, 0, {mesh(), {{"a", RowWise()}, {"b", ColumnWise()}}}}), results({tables, 0}), 1e-5));
}

TEST_P(Gpu, TablesReshardBetweenHostAndDeviceBitForBit) {
  const Tables tables = {{.name = "t", .rows = 11, .width = 6, .optimizer = RowWiseAdagrad(0.1)}};
  std::mt19937 random(0);
  const KeyedJagged batch = random_batch(tables, 8, random);
  Bags own(tables, 0, {.mesh = mesh(), .memory_kind = "host"});
  for (const auto& [sharding, memory] :
       {std::pair{ColumnWise(), "device"}, {RowWise(), "device"}, {RowWise(), "host"}, {DataParallel(), "device"}}) {
    own = stepped(std::move(own), batch);
    const Inputs before = contents_of(own);
    const bool crosses = own.memory_kind() != memory;
    const auto [next, moved] = own.reshard({{"t", sharding}}, {.memory_kind = memory});
    own = next;
    EXPECT_EQ(own.memory_kind(), memory);
    EXPECT_GE(moved.weight_bytes, crosses ? 11 * 6 * 4 : 0);
    EXPECT_TRUE(close(contents_of(own), before, 0));
    const Profile profile;
    block_until_ready(own(batch));
    EXPECT_THAT(places_of(profile, {"table_lookup"}), all_on(memory));
  }

  const SharedFolder folder;
  save(folder.path, own);
  const Bags here = load(folder.path, Bags(tables, 1));
  EXPECT_TRUE(close(contents_of(here), contents_of(own), 0));
  EXPECT_TRUE(
      close(contents_of(load(folder.path, Bags(tables, 1, {mesh(), {{"t", ColumnWise()}}}))), contents_of(own), 0));
  EXPECT_TRUE(close(own.quantize()(batch), here.quantize()(batch), 1e-5));
}

TEST_P(Gpu, AFailedCallLeavesTheTablesAsTheyWere) {
  const Tables tables = {{.name = "t", .rows = 9, .width = 6, .optimizer = PartialRowWiseAdam(0.1)}};
  const auto train = jit([](const Bags& start, const Array& ids) {
    const auto step = [](const Bags& now, const Array& own) {
      const KeyedJagged batch({"t"}, own, {.lengths = ones({2}, int32)});
      return std::pair{now.apply_gradients(grad([&](const Bags& x) { return loss_of(x(batch)); })(now)), Array(0)};
    };
    return scan(step, start, ids).first;
  });
  Bags own(tables, 0, {mesh(), all_as(tables, RowWise())});
  const Inputs before = contents_of(own);
  for (const int64_t steps : {2, 9}) {  // The second has saved more rows than there are.
    const Array ids = reshape(arange(2 * steps) % 9, {steps, 2}).at({-1, -1}).set(9);
    EXPECT_FAILS(train(std::move(own), ids), "has the id 9");
    EXPECT_TRUE(close(contents_of(own), before, 0));  // NOLINT(bugprone-use-after-move)
  }
}

}  // namespace
}  // namespace ramie::testing
