#include <ramie/optim.h>
#include <set>

#include "embedding/reference.h"

namespace ramie::testing {
namespace {

using Ids = std::vector<int64_t>;

Table mapped(int64_t rows, IdMap rules = {}, const Optimizer& optimizer = Adagrad(0.1)) {
  return {.name = "t", .rows = rows, .width = 5, .optimizer = optimizer, .id_map = rules};
}

KeyedJagged one_each(const Ids& ids) { return {{"t"}, array(ids), {.lengths = ones({std::ssize(ids)}, int64)}}; }
Ids rows_for(const Bags& bags, const Ids& ids) { return bags.rows_of("t", array(ids)).to_vector<int64_t>(); }
int64_t count_with_rows(const Bags& bags, const Ids& ids) {
  return std::ssize(ids) - std::ranges::count(rows_for(bags, ids), -1);
}

Ids ids_from(int64_t first, int64_t count) {
  Ids ids;
  while (std::ssize(ids) < count) ids.push_back((first + std::ssize(ids)) * 1'000'003);
  return ids;
}

TEST(IdMap, AnyIdGetsARowOfItsOwnThatDependsOnTheIdAlone) {
  Ids ids = ids_from(0, 700);
  ids.insert(ids.end(), {-1, INT64_MIN, INT64_MAX});
  const Bags fresh({mapped(1000, {}, SGD(0))}, 0);
  EXPECT_TRUE(same(fresh(one_each(ids)), zeros({703, 5}, float32)));
  const Bags bags = stepped(Bags({mapped(1000, {}, SGD(0))}, 0), one_each(ids));
  const Ids rows = rows_for(bags, ids);
  EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), ids.size());
  EXPECT_GE(std::ranges::min(rows), 0);
  EXPECT_TRUE(same(bags(one_each(ids)), bags.weights("t")[array(rows)]));
  const Bags alone = stepped(Bags({mapped(1000, {}, SGD(0))}, 0), one_each({-1}));
  EXPECT_TRUE(same(alone(one_each({-1})), bags(one_each({-1}))));
  EXPECT_TRUE(all(alone(one_each({-1})) != 0).item<bool>());
}

TEST(IdMap, AnIdIsAdmittedWhenItHasComeOftenEnough) {
  const Ids ids = ids_from(0, 300);
  Bags bags({mapped(1000, {.admit_after = 3})}, 0);
  for (const int64_t expected : {0, 0, 300}) {
    bags = stepped(std::move(bags), one_each(ids));
    EXPECT_EQ(count_with_rows(bags, ids), expected);
  }
  EXPECT_EQ(count_with_rows(stepped(std::move(bags), one_each({7, 7, 7, 8, 8})), {7, 8}), 1);
}

TEST(IdMap, AFloodEvictsTheRareOrTheOldAsAsked) {
  const Ids frequent = ids_from(0, 100);
  for (const auto& [rule, kept] : {std::pair{IdMap::Eviction::frequency, 100}, {IdMap::Eviction::age, 0}}) {
    Bags bags({mapped(512, {.evict_by = rule})}, 0);
    for (int step = 0; step < 3; ++step) bags = stepped(std::move(bags), one_each(frequent));
    for (int64_t step = 1; step <= 50; ++step) bags = stepped(std::move(bags), one_each(ids_from(100 * step, 100)));
    EXPECT_EQ(count_with_rows(bags, frequent), kept);
    const Ids last = ids_from(5000, 100);
    EXPECT_EQ(count_with_rows(bags, last), 100);
    // Nothing is left of the rows' earlier owners.
    const Bags fresh = stepped(Bags({mapped(512)}, 0), one_each(last));
    EXPECT_TRUE(same(bags(one_each(last)), fresh(one_each(last))));
  }
}

TEST(IdMap, ThePlanAReshardAndACheckpointChangeNothing) {
  const Tables tables = {mapped(600, {.admit_after = 2}, RowWiseAdagrad(0.1))};
  std::mt19937 random(0);
  std::vector<KeyedJagged> batches;
  Bags plain(tables, 0);
  for (Ids ids(1200); batches.size() < 4;) {
    std::ranges::generate(ids, [&] { return static_cast<int64_t>(random() % 2000) << 40; });
    plain = stepped(std::move(plain), batches.emplace_back(one_each(ids)));
  }
  const SharedFolder folder;
  for (const Sharding& sharding : every_sharding(4)) {
    Bags bags(tables, 0, {mesh_of(4), all_as(tables, sharding)});
    for (const KeyedJagged& batch : batches) bags = stepped(std::move(bags), batch.shard(mesh_of(4)));
    const Inputs before = contents_of(bags);
    EXPECT_TRUE(close(before, contents_of(plain), 1e-5)) << to_json(bags.plan());
    EXPECT_TRUE(same(bags.state("t").at("ids"), plain.state("t").at("ids")));
    save(folder.path, bags);
    EXPECT_TRUE(close(contents_of(load(folder.path, Bags(tables, 1, {mesh_of(2)}))), before, 0));
    for (const Sharding& next : every_sharding(4)) {
      bags = bags.reshard(all_as(tables, next)).first;
      EXPECT_TRUE(close(contents_of(bags), before, 0));
      EXPECT_TRUE(close(bags(batches[0]), plain(batches[0]), 1e-5));
    }
  }
}

TEST(IdMap, AStepThatFailsAdmitsNoOne) {
  const Bags bags = stepped(Bags({mapped(128)}, 0), one_each(ids_from(0, 128)));
  const Inputs before = contents_of(bags);
  const auto step = jit(
      [](const Bags& now, const KeyedJagged& ids) {
        Bags next = now.apply_gradients(grad([&](const Bags& own) { return loss_of(own(ids)); })(now));
        debug::check(sum(next(ids)) > 1e9, "too small");
        return next;
      },
      {.donate_argnums = {0}});
  EXPECT_FAILS(block_until_ready(step(bags, one_each(ids_from(100, 128)))), "too small");
  EXPECT_TRUE(close(contents_of(bags), before, 0));
}

TEST(IdMap, AGradientsNormTellsIdsApartAndAQuantizedCopyKeepsThem) {
  const KeyedJagged batch = one_each({5, 5, 6, 7});
  const Bags bags({mapped(1)}, 0);
  const Bags gradient = grad([&](const Bags& own) { return sum(own(batch)); })(bags);
  EXPECT_NEAR(optim::global_norm(gradient).item<float>(), std::sqrt(5 * (4 + 1 + 1)), 1e-5);
  EXPECT_FAILS(gradient.to_dense("t"), "is by ids");
  const Bags trained = stepped(Bags({mapped(100)}, 0), batch);
  EXPECT_TRUE(close(trained.quantize()(one_each({5, 6, 9})), trained(one_each({5, 6, 9})), 2e-3));
  EXPECT_FAILS(Bags({mapped(10, {.admit_after = 0})}, 0), "may admit after 1 to 1000 uses");
}

}  // namespace
}  // namespace ramie::testing
