#include <ramie/custom_op.h>
#include <ramie/linalg.h>

#include <fstream>
#include <thread>

#include "support/compare.h"
#include "support/scratch.h"

namespace ramie::testing {
namespace {

using ::testing::ElementsAre;

const Array kThree = placeholder({3}, float32);

TEST(Handle, CompilesWithoutRunningAndKeepsWhatItCaptured) {
  Array weights = array({1.0F, 2.0F, 3.0F});
  const Profile profile;
  Compiled handle =
      jit([&](const Array& x, int copies) { return std::pair{x * weights * copies, x}; }).compile(kThree, 2);
  EXPECT_THAT(profile.launches(), ::testing::IsEmpty());
  jit([](const Array& w) { return w + 1; }, {.donate_argnums = {0}})(weights);

  const std::vector<float> x = {1, 1, 2};
  std::array<std::array<float, 3>, 2> y{};
  handle({x}, {y[0], y[1]});
  EXPECT_THAT(y, ElementsAre(ElementsAre(2, 4, 12), ElementsAre(1, 1, 2)));
  EXPECT_EQ(profile.traces() + profile.compiles(), 4);
  EXPECT_EQ(handle.outputs().at(1).shape(), Shape{3});
}

TEST(Handle, AnOutputMayOverlapAnInputAndIsThenLeftAloneByAFailure) {
  const auto f = [](const Array& x) {
    debug::check(x[0] < 5, "too large: {}", {x[0]});
    return flip(x) * 2;
  };
  Compiled handle = jit(f).compile(kThree);
  std::array<float, 4> memory = {1, 2, 3, 4};
  handle({std::span(memory).first(3)}, {std::span(memory).last(3)});
  EXPECT_THAT(memory, ElementsAre(1, 6, 4, 2));
  EXPECT_FAILS(handle({std::span(memory).last(3)}, {std::span(memory).first(3)}), "too large: 6");
  EXPECT_THAT(memory, ElementsAre(1, 6, 4, 2));
}

TEST(Handle, MemoryOfAnotherTypeOrSizeIsRefused) {
  Compiled handle = jit([](const Array& x) { return std::pair{x, x}; }).compile(kThree);
  std::array<float, 3> right{};
  std::array<double, 3> wide{};
  float one = 0;
  EXPECT_FAILS(handle({wide}, {right, right}), "input 0 must be f32[3], not f64[3]");
  EXPECT_FAILS(handle({right}, {right, one}), "output 1 must be f32[3], not f32[1]");
  EXPECT_FAILS(handle({right}, {right}), "there must be 2 outputs, not 1");
  EXPECT_FAILS(handle({right}, {right, right}), "output 1 overlaps an earlier one");
}

TEST(Handle, WhatWouldAllocateMustBeAskedFor) {
  const auto f = jit([](const Array& a) { return linalg::eigvalsh(pad(a, {{0, 15}, {0, 15}}))[Slice{15}]; });
  const Array a = placeholder({2, 2}, float64);
  EXPECT_FAILS(f.compile(a), "the factorize of f64[17,17] at compiled_test.cc");
  std::array<double, 2> values{};
  f.compile(CompileOptions{.may_allocate = true}, a)({std::array{2.0, 1.0, 1.0, 2.0}}, {values});
  EXPECT_THAT(values, ElementsAre(::testing::DoubleEq(1), ::testing::DoubleEq(3)));
  const Buffer buffer({3}, float32);
  EXPECT_FAILS(jit([&](const Array& x) { return x + buffer; }).compile(kThree), "cannot use a Buffer");
}

TEST(Handle, CopiesRunAtOnceButOneHandleDoesNot) {
  const Compiled original = jit([](const Array& x) { return cumsum(x + 1)[-1]; }).compile(kThree);
  std::vector<std::jthread> threads;
  for (const float own : {1.0F, 2.0F, 3.0F, 4.0F}) {
    threads.emplace_back([own, handle = original]() mutable {
      for (int i = 0; i < 20'000; ++i) {
        float total = 0;
        handle({std::array{own, own, own}}, {total});
        ASSERT_EQ(total, 3 * own + 3);
      }
    });
  }
  std::optional<Compiled> nested;
  float value = 0;
  const auto again = pure_callback([&](const Array& x) { return (*nested)({value}, {value}), x; }, zeros({}));
  nested = jit(again).compile(CompileOptions{.may_allocate = true}, zeros({}));
  EXPECT_FAILS((*nested)({value}, {value}), "it is running already");
}

TEST(Handle, IsSavedWithItsLibraryCallsLoopsAndChecks) {
  const Array w = sample({20, 20}, float32, 1);
  const auto f = jit([&](const Array& x) {
    debug::check(x[0] < 5, "{} is too large", {x[0]});
    const Array solved = linalg::solve(matmul(w, transpose(w)) + eye(20), x);
    const Array filtered = conv(solved.reshape({1, 20, 1}), ones({1, 1, 1})).reshape({20});
    return cond(x[1] > 0, [](const Array& y) { return tan(y); }, [](const Array& y) { return -y; }, filtered);
  });
  const Scratch folder;
  f.compile(CompileOptions{.may_allocate = true}, placeholder({20}, float32)).save(folder / "f.ramie");
  Compiled loaded = load_exported(folder / "f.ramie");
  EXPECT_THAT(loaded.input_types().at(0).shape(), ElementsAre(20));
  std::vector<float> x = sample({20}, float32, 2).to_vector<float>(), y(20);
  for (const float second : {1.0F, -1.0F}) {
    x[1] = second;
    loaded({x}, {y});
    EXPECT_TRUE(close(array(y), f(array(x)), 1e-6));
  }
  x[0] = 7;
  EXPECT_THAT(message_of([&] { loaded({x}, {y}); }), ContainsRegex("compiled_test.cc:[0-9]+: check: 7 is too large"));
}

TEST(Handle, RefusesAFileThatIsNotWholeOrNotOne) {
  const Scratch folder;
  jit([](const Array& x) { return exp(x); }).compile(kThree).save(folder / "f.ramie");
  const std::string whole = (std::ostringstream() << std::ifstream(folder / "f.ramie").rdbuf()).str();
  const auto load = [&](const std::string& bytes) {
    std::ofstream(folder / "other") << bytes;
    return load_exported(folder / "other");
  };
  for (size_t i = 8; i < whole.size(); i += 13) {
    std::string changed = whole;
    changed[i] ^= 1;
    EXPECT_FAILS(load(changed), "it is damaged");
    EXPECT_FAILS(load(whole.substr(0, i + 8)), i + 8 < whole.size() ? "it is damaged" : "nothing was thrown");
  }
  EXPECT_FAILS(load(std::string(whole).replace(6, 1, "\x09")), "version 9");
  EXPECT_FAILS(load(""), "not a compiled function");
  EXPECT_FAILS(load_exported(folder / "absent"), "No such file");
}

}  // namespace
}  // namespace ramie::testing
