#include <ramie/ramie.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "support/compare.h"
#include "support/scratch.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace ramie::testing {
namespace {

namespace fs = std::filesystem;

const fs::path kFixtures = RAMIE_FIXTURES;

std::string contents(const fs::path& file) { return (std::ostringstream() << std::ifstream(file).rdbuf()).str(); }

class Files : public ::testing::Test {
 protected:
  void put(const std::string& bytes) const { std::ofstream(file) << bytes; }
  /// A safetensors file with this header and so many bytes after it.
  void put(const std::string& header, size_t data) const {
    const std::uint64_t length = header.size();
    put(std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + std::string(data, '\0'));
  }

  Scratch scratch;
  fs::path file = scratch / "model.safetensors";
};

/// What the fixture holds. The Python tests load it into the same layers.
struct Trained {
  nn::Sequential<nn::Linear, nn::BatchNorm, nn::Dropout> model;
  optim::State optimizer;
  RAMIE_FIELDS(model, optimizer);

  Trained() = default;
  explicit Trained(nn::Rng rng)
      : model{nn::Linear(2, 3, rng), nn::BatchNorm(3), nn::Dropout(0.5, rng)},
        optimizer(optim::adam(0.1).init(model)) {}

  static Array loss(decltype(model)& layers, const Array& x) { return mean(square(layers(x) - 1)); }
  static Trained step(Trained now) {
    const auto grads = nn::grad(loss)(now.model, arange(8.f).reshape({4, 2}));
    const auto [updates, state] = optim::adam(0.1).update(grads, now.optimizer);
    now.model = optim::apply_updates(now.model, updates);
    now.optimizer = state;
    return now;
  }
};

TEST_F(Files, TheVersion1FixtureLoadsAndIsWhatOneStepGives) {
  const Trained loaded = io::load(kFixtures / "version1.safetensors", eval_shape([] { return Trained(nn::Rng(0)); }));
  const Trained expected = Trained::step(Trained(nn::Rng(0)));
  // The first bias has no gradient under a batch norm, so its step is that of rounding errors.
  EXPECT_TRUE(close(tree::leaves(nn::arrays(loaded.model, ~nn::path("layers.0.bias"))),
                    tree::leaves(nn::arrays(expected.model, ~nn::path("layers.0.bias"))), 1e-4));
  EXPECT_TRUE(close(tree::leaves(loaded.optimizer), tree::leaves(expected.optimizer), 1e-4));
  EXPECT_EQ(io::load_metadata(kFixtures / "version1.safetensors"), (io::Metadata{{"note", "one step"}}));
}

TEST_F(Files, ResumedTrainingEqualsUninterruptedBitForBit) {
  const auto step = ramie::jit(Trained::step);
  const Trained half = step(step(Trained(nn::Rng(1))));
  io::save(file, half);
  EXPECT_TRUE(close(tree::leaves(step(step(io::load(file, Trained(nn::Rng(2)))))), tree::leaves(step(step(half))), 0));
}

TEST_F(Files, EveryDTypeAndShapeComesBack) {
  for (int code = 0; code <= static_cast<int>(float64); ++code) {
    const auto dtype = static_cast<DType>(code);
    const Inputs arrays = {sample({2, 3}, dtype, 1, 0, 9), sample({}, dtype, 2, 0, 9), zeros({0, 4}, dtype),
                           ones({3}, int8)};
    io::save(file, arrays);
    EXPECT_TRUE(close(io::load(file, arrays), arrays, 0));
    for (const Array& x : dtype == bfloat16 ? Inputs() : arrays) {
      io::save_npy(file, x);
      EXPECT_TRUE(same(io::load_npy(file), x));
    }
  }
  EXPECT_FAILS(io::save_npy(file, ones({1}, bfloat16)), "no bfloat16");
}

TEST_F(Files, AnArrayIsPlacedAsTheOneThatItReplaces) {
  io::save(file, ones({3}));
  EXPECT_EQ(io::load(file, device_put(zeros({3}), "host")).memory_kind(), "host");
}

TEST_F(Files, AMismatchIsNamed) {
  io::save(file, NamedArrays{{"a", ones({2})}, {"b", ones({2})}});
  EXPECT_FAILS(io::load(file, NamedArrays{{"a", ones({2})}}), "it also has b");
  EXPECT_FAILS(io::load(file, NamedArrays{{"a", ones({2})}, {"c", ones({2})}}), "it lacks c, and has instead b");
  EXPECT_FAILS(io::load(file, NamedArrays{{"a", ones({2})}, {"b", ones({3})}}),
               "b is f32[2] there, but f32[3] in the tree");
  EXPECT_FAILS(io::load(file, NamedArrays{{"a", ones({2}, int32)}, {"b", ones({2})}}), "a is f32[2] there, but i32[2]");
  EXPECT_FAILS(io::load_arrays(scratch / "missing"), "No such file");
  EXPECT_FAILS(io::load_arrays(scratch / "."), "it is a folder");
  EXPECT_FAILS(io::save(scratch / "no/folder", ones({1})), "No such file");
  EXPECT_FAILS(io::save(file, std::map<std::string, NamedArrays>{{"a", {{"b.c", 1}}}, {"a.b", {{"c", 2}}}}),
               "two arrays have the path");
  EXPECT_FAILS(io::save(file, ones({1}), {{"note", "\xff"}}), "UTF-8");
}

TEST_F(Files, EveryCutAndEveryAlteredByteIsAnError) {
  io::save(file, NamedArrays{{"a", arange(3.f)}, {"b", arange(3)}}, {{"note", "text"}});
  const std::string whole = contents(file);
  for (size_t at = 0; at < whole.size(); ++at) {
    put(whole.substr(0, at));
    EXPECT_THROW(io::load_arrays(file), io::FileError) << at;
    for (int bit = 0; bit < 8; ++bit) {
      put(std::string(whole).replace(at, 1, 1, static_cast<char>(whole[at] ^ (1 << bit))));
      EXPECT_THROW(io::load_arrays(file), io::FileError) << at << " " << bit;
    }
  }
  put(std::string(whole).replace(whole.size() - 1, 1, "x"));
  EXPECT_FAILS(io::load_arrays(file), "b does not match its checksum");
  put(whole + "x");
  EXPECT_FAILS(io::load_arrays(file), "too long");
  put(std::string(whole).replace(whole.find(R"(version":"1)"), 11, R"(version":"2)"));
  EXPECT_FAILS(io::load_arrays(file), "it has format version 2");
}

TEST_F(Files, AHeaderThatLiesIsRefused) {
  const auto entry = [](const char* name, const char* shape, const char* offsets) {
    return std::string("\"") + name + R"(":{"dtype":"F32","shape":[)" + shape + R"(],"data_offsets":[)" + offsets +
           "]}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {entry("a", "2", "0,8") + "," + entry("b", "1", "4,8"), "b overlaps"},
      {entry("a", "1", "4,8"), "a has a gap"},
      {entry("a", "1", "0,4") + "," + entry("a", "1", "4,8"), "a is there twice"},
      {entry("a", "2", "8,0"), "does not fill"},
      {entry("a", "4611686018427387906", "0,8"), "does not fill"},
      {entry("a", "0,4611686018427387904,4", "0,0"), "does not fill"},
      {entry("a", "1000000000000", "0,4000000000000"), "cut short"},
      {entry("a", "2", "18446744073709551608,0"), "overflows"},
      {entry("a", "-2", "0,8"), "negative"},
      {R"("a":{"dtype":"F8_E4M3","shape":[8],"data_offsets":[0,8]})", "F8_E4M3, which Ramie lacks"},
      {R"("a":{"dtype":"F32"})", "lacks its dtype, shape or data_offsets"},
      {R"("a":{"shape":)" + std::string(1 << 20, '['), "does not allow"},
  };
  for (const auto& [entries, cause] : cases) {
    put("{" + entries + "}", 8);
    EXPECT_FAILS(io::load_arrays(file), cause);
  }
  put("{}" + std::string(16 << 20, ' '), 0);
  EXPECT_FAILS(io::load_arrays(file), "the limit is 16777216");
}

TEST_F(Files, ADamagedNpyIsRefused) {
  io::save_npy(file, arange(6.f).reshape({2, 3}));
  const std::string whole = contents(file);
  for (size_t at = 0; at < whole.size(); ++at) {
    put(whole.substr(0, at));
    EXPECT_THROW(io::load_npy(file), io::FileError) << at;
  }
  put(std::string(whole).replace(whole.find("(2, 3)"), 26, "(4611686018427387910,), } "));
  EXPECT_FAILS(io::load_npy(file), "are not those of");
  put(std::string(whole).replace(whole.find("<f4"), 3, "|O8"));
  EXPECT_FAILS(io::load_npy(file), "which Ramie lacks");
  put(std::string(whole).replace(8, 2, "\xff\xff"));
  EXPECT_FAILS(io::load_npy(file), "the limit is 10000");
}

TEST_F(Files, TheFuzzTargetMeetsNoOtherFailure) {
  std::mt19937 random(0);
  for (const fs::path& seed : fs::directory_iterator(kFixtures)) {
    if (is_directory(seed)) continue;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = contents(seed);
      for (int edit = 0; edit < 3; ++edit) bytes[random() % bytes.size()] = bytes[random() % bytes.size()];
      EXPECT_NO_THROW(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()));
    }
  }
}

