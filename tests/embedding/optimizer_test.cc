#include <ramie/optim.h>

#include "embedding/reference.h"

namespace ramie::testing {
namespace {

Bags ones_under(const Optimizer& optimizer, int64_t width, DType dtype = float32,
                const CollectionOptions& options = {}) {
  return Bags({{"t", 2, width, {}, {}, optimizer, dtype}}, 0, options).with_weights("t", ones({2, width}));
}

KeyedJagged one_bag(const std::vector<int64_t>& ids) { return {{"t"}, array(ids), {array({std::ssize(ids)})}}; }

Bags gradient_of(const Bags& bags, const KeyedJagged& batch, const Array& direction = 1) {
  return grad([&](const Bags& own) { return sum(own(batch) * direction); })(bags);
}

TEST(FusedOptimizer, AdagradSumsTheUsesOfARowAndUpdatesItOnce) {
  Bags bags = ones_under(Adagrad(0.1), 1);
  bags = bags.apply_gradients(gradient_of(bags, one_bag({0, 0})));
  EXPECT_TRUE(holds(bags.state("t").at("s"), {4, 0}));
  EXPECT_TRUE(holds(bags.weights("t"), {0.9, 1}));
}

TEST(FusedOptimizer, RowWiseAdagradTakesTheMeanOfTheWholeRow) {
  for (const Sharding& sharding : every_sharding(3)) {
    Bags bags = ones_under(RowWiseAdagrad(0.1), 4, float32, {mesh_of(3), {{"t", sharding}}});
    bags = bags.apply_gradients(gradient_of(bags, one_bag({1}), array({1, 2, 3, 4})));
    EXPECT_TRUE(holds(bags.state("t").at("s"), {0, 7.5}));
    EXPECT_TRUE(holds(bags.weights("t"), {1, 1, 1, 1, 0.963485, 0.926970, 0.890455, 0.853941}));
  }
}

TEST(FusedOptimizer, HalfPrecisionRoundsWithoutBias) {
  const KeyedJagged batch = one_bag({0});
  const auto train = jit([&](const Bags& first) {
    return fori_loop(
        0, 10'000,
        [&](const Array& /*i*/, const Bags& now) { return now.apply_gradients(gradient_of(now, batch, -1)); }, first);
  });
  EXPECT_NEAR(train(ones_under(SGD(1e-4), 1, float16)).weights("t")[0][0].item<float>(), 2, 0.15);
  EXPECT_NEAR(mean(astype(train(ones_under(SGD(1e-4), 64, bfloat16)).weights("t")[0], float32)).item<float>(), 2, 0.05);
}

TEST(FusedOptimizer, RoundingDoesNotDependOnThePlan) {
  const auto trained = [](const CollectionOptions& options) {
    Bags bags = ones_under(SGD(0.0123), 9, float16, options);
    for (int step = 0; step < 5; ++step) bags = bags.apply_gradients(gradient_of(bags, one_bag({0, 1})));
    return bags.weights("t");
  };
  for (const Sharding& sharding : every_sharding(4))
    EXPECT_TRUE(same(trained({mesh_of(4), {{"t", sharding}}}), trained({})));
}

TEST(FusedOptimizer, LargeSkewedBatchesAgreeWithTheReference) {
  std::mt19937 random(0);
  const Tables tables = {{"a", 70'000, 5, {"a", "b"}, {}, Adagrad(0.1, {.eps = 0.01})},
                         {"c", 300, 70, {}, Pooling::mean, Adam(0.01, {.eps = 0.01})}};
  Bags bags(tables, 0);
  Reference reference(bags);
  for (int step = 0; step < 2; ++step) {
    const KeyedJagged batch = random_batch(tables, 4000, random);
    bags = stepped(std::move(bags), batch);
    reference.step(batch);
  }
  EXPECT_TRUE(close(contents_of(bags), reference.contents(), 1e-4));
}

TEST(SparseGradient, AddsScalesAndHasTheNormOfItsMergedRows) {
  for (const Sharding& sharding : every_sharding(4)) {
    const Bags bags = ones_under(SGD(1), 2, float32, {mesh_of(4), {{"t", sharding}}});
    const auto mixed = [](const Array& a, const Array& b) { return 2 * a - b / 2; };
    const Bags gradient = tree::map(mixed, gradient_of(bags, one_bag({0, 0, 1})), gradient_of(bags, one_bag({0})));
    EXPECT_TRUE(holds(gradient.to_dense("t"), {3.5, 3.5, 2, 2}));
    EXPECT_TRUE(holds(optim::global_norm(gradient), {std::sqrt(32.5)}));
    const auto clip = optim::clip_by_global_norm(std::sqrt(32.5) / 2);
    EXPECT_TRUE(holds(bags.apply_gradients(clip.update(gradient, clip.init(bags)).first, 0.5).weights("t"),
                      {0.125, 0.125, 0.5, 0.5}));
  }
}

TEST(SparseGradient, AccumulatesOverAScanInsideOrOutsideGrad) {
  const Array ids = array(std::vector<int64_t>{0, 1, 1, 1, 0, 1}, {3, 2});
  const auto loss = [](const Bags& bags, const Array& own) { return sum(bags({{"t"}, own, {array({2})}})); };
  const auto inside = [&](const Bags& bags) {
    return sum(
        scan([&](const Array& carry, const Array& own) { return std::pair{carry, loss(bags, own)}; }, 0.0, ids).second);
  };
  const auto carried = [&](const Bags& bags) {
    const auto add = [&](const Bags& total, const Array& own) {
      return std::pair{tree::map(std::plus(), total, grad(loss)(bags, own)), Array(0)};
    };
    return scan(add, tree::map([](const Array& x) { return zeros_like(x); }, bags), ids).first;
  };
  const auto stacked = [&](const Bags& bags) {
    const Bags each =
        scan([&](const Array& carry, const Array& own) { return std::pair{carry, grad(loss)(bags, own)}; }, 0.0, ids)
            .second;
    return tree::map([](const Array& x) { return sum(x, {0}); }, each);
  };
  const Bags bags = ones_under(SGD(1), 1);
  for (const Bags& gradient : {grad(inside)(bags), jit(grad(inside))(bags), carried(bags), jit(carried)(bags),
                               stacked(bags), jit(stacked)(bags)})
    EXPECT_TRUE(holds(gradient.to_dense("t"), {2, 4}));
}

TEST(SparseGradient, SumsOverDevicesAsADenseOneDoes) {
  const KeyedJagged batch = KeyedJagged({"t"}, array({0, 1, 1, 0}), {ones({4}, int32)}).shard(mesh_of(4));
  const auto each = [](auto f) { return [f](const Bags& g) { return tree::map(f, g); }; };
  const auto own_factor = [] { return astype(1 + axis_index("d"), float32); };
  for (const Sharding& sharding : every_sharding(4)) {
    const Bags bags = ones_under(SGD(1), 1, float32, {mesh_of(4), {{"t", sharding}}});
    const auto applied = [&](const auto& change) {
      const auto step = [&](const Bags& now, const KeyedJagged& ids) {
        return now.apply_gradients(change(gradient_of(now, ids)));
      };
      return jit(shard_map(step, {mesh_of(4), {P(), P("d")}, P(), false}), {.donate_argnums = {0}})(bags, batch);
    };
    const auto in_one_branch = [](const Bags& g) {
      Bags all = tree::map([](const Array& x) { return psum(x, "d"); }, g);
      Bags none = tree::map([](const Array& x) { return 0 * x; }, all);
      return cond(axis_index("d") == 0, [&] { return all; }, [&] { return none; });
    };
    EXPECT_FAILS(applied(std::identity()), "differs from device to device");
    EXPECT_FAILS(applied(in_one_branch), "differs from device to device");
    const Bags next =
        applied(each([&](const Array& g) { return pmean(psum(own_factor() * g, "d") * own_factor(), "d"); }));
    EXPECT_TRUE(holds(next.weights("t"), {1 - 2.5 * (1 + 4), 1 - 2.5 * (2 + 3)}));
  }
}

TEST(InPlace, NoCollectionChangesIfALaterOnesIdsAreBad) {
  const auto train = [](const Bags& now, const KeyedJagged& ids) { return now.apply_gradients(gradient_of(now, ids)); };
  const auto both =
      jit([&](const Bags& a, const Bags& b) { return std::vector{train(a, one_bag({0})), train(b, one_bag({2}))}; },
          {.donate_argnums = {0, 1}});
  const Bags first = ones_under(SGD(1), 1);
  EXPECT_FAILS(both(first, ones_under(SGD(1), 1)), "has the id 2");
  EXPECT_TRUE(holds(first.weights("t"), {1, 1}));
}

TEST(SparseGradient, AnyOtherOperationNamesToDense) {
  const Bags bags = ones_under(SGD(1), 1);
  const Bags gradient = gradient_of(bags, one_bag({0}));
  const Array& g = gradient.handle;
  EXPECT_FAILS(sin(g), "to_dense");
  EXPECT_FAILS(g * g, "to_dense");
  EXPECT_FAILS(g + 1, "to_dense");
  EXPECT_FAILS(g.item<double>(), "to_dense");
  EXPECT_FAILS(jit([](const Array& x) { return where(true, x, 0); })(g), "to_dense");
  EXPECT_FAILS(optim::apply_updates(bags, gradient).weights("t"), "apply_gradients");
  EXPECT_FAILS(gradient.apply_gradients(bags), "needs the tables themselves");
  EXPECT_FAILS(ones_under(SGD(2), 1).apply_gradients(gradient), "does not go with");
}

TEST(InPlace, AStepThatWouldCopyATableSaysHowToDonateIt) {
  const KeyedJagged batch = one_bag({0});
  const auto train = [&](const Bags& now) { return now.apply_gradients(gradient_of(now, batch)); };
  const Bags bags = ones_under(SGD(1), 1);
  EXPECT_FAILS(jit(train)(bags), "donate");
  EXPECT_FAILS(jit([&] { return train(bags); })(), "donate");
  EXPECT_FAILS(jit([&](const Bags& now) { return std::pair{train(now), now(batch)}; }, {.donate_argnums = {0}})(bags),
               "used again");
  EXPECT_TRUE(holds(bags.weights("t"), {1, 1}));
  const Bags next = jit(train, {.donate_argnums = {0}})(bags);
  EXPECT_FAILS(bags(batch), "donated");
  EXPECT_TRUE(holds(train(next).weights("t"), {-1, 1}));
  EXPECT_FAILS(next.weights("t"), "donated");
}

TEST(InPlace, AStepAllocatesNothingLikeATableOrItsExpandedIds) {
  const KeyedJagged batch({"t"}, arange(4096) * 17, {full({4}, 1024)});
  Bags bags = stepped(Bags({{"t", 100'000, 256, {}, {}, Adam(0.1)}}, 0, {.initialize = false}), batch);
  const Profile profile;
  bags = stepped(std::move(bags), batch);
  EXPECT_LT(profile.peak_bytes().at("device"), 4096 * 256 * sizeof(float) / 4);
  EXPECT_EQ(profile.compiles(), 0);
}

TEST(Tables, BadConfigurationsAreNamed) {
  EXPECT_FAILS(Bags({}, 0), "at least one table");
  EXPECT_FAILS(Bags({{"t", 1, 1}, {"t", 1, 1}}, 0), "a name of its own");
  EXPECT_FAILS(Bags({{"t", 0, 1}}, 0), "is 0 by 1");
  EXPECT_FAILS(Bags({{"t", 1, 1, {}, {}, {}, float64}}, 0), "must be float32");
  EXPECT_FAILS(Bags({{"t", 1, 1, {}, {}, Adam(NAN)}}, 0), "learning_rate");
  EXPECT_FAILS(Bags({{"t", 1, 1, {}, {}, Adagrad(1, {.weight_decay = 1})}}, 0), "weight_decay");
  EXPECT_FAILS(EmbeddingCollection({{"a", 1, 1}, {"b", 1, 2}}, 0), "need one width");
  EXPECT_FAILS(Bags({{"t", 1, 1}}, 0).weights("u"), R"(no table "u"; the tables are t)");
}

}  // namespace
}  // namespace ramie::testing
