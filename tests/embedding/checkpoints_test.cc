#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <set>
#include <thread>

#include "embedding/reference.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

namespace fs = std::filesystem;

Tables two_tables() {
  return {{"a", 10, 6, {}, {}, PartialRowWiseAdam(0.1), bfloat16}, {"b", 5, 3, {}, {}, Adagrad(0.1)}};
}

KeyedJagged some_batch() { return {{"a", "b"}, array({9, 0, 3, 4, 4}), {array({2, 1, 0, 2})}}; }

Bags trained(const CollectionOptions& options = {}) { return stepped(Bags(two_tables(), 3, options), some_batch()); }

TEST(TableCheckpoint, HoldsATreeAndGoesOnAsIfNeverSaved) {
  const SharedFolder folder;
  const CollectionOptions placed{mesh_of(4), all_as(two_tables(), Grid())};
  Bags bags = trained(placed);
  save(folder.path, std::pair{bags, device_put(arange(8), NamedSharding{mesh_of(4), P("d")})}, {{"step", "1"}});
  auto [loaded, numbers] = load(folder.path, std::pair{Bags(two_tables(), 0, placed), zeros({8}, int32)});
  EXPECT_TRUE(same(numbers, arange(8)));
  EXPECT_EQ(load_metadata(folder.path).at("step"), "1");
  EXPECT_TRUE(close(contents_of(stepped(std::move(loaded), some_batch())),
                    contents_of(stepped(std::move(bags), some_batch())), 0));
}

TEST(TableCheckpoint, MappedTablesServeButDoNotTrain) {
  const SharedFolder folder;
  const Bags bags = trained({mesh_of(4), all_as(two_tables(), Grid())});
  save(folder.path, std::pair{bags, bags.quantize()});
  const Bags like(two_tables(), 0);
  const auto [floats, bytes] = load(folder.path, std::pair{like, like.quantize()}, {.mapped = true});
  EXPECT_TRUE(close(floats(some_batch()), bags(some_batch()), 1e-6));
  EXPECT_TRUE(same(bytes.weights("a"), bags.quantize().weights("a")));
  EXPECT_FAILS(stepped(floats.reshard({}).first, some_batch()), "read-only");
}

TEST(TableCheckpoint, AnotherShapeOrStateIsRefusedButWeightsAloneCanBeTaken) {
  const Scratch scratch;
  save(scratch / "c", trained());
  const auto changed = [&](const auto& change) {
    Tables tables = two_tables();
    change(tables[1]);
    return load(scratch / "c", Bags(tables, 0));
  };
  EXPECT_FAILS(changed([](Table& table) { table.rows = 6; }), R"(the rows of "b" is 5 there, but 6)");
  EXPECT_FAILS(changed([](Table& table) { table.hashed = true; }), "hash");
  EXPECT_FAILS(changed([](Table& table) { table.name = "c"; }), R"(no table "c")");
  EXPECT_FAILS(changed([](Table& table) { table.optimizer = Adam(1); }), R"(has the state of "adagrad")");
  EXPECT_TRUE(same(changed([](Table& table) { table.optimizer = {}; }).weights("b"), trained().weights("b")));
  EXPECT_FAILS(io::save(scratch / "file", trained()), "embedding::save");
}

TEST(TableCheckpoint, DamageToAnyFileIsAnError) {
  const Scratch scratch;
  const std::pair tree{trained(), arange(5)};
  save(scratch / "c", tree);
  for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(scratch / "c"), {})) {
    const std::string whole = (std::stringstream() << std::ifstream(file).rdbuf()).str();
    std::string altered = whole;
    altered[file.extension() == ".json" ? whole.find("10") : whole.size() - 1] ^= 2;
    for (const std::string& text : {altered, whole.substr(0, whole.size() / 2), std::string()}) {
      std::ofstream(file) << text;
      EXPECT_THROW(static_cast<void>(load(scratch / "c", tree)), io::FileError) << file;
    }
    std::ofstream(file) << whole;
  }
  EXPECT_TRUE(close(contents_of(load(scratch / "c", tree).first), contents_of(tree.first), 0));
}

TEST(TableCheckpoint, ASaveThatFailsLeavesTheOldOneAndTheNextClearsUp) {
  const Scratch scratch;
  save(scratch / "c", trained());
  std::ofstream(scratch / "c" / "notes.txt") << "mine";
  EXPECT_FAILS(save(scratch / "c", Bags(two_tables(), 0), {{"fails at the commit", "\xff"}}), "UTF-8");
  EXPECT_TRUE(close(contents_of(load(scratch / "c", trained())), contents_of(trained()), 0));
  save(scratch / "c", trained());
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(scratch / "c")), 4);
  EXPECT_TRUE(fs::exists(scratch / "c" / "notes.txt"));
}

TEST(TableCheckpoint, TablesAndArraysAreOfOneSaveWheneverTheWriterIsKilled) {
  if (process_count() > 1) GTEST_SKIP();
  const Scratch scratch;
  const auto version = [](int seed) { return std::pair{Bags({{"a", 5000, 16}}, seed), full({}, seed, int32)}; };
  const std::array versions = {version(0), version(1), version(2)};
  for (const auto& each : versions) save(scratch / "c", each);
  std::set<int> seen;
  for (int trial = 0; trial < 200 || seen.size() < 2; ++trial) {
    const pid_t writer = fork();
    if (writer == 0) {
      for (int i = trial;; ++i) save(scratch / "c", versions[i % 3]);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(700 * (trial % 40) + trial));
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    const auto [bags, seed] = load(scratch / "c", versions[0]);
    ASSERT_TRUE(same(bags.weights("a"), versions.at(seed.item<int>()).first.weights("a")));
    seen.insert(seed.item<int>());
  }
  save(scratch / "c", versions[0]);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(scratch / "c")), 3);
}