Inputs version(int number) { return Inputs(4, full({100'000}, number, int32)); }

TEST_F(Files, AWholeCheckpointLoadsWheneverItsWritersAreKilled) {
  const std::array versions = {version(1), version(2), version(3)};
  block_until_ready(versions);
  io::save(file, versions[0]);
  std::mt19937 random(0);
  std::set<int> seen;
  for (int trial = 0; trial < 200 || seen.size() < 2; ++trial) {
    std::array<pid_t, 2> writers{};
    for (pid_t& writer : writers) {
      writer = fork();
      if (writer == 0) {
        for (int i = trial;; ++i) io::save(file, versions[i % 3]);
      }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (500 * (trial % 40 + 1))));
    for (const pid_t writer : writers) kill(writer, SIGKILL);
    for (const pid_t writer : writers) waitpid(writer, nullptr, 0);
    const Inputs loaded = io::load(file, versions[0]);
    const int number = loaded[0][0].item<int>();
    ASSERT_TRUE(same(stack(loaded), stack(versions.at(number - 1))));
    seen.insert(number);
  }
  io::save(file, versions[0]);
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(file.parent_path())), 1);
}

TEST_F(Files, ASaveThatRunsOutOfRoomLeavesTheOldFile) {
  io::save(file, version(1));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit little{100'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &little);
  EXPECT_FAILS(io::save(file, version(2)), "File too large");
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_TRUE(same(stack(io::load(file, version(0))), stack(version(1))));
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(file.parent_path())), 1);
}

}  // namespace
}  // namespace ramie::testing
