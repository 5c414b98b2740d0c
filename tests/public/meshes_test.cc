#include <ramie/ramie.h>

#include "values.h"

namespace {

using namespace ramie;

Mesh two_devices() {
  config::update("cpu_devices", std::int64_t{2});
  return make_mesh({2}, "data");
}

TEST(Meshes, MapAndReduce) {
  const Mesh mesh = two_devices();
  const Array x = device_put(arange(4.0), NamedSharding{mesh, P("data")});
  const auto total = [](const Array& block) { return psum(block, "data"); };
  expect_values(shard_map(total, {.mesh = mesh, .in_specs = P("data"), .out_specs = P()})(x), {2, 4});
  expect_values(pmap(total, {.axis_name = "data"})(arange(2.0)), {1, 1});
  EXPECT_EQ(addressable_shards(x).size(), 2 / process_count());
}

TEST(Tables, AreTrainedAndResharded) {
  using namespace embedding;
  const std::vector<Table> tables = {{.name = "t", .rows = 2, .width = 2, .optimizer = Adam(0.5, {.b1 = 0.8})}};
  auto bags = EmbeddingBagCollection(tables, 0, {.mesh = two_devices(), .plan = propose(tables, {.devices = 2}).plan})
                  .with_weights("t", ones({2, 2}));
  const KeyedJagged batch({"t"}, array({1, 1}), {.lengths = array({2})});
  bags = bags.apply_gradients(grad([&](const EmbeddingBagCollection& own) { return sum(own(batch)); })(bags));
  bags = bags.reshard({{"t", ColumnWise()}}).first;
  expect_values(bags.weights("t"), {1, 1, 0.5, 0.5});
  nn::Rng rng(0);
  const DLRM model(bags, 3, rng, {.bottom = {}, .top = {}});
  EXPECT_THAT(tree::paths(model),
              ::testing::ElementsAre("tables.handle", "dense.bottom.layers.0.weight", "dense.bottom.layers.0.bias",
                                     "dense.top.layers.0.weight", "dense.top.layers.0.bias"));
  EXPECT_EQ(load_metadata(RAMIE_FIXTURES "/model1").at("model_version"), "1");
  EXPECT_EQ(tabular::Predictor(RAMIE_FIXTURES "/model1").positive(), "yes");
}

}  // namespace
