#include <ramie/io.h>

#include <thread>

#include "spmd/meshes.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

const std::vector<PartitionSpec> kSpecs = {P(),         P("x"),        P(std::nullopt, "y"),
                                           P("y", "x"), P({"y", "x"}), P(std::nullopt, {"x", "y"})};

Array put(const Array& x, PartitionSpec spec) { return device_put(x, NamedSharding{square_mesh(), std::move(spec)}); }
Array block_of(const Array& x, const std::vector<Slice>& index) {
  return x[std::vector<Index>(index.begin(), index.end())];
}

TEST(ShardedArrays, GoFromEachShardingToEachOther) {
  const Array x = counting({4, 8, 3});
  for (const PartitionSpec& first : kSpecs) {
    for (const PartitionSpec& second : kSpecs) {
      const Array y = put(put(x, first), second);
      EXPECT_EQ(spec_of(y), second);
      EXPECT_TRUE(same(y, x));
      for (const Shard& shard : addressable_shards(y)) {
        EXPECT_EQ(shard.data.device(), shard.device);
        EXPECT_TRUE(same(shard.data, block_of(x, shard.index)));
      }
    }
  }
  const Mesh reversed({2}, "k", {devices()[3], devices()[0]});
  EXPECT_TRUE(same(device_put(put(x, P("x", "y")), NamedSharding{reversed, P("k")}) + put(x, P("y")), 2 * x));
}

TEST(ShardedArrays, AreMadeFromLocalData) {
  const Array x = counting({4, 8});
  for (const PartitionSpec& spec : kSpecs) {
    const NamedSharding sharding{square_mesh(), spec};
    EXPECT_TRUE(same(make_array_from_callback(x.shape(), sharding, std::bind_front(block_of, x)), x));
  }
  const Array own = split(x, process_count())[process_index()];
  EXPECT_TRUE(same(make_array_from_process_local_data({square_mesh(), P("x", "y")}, own), x));
  EXPECT_FAILS(make_array_from_callback({8}, {line(), P("i")}, [](const auto& /*index*/) { return ones({3}); }),
               "a block must be f32[2], but the function gives f32[3]");
}

TEST(ShardedArrays, ElementwiseWorkKeepsTheShardingAndCommunicatesNothing) {
  const Array x = sample({4, 8}, float32, 1);
  const Array sharded = put(x, P("y", "x"));
  const auto f = [row = counting({8})](const Array& a) { return 0.5 * tanh(a) + a * row + ones_like(a); };
  const Profile profile;
  const Inputs results = {f(sharded), jit(f)(sharded)};
  EXPECT_EQ(count_of(profile, "all_gather") + count_of(profile, "all_reduce"), 0);
  for (const Array& y : results) {
    EXPECT_EQ(spec_of(y), P("y", "x"));
    EXPECT_TRUE(close(y, f(x), 1e-6));
  }
  EXPECT_EQ(spec_of(zeros_like(sharded)), P("y", "x"));
}

TEST(ShardedArrays, AProductOverASplitAxisIsSummedAndNotGathered) {
  const Array x = sample({8, 6}, float32, 1);
  const auto f = [](const Array& w, const Array& rows) { return mean(square(matmul(rows, w))); };
  const Array rows = put(x, P({"x", "y"}));
  const Profile profile;
  EXPECT_TRUE(close(jit(grad(f))(ones({6, 2}), rows), grad(f)(ones({6, 2}), x), 1e-5));
  EXPECT_EQ(count_of(profile, "all_gather"), 0);
}

TEST(ShardedArrays, AnInitialiserMakesOnlyItsOwnBlocks) {
  const auto draw = [] { return random::normal(random::key(3), {512, 512}); };
  const auto sharded = jit([&] { return put(draw(), P("x", "y")); });
  EXPECT_LT(sharded.memory().peak_bytes["device"], 512 * 512 * 4 * 0.3);
  EXPECT_TRUE(close(sharded(), draw(), 1e-5));
}

TEST(ShardedArrays, StayInHostMemory) {
  const Array x = device_put(put(counting({4, 2}), P("x")), "host");
  for (const Array& y : {x + x, put(x + x, P(std::nullopt, "y"))}) {
    EXPECT_EQ(y.memory_kind(), "host");
    EXPECT_TRUE(holds(y, {2, 4, 6, 8, 10, 12, 14, 16}));
  }
}

TEST(ShardedArrays, AreReadLikeAnyOther) {
  const Array x = put(counting({4}), P("x"));
  EXPECT_EQ(x.span<float>()[3], 4);
  EXPECT_EQ(to_string(x), "f32[4] [1, 2, 3, 4]");
  EXPECT_FAILS(x.device(), "is on a mesh, not on one device");
  const Buffer buffer({4}, float32);
  buffer.write(x);
  EXPECT_TRUE(holds(x + buffer, {2, 4, 6, 8}));
  EXPECT_FAILS(jit([&](const Array& a) { buffer.write(a); })(x), "work on a mesh cannot write it");
}

TEST(ShardedArrays, ThreadsShareAFunctionOnTheirProcesssDevices) {
  const Mesh own({std::ssize(local_devices())}, "i", local_devices());
  const auto total = jit(shard_map([](const Array& x) { return psum(x, "i"); }, {own, P("i"), P()}));
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 3; ++thread) {
    threads.emplace_back([&, thread] {
      for (int i = 0; i < 50; ++i)
        EXPECT_EQ(total(full({own.size()}, i + thread)).item<int>(), (i + thread) * own.size());
    });
  }
}

TEST(ShardedCheckpoints, LoadUnderAnotherMesh) {
  const Scratch scratch;
  const std::string mine = (scratch / "run").string();
  const auto first_of = shard_map([](const Array& x) { return x; }, {line(), P("i"), P(), false});
  const Array letters = tile(array(std::vector<std::uint8_t>(mine.begin(), mine.end())), {std::ssize(local_devices())});
  const auto name = first_of(make_array_from_process_local_data({line(), P("i")}, letters)).to_vector<std::uint8_t>();
  const std::filesystem::path file = std::string(name.begin(), name.end());

  const Inputs arrays = {counting({4, 8}), astype(counting({4, 2}), int8), counting({3})};
  io::save(file, Inputs{put(arrays[0], P("y", "x")), put(arrays[1], P()), arrays[2]});
  const NamedSharding rows{line(), P("i")};
  const Inputs loaded =
      io::load(file, Inputs{device_put(zeros({4, 8}), rows), device_put(zeros({4, 2}, int8), rows), zeros({3})});
  EXPECT_TRUE(close(loaded, arrays, 0));
  EXPECT_EQ(sharding_of(loaded[1]), rows);
  EXPECT_TRUE(close(io::load(file, arrays), arrays, 0));
  EXPECT_THAT(message_of<io::FileError>([&] { io::save(file / "under", loaded); }), HasSubstr("cannot save"));
}

}  // namespace
}  // namespace ramie::testing