TEST(TableCheckpoint, SaysSoIfTheProcessesDoNotShareTheFolder) {
  if (process_count() == 1) GTEST_SKIP();
  const Scratch own;
  EXPECT_FAILS(save(own / "c", trained({mesh_of(4)})), "use a folder that all share");
  EXPECT_FALSE(fs::exists(own / "c" / "manifest.json"));
}

TEST(TableCheckpoint, SavesToOneFolderTakeTurns) {
  const Scratch scratch;
  const auto keep_saving = [&] {
    for (int i = 0; i < 10; ++i) save(scratch / "c", Bags(two_tables(), 0));
  };
  std::thread other(keep_saving);
  keep_saving();
  other.join();
  EXPECT_TRUE(same(load(scratch / "c", trained()).weights("b"), Bags(two_tables(), 0).weights("b")));
}

TEST(TableCheckpoint, ProcessesThatSeeDifferentOnesLoadNone) {
  if (process_count() == 1) GTEST_SKIP();
  const Scratch own;
  save(own / "c", trained());
  EXPECT_FAILS(load(own / "c", trained({mesh_of(4)})), "see different checkpoints");
}

TEST(TableCheckpoint, ATableCanGrow) {
  const Scratch scratch;
  save(scratch / "c", trained());
  Tables tables = two_tables();
  tables[1].rows = 7;
  const Bags grown = load(scratch / "c", Bags(tables, 0), {.grow = true});
  EXPECT_TRUE(same(grown.weights("b"), pad(trained().weights("b"), {{0, 2}, {0, 0}})));
  EXPECT_TRUE(same(grown.state("b").at("s"), pad(trained().state("b").at("s"), {{0, 2}, {0, 0}})));
}

TEST(TableCheckpoint, VersionOneLoads) {
  const Tables tables = {{"a", 3, 2, {}, {}, Adam(0.5)}};
  const auto [bags, number] = load(fs::path(RAMIE_FIXTURES) / "tables1", std::pair{Bags(tables, 0), zeros({})});
  EXPECT_TRUE(holds(bags.weights("a"), {0, 1, 1.5, 2.5, 4, 5}));
  EXPECT_TRUE(holds(bags.state("a").at("m"), {0, 0, 0.1, 0.1, 0, 0}));
  EXPECT_TRUE(holds(bags.state("a").at("count"), {1}));
  EXPECT_TRUE(holds(number, {7}));
}

// Its tables were saved from a grid, from columns and from copies. Beside it is what they then held and gave.
TEST(TableCheckpoint, VersionOneLoadsInEveryDtype) {
  const Tables tables = {{"a", 5, 4, {}, {}, RowWiseAdagrad(0.1), float16},
                         {"b", 5, 4, {}, {}, PartialRowWiseAdam(0.1), bfloat16},
                         {"c", 7, 2, {}, {}, Adagrad(0.1), float32, true}};
  const Bags like(tables, 0);
  const auto [floats, bytes] = load(fs::path(RAMIE_FIXTURES) / "tables1_dtypes", std::pair{like, like.quantize()});
  const NamedArrays then = io::load_arrays(fs::path(RAMIE_FIXTURES) / "tables1_dtypes.safetensors");
  for (const Table& table : tables) {
    EXPECT_TRUE(same(floats.weights(table.name), then.at(table.name)));
    for (const auto& [slot, values] : floats.state(table.name)) {
      EXPECT_TRUE(same(values, then.at(table.name + "." + slot)));
    }
  }
  const KeyedJagged batch({"a", "b", "c"}, array({4, 0, 3, 1, 1000, -5, 77}), {array({1, 1, 2, 0, 1, 2})});
  EXPECT_TRUE(close(floats(batch), then.at("floats"), 1e-6));
  EXPECT_TRUE(close(bytes(batch), then.at("bytes"), 1e-6));
}

TEST(TableCheckpoint, ALoadDuringSavesGivesOneOfThem) {
  if (process_count() > 1) GTEST_SKIP();
  const Scratch scratch;
  const auto version = [](int seed) { return std::pair{Bags({{"a", 50, 4}}, seed), full({}, seed, int32)}; };
  const std::array versions = {version(0), version(1)};
  save(scratch / "c", versions[0]);
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) save(scratch / "c", versions[i % 2]);
  });
  for (int i = 0; i < 500; ++i) {
    const auto [bags, seed] = load(scratch / "c", versions[0]);
    ASSERT_TRUE(same(bags.weights("a"), versions.at(seed.item<int>()).first.weights("a")));
  }
}

TEST(TableCheckpoint, ADamagedFileIsNotMapped) {
  if (process_count() > 1) GTEST_SKIP();
  const Scratch scratch;
  const Bags bags({{"a", 500, 4}}, 0);
  save(scratch / "c", bags);
  for (const fs::path& file : fs::directory_iterator(scratch / "c")) {
    if (file.string().ends_with("-0.safetensors")) std::fstream(file).seekp(-100, std::ios::end) << "damage";
  }
  EXPECT_FAILS(load(scratch / "c", bags, {.mapped = true}), "damaged");
}

}  // namespace
}  // namespace ramie::testing
