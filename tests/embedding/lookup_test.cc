#include <ramie/checkpoint.h>
#include <ramie/placement.h>

#include "embedding/reference.h"

namespace ramie::testing {
namespace {

using Rows = EmbeddingCollection;

/// Row i is (i, 10 i).
template <class Collection = Bags>
Collection counting_rows(Pooling pooling, const CollectionOptions& options = {}) {
  return Collection({{"t", 5, 2, {"a", "b"}, pooling, SGD(1)}}, 0, options)
      .with_weights("t", arange(5).reshape({5, 1}) * array({1, 10}));
}

KeyedJagged six_bags() { return {{"a", "b"}, array({0, 1, 2, 3, 4, 1, 1, 2}), {.lengths = array({2, 0, 1, 1, 1, 3})}}; }

TEST(Lookup, SumsAndAveragesBagsUnderEverySharding) {
  for (const Sharding& sharding : every_sharding(3)) {
    const CollectionOptions options{mesh_of(3), {{"t", sharding}}};
    for (const KeyedJagged& batch : {six_bags(), six_bags().shard(mesh_of(3))}) {
      EXPECT_TRUE(holds(counting_rows(Pooling::sum, options)(batch), {1, 10, 3, 30, 0, 0, 4, 40, 2, 20, 4, 40}));
      EXPECT_TRUE(
          holds(counting_rows(Pooling::mean, options)(batch), {0.5, 5, 3, 30, 0, 0, 4, 40, 2, 20, 4. / 3, 40. / 3}));
    }
  }
}

TEST(Lookup, TheWeightsOfIdsGetGradients) {
  for (const Sharding& sharding : every_sharding(4)) {
    const Bags bags = counting_rows(Pooling::sum, {mesh_of(4), {{"t", sharding}}});
    const auto pooled = [&](const Array& weights) {
      return bags({{"a", "b"}, array({1, 2}), {.offsets = array({0, 2, 2}), .weights = weights}});
    };
    EXPECT_TRUE(holds(pooled(array({0.5f, 2.0f})), {4.5, 45, 0, 0}));
    EXPECT_TRUE(holds(grad([&](const Array& weights) { return sum(pooled(weights)); })(array({0.5f, 2.0f})), {11, 22}));
  }
}

TEST(Lookup, AMeanIsOverTheWholeBagAcrossRowShards) {
  const Bags bags =
      Bags({{"t", 4, 1, {}, Pooling::mean}}, 0, {mesh_of(2), {{"t", RowWise()}}}).with_weights("t", full({4, 1}, 2.0));
  EXPECT_TRUE(holds(bags({{"t"}, array({0, 3}), {.lengths = array({2})}}), {2}));
}

TEST(Lookup, WithoutPoolingGivesARowForEachValueAndThenZeros) {
  const KeyedJagged batch({"b", "a"}, array({4, 1, 4}), {.lengths = array({1, 2}), .capacity = 4});
  for (const Sharding& sharding : every_sharding(4)) {
    const Rows rows = counting_rows<Rows>(Pooling::sum, {mesh_of(4), {{"t", sharding}}});
    EXPECT_TRUE(holds(rows(batch), {4, 40, 1, 10, 4, 40, 0, 0}));
    const Rows gradient = grad([&](const Rows& own) { return sum(own(batch)); })(rows);
    EXPECT_TRUE(holds(rows.apply_gradients(gradient).weights("t"), {0, 0, 0, 9, 2, 20, 3, 30, 2, 38}));
  }
}

TEST(Lookup, AnyWidthAndDtypeAgreesWithTheReference) {
  std::mt19937 random(0);
  const Tables tables = {
      {"z", 7, 1}, {"y", 900, 67, {"y", "x"}, Pooling::mean, {}, float16}, {"x", 3, 200, {}, {}, {}, bfloat16}};
  const Bags bags(tables, 1);
  const KeyedJagged batch = random_batch(tables, 3000, random, true);
  EXPECT_TRUE(close(bags(batch), Reference(bags).look_up(batch), 1e-6));
}

TEST(Lookup, InitialValuesDependOnTheSeedAndThePositionAlone) {
  const Tables tables = {{"t", 400, 9}};
  const Array whole = Bags(tables, 7).weights("t");
  for (const Sharding& sharding : every_sharding(4))
    EXPECT_TRUE(same(Bags(tables, 7, {mesh_of(4), {{"t", sharding}}}).weights("t"), whole));
  EXPECT_FALSE(same(Bags(tables, 8).weights("t"), whole));
  EXPECT_TRUE(holds(20 * stack({min(whole), max(whole), mean(abs(whole))}), {-1, 1, 0.5}, 0.01));
}

TEST(Lookup, WorksUnderEveryTransform) {
  const KeyedJagged batch = six_bags();
  const auto loss = [](const Bags& bags, const KeyedJagged& ids) { return loss_of(bags(ids)); };
  const auto on_mesh = [&](bool check_vma) {
    const auto own = [&](const Bags& bags, const KeyedJagged& ids) { return psum(loss(bags, ids), "d"); };
    return shard_map(own, {mesh_of(3), {P(), P("d")}, P(), check_vma});
  };
  const Bags bags = counting_rows(Pooling::mean);
  const Bags sharded = counting_rows(Pooling::mean, {mesh_of(3), {{"t", RowWise()}}});
  const Array expected = grad(loss)(bags, batch).to_dense("t");
  const auto check = [&](const auto& f, const Bags& tables, const KeyedJagged& ids) {
    EXPECT_TRUE(close(grad(f)(tables, ids).to_dense("t"), expected, 1e-6));
    EXPECT_TRUE(close(jit(grad(f))(tables, ids).to_dense("t"), expected, 1e-6));
  };
  for (const Bags& tables : {bags, sharded}) {
    check(jit(loss), tables, batch);
    check(checkpoint(loss), tables, batch);
    check(compute_on("host")(loss), tables, batch);
  }
  check(on_mesh(true), sharded, batch.shard(mesh_of(3)));
  check(on_mesh(false), sharded, batch.shard(mesh_of(3)));
  const auto twice = [&](const Bags& tables, const KeyedJagged& ids) {
    const KeyedJagged both = tree::map([](const Array& x) { return stack({x, x}); }, ids);
    return mean(vmap([&](const KeyedJagged& own) { return loss(tables, own); })(both));
  };
  check(twice, bags, batch);
}

TEST(Lookup, TablesOnTheHostLeaveTheDenseModelOnTheDevice) {
  const auto step = jit([](const Bags& bags, const KeyedJagged& ids) {
    const auto pooled = compute_on("host")([&](const Bags& own) { return own(ids); });
    const Bags gradient = grad([&](const Bags& own) { return sum(tanh(pooled(own) / 50)); })(bags);
    return compute_on("host")([](const Bags& own, const Bags& g) { return own.apply_gradients(g); })(bags, gradient);
  });
  const Profile profile;
  const Bags next = step(counting_rows(Pooling::sum), six_bags());
  std::map<std::string, std::string> places;
  for (const Launch& launch : profile.launches()) {
    for (const std::string& op : launch.ops) places[op] = launch.place;
  }
  for (const char* op : {"table_lookup", "table_gradient", "table_update"}) EXPECT_EQ(places[op], "host") << op;
  EXPECT_EQ(places["tanh"], "device");
  EXPECT_LT(next.weights("t")[0][0].item<float>(), 0);
}

TEST(Lookup, AnIdOutOfRangeIsNamedAndTheDonatedTablesLive) {
  for (const int id : {5, -1}) {
    const KeyedJagged bad({"a", "b"}, array({0, 1, 2, id}), {.lengths = array({1, 1, 1, 1})});
    for (const bool is_sharded : {false, true}) {
      const Bags bags = counting_rows(
          Pooling::sum, is_sharded ? CollectionOptions{mesh_of(2), {{"t", RowWise()}}} : CollectionOptions{});
      const Inputs before = contents_of(bags);
      const Array dense = ones({3});
      const auto step = jit(
          [](const Bags& now, const Array& x, const KeyedJagged& ids) {
            return std::pair{now.apply_gradients(grad([&](const Bags& own) { return sum(own(ids)); })(now)), x + 1};
          },
          {.donate_argnums = {0, 1}});
      EXPECT_FAILS(step(bags, dense, is_sharded ? bad.shard(mesh_of(2)) : bad),
                   "the feature \"b\" has the id " + std::to_string(id) + ", but its table \"t\" has 5 rows");
      EXPECT_TRUE(close(contents_of(bags), before, 0));
      EXPECT_TRUE(holds(step(bags, dense, six_bags()).second, {2, 2, 2}));
    }
  }
}

TEST(Lookup, CanSkipAndCountIdsOutOfRange) {
  const Bags bags = counting_rows(Pooling::sum, {mesh_of(2), {{"t", RowWise()}}, true});
  const KeyedJagged batch({"a", "b"}, array({1, 9, -3, 4, 5}), {.lengths = array({2, 1, 1, 1})});
  for (const KeyedJagged& ids : {batch, batch.shard(mesh_of(2))}) {
    EXPECT_TRUE(holds(bags(ids), {1, 10, 4, 40, 0, 0, 0, 0}));
    EXPECT_TRUE(holds(bags.count_out_of_range(ids), {2, 1}));
  }
}

TEST(Lookup, HashedIdsKeepTheirRows) {
  const Rows rows = Rows({{.name = "t", .rows = 1000, .width = 1, .hashed = true}}, 0)
                        .with_weights("t", arange(1000).reshape({1000, 1}));
  const Array ids = array(std::vector<int64_t>{0, 1, -1, INT64_MIN});
  EXPECT_TRUE(holds(rows({{"t"}, ids, {.lengths = array({4}), .capacity = 4}}), {883, 431, 0, 281}));
}

TEST(Lookup, Int8IsWithinHalfAStepOfEachRowsRange) {
  std::mt19937 random(0);
  const Tables tables = {{"t", 50, 21, {}, Pooling::mean, Adam(0.1)}};
  const KeyedJagged batch = random_batch(tables, 8, random, true);
  const Array expected = Bags(tables, 0).quantize().weights("t");
  for (const Sharding& sharding : every_sharding(4)) {
    const Bags floats(tables, 0, {mesh_of(4), {{"t", sharding}}});
    const Bags bytes = floats.quantize();
    const Array exact = floats.weights("t");
    EXPECT_TRUE(same(bytes.weights("t"), expected));
    EXPECT_LE(max(max(abs(expected - exact), {1}) / (max(exact, {1}) - min(exact, {1}))).item<float>(), 0.501 / 255);
    EXPECT_TRUE(close(bytes(batch), Reference(bytes).look_up(batch), 1e-6));
    EXPECT_EQ(bytes.plan(), floats.plan());
  }
}

TEST(Jagged, EveryMalformedBatchIsRefusedWithItsCause) {
  const Array ids = array({1, 2, 3});
  const auto refuses = [](const std::vector<std::string>& keys, const Array& values, const JaggedOptions& options,
                          const char* cause) { EXPECT_FAILS(KeyedJagged(keys, values, options), cause); };
  refuses({}, ids, {array({3})}, "at least one key");
  refuses({"a", "a"}, ids, {array({1, 2})}, "each once");
  refuses({"a"}, ids, {}, "either lengths or offsets");
  refuses({"a"}, ids, {array({3}), array({0, 3})}, "either lengths or offsets");
  refuses({"a"}, ids * 1.0, {array({3})}, "the values must be integers");
  refuses({"a"}, ids.reshape({1, 3}), {array({3})}, "along one axis");
  refuses({"a"}, ids, {array({3.0})}, "the lengths must be integers");
  refuses({"a", "b"}, ids, {array({1, 1, 1})}, "3 bags do not divide among 2 keys");
  refuses({"a", "b"}, ids, {array({2, 2, -1, 0})}, R"(key "b" and sample 0 has a negative length)");
  refuses({"a"}, ids, {array({1, 1})}, "2 ids in all, but there are 3 values");
  refuses({"a"}, ids, {array(std::vector<int64_t>{INT64_MAX, INT64_MAX, 5})}, "but there are 3 values");
  refuses({"a"}, ids, {.offsets = array({1, 3})}, "must begin with 0");
  refuses({"a"}, ids, {.offsets = array({0, 4, 3})}, "sample 1 has a negative length");
  refuses({"a"}, ids, {.lengths = array({3}), .weights = ones({2})}, "a float for each of the 3 values");
  refuses({"a"}, ids, {.lengths = array({3}), .capacity = 2}, "the capacity is 2");
  EXPECT_FAILS(six_bags().shard(mesh_of(3), 3), "a device has 4 values, but the capacity is 3");
  EXPECT_FAILS(six_bags().shard(mesh_of(2)), "3 samples do not divide among 2 devices");
}

TEST(Jagged, ABatchThatIsSpoiltLaterOrInATraceChangesNothing) {
  const Bags bags = counting_rows(Pooling::sum);
  const Inputs before = contents_of(bags);
  const auto train = [](const Bags& now, const KeyedJagged& ids) {
    return now.apply_gradients(grad([&](const Bags& own) { return sum(own(ids)); })(now));
  };
  const auto step = jit(train, {.donate_argnums = {0}});
  KeyedJagged spoilt = six_bags();
  spoilt.offsets = spoilt.offsets.at(6).set(1 << 20);
  EXPECT_FAILS(step(bags, spoilt), "offsets must not fall, nor leave");
  spoilt.offsets = arange(4, int64);
  EXPECT_FAILS(step(bags, spoilt), "no batch of 2 keys");
  EXPECT_FAILS(step(bags, KeyedJagged({"c"}, array({1}), {array({1})})), R"(the table "t" needs the key "a" or "b")");
  const auto from_lengths =
      jit([&](const Bags& now, const Array& lengths) { return train(now, {{"a", "b"}, array({1, 2}), {lengths}}); },
          {.donate_argnums = {0}});
  EXPECT_FAILS(from_lengths(bags, array({2, 1})), "offsets must");
  EXPECT_TRUE(close(contents_of(bags), before, 0));
}

TEST(Jagged, TheCapacityIsAPowerOfTwoThatOnlyGrows) {
  const auto capacity = [](int count) {
    return KeyedJagged({"grows"}, zeros({count}, int32), {array({count})}).capacity();
  };
  EXPECT_THAT((std::vector{capacity(0), capacity(5), capacity(2), capacity(9)}), ::testing::ElementsAre(1, 8, 8, 16));
}

TEST(Jagged, ProcessesBringTheirOwnSamplesAndAgreeOnTheCapacity) {
  const int length = 1 + 20 * process_index();
  const int samples = 4 / process_count();
  const KeyedJagged own({"a", "b"}, ones({int64_t{2} * samples * length}, int32),
                        {full({int64_t{2} * samples}, length)});
  const Array pooled = counting_rows(Pooling::sum, {mesh_of(4)})(own.shard_local(mesh_of(4)));
  const double last = 1 + 20 * (process_count() - 1);
  EXPECT_TRUE(holds(pooled[{Slice{}, 0}], {1, 1, last, last}));
}

TEST(Lookup, OneThatIsQueuedRunsBeforeTheTablesChange) {
  for (const bool by_a_step : {false, true}) {
    Bags bags = counting_rows(Pooling::sum);
    const KeyedJagged batch = six_bags();
    const Gate gate;
    wait_event(gate, 1);
    const Array pooled = [&] {
      const auto scope = queue(1);
      matmul(ones({1500, 1500}), ones({1500, 1500}));  // It keeps the lookup waiting once the gate is open.
      return bags(batch);
    }();
    bags = jit([](const Bags& same) { return same; })(bags);  // Another handle to the same tables.
    gate.open();
    bags = by_a_step ? stepped(std::move(bags), batch) : bags.with_weights("t", zeros({5, 2}));
    EXPECT_TRUE(holds(pooled, {1, 10, 3, 30, 0, 0, 4, 40, 2, 20, 4, 40}));
  }
}

}  // namespace
}  // namespace ramie::testing
