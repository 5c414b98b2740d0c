#include "support/random_program.h"

#include <ramie/embedding.h>
#include <ramie/linalg.h>
#include <ramie/spmd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "compiler/passes/passes.h"
#include "core/tracing/trace.h"
#include "support/row_program.h"

namespace ramie::testing {
namespace {

using Function = std::function<Inputs(const Inputs&)>;

/// RAMIE_TEST_PROGRAMS asks for a longer run.
unsigned program_count() {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  return given ? std::stoul(given) : 120;
}

Array total(const Inputs& arrays) {
  Array all = 0;
  for (const Array& x : arrays) all += mean(sin(x));
  return all;
}

Inputs scaled(const Inputs& x, double factor) {
  return tree::map([&](const Array& leaf) { return factor * leaf; }, x);
}

Inputs converted(const Inputs& x, DType dtype) {
  return tree::map([&](const Array& leaf) { return leaf.astype(dtype); }, x);
}

/// Whether rounding alone changes the eager result, as it does the gradient of a sort whose keys nearly tie.
bool needs_more_precision(const Function& f, const Inputs& x) {
  return !close(f(x), converted(f(converted(x, float64)), float32), 1e-4);
}

/// The function under the transform that `choice` picks.
Function transformed(const Function& f, unsigned choice) {
  switch (choice % 5) {
    case 0: return grad([f](const Inputs& x) { return total(f(x)); });
    case 1: return [f](const Inputs& x) { return jvp(f, x, scaled(x, 0.5)).second; };
    case 2:
      return [f](const Inputs& x) {
        return vmap(f)(tree::map([](const Array& leaf) { return stack({leaf, -leaf}); }, x));
      };
    case 3: return jit(f);
    default: return f;
  }
}

class RandomPrograms : public ::testing::TestWithParam<unsigned> {
 protected:
  const unsigned seed = GetParam();
  const RandomProgram program{seed};
};

TEST_P(RandomPrograms, CompiledEqualsEagerUnderAStackOfTransforms) {
  const Function f = transformed(transformed(program, seed), seed / 5);
  const Inputs x = program.inputs(float64);
  const Inputs expected = f(x);
  const auto compiled = jit(f);
  EXPECT_TRUE(close(compiled(x), expected, 1e-9));
  EXPECT_TRUE(close(compiled(scaled(x, 1)), expected, 1e-9)) << "\nwith the arguments donated";

  const Setting guarded("guard_pages", true);
  EXPECT_TRUE(close(compiled(scaled(x, 1)), expected, 1e-9)) << "\nbetween guard pages";
}

TEST_P(RandomPrograms, CheckpointsAndRegionsChangeNoValueAndHostWorkStaysOnTheHost) {
  const auto stacked = [&](const Function& f) { return transformed(transformed(f, seed % 3), seed / 3); };
  const Inputs x = program.inputs(float64);
  const Inputs expected = stacked(RandomProgram{seed, program.depth, true})(x);
  const Profile profile;
  EXPECT_TRUE(close(stacked(program)(x), expected, 1e-9));
  EXPECT_TRUE(close(jit(stacked(program))(x), expected, 1e-9));
  for (const Launch& launch : profile.launches()) {
    if (launch.place == "host") continue;
    EXPECT_THAT(launch.ops, ::testing::Each(::testing::Not(::testing::AnyOf("sinh", "cosh", "asinh"))));
  }
}

TEST_P(RandomPrograms, CompiledEqualsEagerWithIntegerResults) {
  const DType dtype = std::array{int8, uint8, int16, int32, uint32, int64, uint64}[seed % 7];
  const Function f = [&](const Inputs& x) {
    Inputs results;
    for (const Array& y : RandomProgram{seed, 1}(x)) {
      const Array whole = astype(ravel(99 * sin(y) + 99.37), int32).astype(dtype);
      const Array mixed = (whole * whole - flip(whole, {0})) ^ (whole >> 2);
      results.insert(results.end(), {cumsum(mixed), sum(mixed % 7), argmax(mixed), argsort(mixed),
                                     whole.at(whole % 3).add(mixed), whole < mixed});
    }
    return results;
  };
  const Inputs x = program.inputs(float64);
  EXPECT_TRUE(close(jit(f)(x), f(x), 0));
}

TEST_P(RandomPrograms, CompiledEqualsEagerInFloat32) {
  const Setting guarded("guard_pages", true);
  const RandomProgram flat{seed, 1};
  const Inputs x = flat.inputs(float32);
  const auto agree = close(jit(flat)(x), flat(x), 1e-4);
  if (!agree && needs_more_precision(flat, x)) GTEST_SKIP() << "float32 does not determine the result";
  EXPECT_TRUE(agree);
}

TEST(RandomProgramsInFloat32, AreExcusedOnlyWhereRoundingDecides) {
  const RandomProgram flat{0, 1};
  const Inputs x = flat.inputs(float32);
  EXPECT_FALSE(needs_more_precision(flat, x));
  EXPECT_TRUE(needs_more_precision([](const Inputs& in) { return Inputs{(in[0] + 1e8) - 1e8}; }, x));
}

TEST_P(RandomPrograms, GradientMatchesFiniteDifferences) {
  const auto f = [&](const Inputs& x) { return total(program(x)); };
  const Inputs x = program.inputs(float64);
  const Inputs gradient = grad(f)(x);
  Array slope = 0;
  for (size_t i = 0; i < x.size(); ++i) slope += sum(gradient[i] * x[i]);
  EXPECT_TRUE(close(slope, (f(scaled(x, 1 + 1e-7)) - f(scaled(x, 1 - 1e-7))) / 2e-7, 1e-6));
}

TEST_P(RandomPrograms, BatchingMatchesALoop) {
  const Inputs x = program.inputs(float64);
  const Inputs expected = tree::map([](auto a, auto b) { return stack({a, b}); }, program(x), program(scaled(x, -1)));
  EXPECT_TRUE(close(transformed(program, 2)(x), expected, 1e-9));
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomPrograms, ::testing::Range(0U, program_count()));

class RowPrograms : public ::testing::TestWithParam<unsigned> {};

TEST_P(RowPrograms, CompiledEqualsEagerOnAnyNumberOfThreads) {
  const unsigned seed = GetParam();
  const Setting threads("threads", std::array{2, 1, 3, 2, 8}[seed % 5]);
  const RowProgram program{seed};
  const Function f = transformed(program, std::array{0, 4, 0, 1, 0, 4, 2}[seed % 7]);
  const Inputs x = program.inputs(float64);
  const Inputs expected = f(x);
  // Some programs magnify rounding, by as much as they do a change of their inputs in the last places.
  const Inputs nudged = f(scaled(x, 1 + 0x1p-50));
  double bound = 1e-11;
  for (size_t i = 0; i < expected.size(); ++i)
    bound = std::max(bound, 100 * max(abs(nudged[i] - expected[i]) / (1 + abs(expected[i]))).item<double>());
  const auto compiled = jit(f);
  EXPECT_TRUE(close(compiled(x), expected, bound));
  EXPECT_TRUE(close(compiled(scaled(x, 1)), compiled(x), 0)) << "\nwith the arguments donated";

  const Setting guarded("guard_pages", true);
  EXPECT_TRUE(close(compiled(scaled(x, 1)), expected, bound)) << "\nbetween guard pages";
}

INSTANTIATE_TEST_SUITE_P(Seed, RowPrograms, ::testing::Range(0U, program_count() / 3));

class TightBudgets : public ::testing::TestWithParam<unsigned> {};

TEST_P(TightBudgets, AreMetAndChangeNoGradient) {
  const RandomProgram program{GetParam()};
  const Inputs x = program.inputs(float64);
  const auto loss = [&](const Inputs& all) { return total(program(all)); };
  const auto under = [&](size_t bytes) { return jit(grad(checkpoint(loss, checkpoint_policies::budget(bytes)))); };
  const size_t least = least_budget_in(message_of([&] { under(0).memory(x); }));
  for (const size_t bytes : {least, least + least / 4}) {
    const auto compiled = under(bytes);
    EXPECT_LE(compiled.memory(x).working_bytes.at("device"), bytes);
    EXPECT_TRUE(close(compiled(x), grad(loss)(x), 1e-9)) << "\nunder a budget of " << bytes;
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, TightBudgets, ::testing::Range(0U, program_count() / 3));
INSTANTIATE_TEST_SUITE_P(KeptValueMadeDuringTheBackwardPass, TightBudgets, ::testing::Values(147U));

// Programs for the passes that random ones give no work.

void factor_small_matrices() {
  jit([](const Array& a) { return linalg::cholesky(a); }).compiled_text(placeholder({100, 2, 2}, float32));
}

void stream_from_the_host() {
  const auto twice = [](const Array& x, const Array& ws) {
    const auto fetch = [](const Array& h, const Array& w) { return std::pair{h, sin(device_put(w, "device"))}; };
    const auto use = [](const Array& h, const Array& w) { return std::pair{h * w, std::nullopt}; };
    return scan(use, x, scan(fetch, x, ws).second).first;
  };
  jit(twice).compiled_text(placeholder({64}, float32), device_put(sample({40, 64}, float32, 0), "host"));
}

void sum_on_a_gpu() {
  for (const Device gpu : devices("cuda"))
    jit([](const Array& x) { return cumsum(x); }).compiled_text(device_put(ones({1000}), gpu));
}

void reduce_twice() {
  const Setting devices("cpu_devices", 2);
  const auto both = [](const Array& x) { return psum(x, "i") * psum(sin(x), "i"); };
  jit(shard_map(both, {make_mesh({2}, "i"), P("i"), P()})).compiled_text(placeholder({8}, float32));
}

void update_two_tables() {
  using Bags = embedding::EmbeddingBagCollection;
  const Bags bags({{"a", 10, 4, {}, {}, embedding::SGD(0.1)}}, 0);
  const embedding::KeyedJagged batch({"a"}, array({1, 2}), {array({1, 1})});
  const auto step = [&](const Bags& own) {
    return own.apply_gradients(grad([&](const Bags& now) { return sum(sin(now(batch))); })(own));
  };
  jit([&](const Bags& a, const Bags& b) { return std::pair{step(a), step(b)}; }).compiled_text(bags, bags);
}

void sum_many_updates() {
  jit([](const Array& x, const Array& at) {
    return x.at(at).add(1);
  }).compiled_text(placeholder({8}, float32), placeholder({5000}, int32));
}

void draw_in_a_loop_and_convolve() {
  jit([](const Array& x, const Array& keys) {
    const auto step = [](const Array& total, const Array& key) {
      return std::pair{total + random::normal(key, {}), total};
    };
    return conv(x, x) * scan(step, zeros({}), keys).first;
  }).compiled_text(placeholder({2, 2, 2}, float32), placeholder({20}, prng_key));
}

/// Few processors have the instruction, so the pass is told that this one does.
bool pairs_halves_where_it_can() {
  const detail::Type type{bfloat16, {256, 256}};
  const auto program =
      detail::trace_program({type, type}, [](const detail::Arrays& x) { return detail::Arrays{matmul(x[0], x[1])}; });
  return to_string(*detail::pair_halves(*program, detail::Target({"x86-64-v4", 64, true}))) != to_string(*program);
}

void differentiate_a_batch() {
  const auto iterated = [](Array x) {
    for (int i = 0; i < 4; ++i) x = x * (1 - x);
    return x;
  };
  jit(vmap(jacfwd(iterated))).compiled_text(zeros({64, 16}));
}

TEST(RandomProgramsTogether, GiveEveryPassSomethingToChange) {
  if (devices("cuda").empty()) GTEST_SKIP() << "one pass is for GPUs";
  namespace fs = std::filesystem;
  const fs::path folder = ::testing::TempDir() + "ramie_passes_" + std::to_string(getpid());
  const Setting dump("dump", folder.string());
  const Setting threads("threads", 2);
  std::map<std::string, bool> changed;
  std::string listings;
  const auto read_dumps = [&] {
    std::string before;
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder), {})) {
      const std::string name = file.stem();
      const std::string stage = name.substr(name.rfind('-') + 1);
      const std::string text = (std::stringstream() << std::ifstream(file).rdbuf()).str();
      changed[stage] |= text != std::exchange(before, text);
      if (stage == "kernels") listings += text;
    }
    fs::remove_all(folder);
  };
  for (const auto& compile_one :
       {factor_small_matrices, stream_from_the_host, sum_on_a_gpu, reduce_twice, update_two_tables, sum_many_updates,
        draw_in_a_loop_and_convolve, differentiate_a_batch}) {
    compile_one();
    read_dumps();
  }
  changed["pair_halves"] = pairs_halves_where_it_can();
  const auto all_changed = [&] { return std::ranges::all_of(changed, [](const auto& entry) { return entry.second; }); };
  for (unsigned seed = 1'000'000; seed < 1'000'012 || (seed < 1'000'200 && !all_changed()); ++seed) {
    jit(transformed(seed % 4 == 0 ? checkpoint(RowProgram{seed}) : transformed(RowProgram{seed}, 3), 0))
        .compiled_text(RowProgram{seed}.inputs(float32));
    read_dumps();
  }
  EXPECT_GT(changed.size(), 10);
  for (const auto& [stage, did_change] : changed) EXPECT_TRUE(did_change) << stage;
  EXPECT_THAT(listings, HasSubstr("  scan of ")) << "no loop was compiled whole";
}

}  // namespace
}  // namespace ramie::testing
