#include <thread>

#include "modules.h"

namespace ramie::testing {
namespace {

struct Recursive {
  RAMIE_FIELDS();

  Array operator()(const Array& x, bool again) const { return nn::jit(&Recursive::body)(*this, x, again); }
  Array body(const Array& x, bool again) const {
    ++calls;
    return (again ? (*this)(x, false) : x) + 1;
  }
};

TEST(Lift, AJittedMethodMayCallItself) {
  calls = 0;
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(holds(Recursive()(1, true), {3}));
    EXPECT_EQ(calls, 2);
  }
}

/// Each kind has traces of its own.
template <int Kind>
struct Foo {
  int factor = 0;
  RAMIE_FIELDS(factor);

  Array operator()(const Array& x) const {
    ++calls;
    return x * factor;
  }
};

template <int Kind>
void expect_shared_traces(const auto& call) {
  calls = 0;
  for (const int factor : {1, 1, 2, 2}) {
    EXPECT_TRUE(holds(call(Foo<Kind>{factor}, ones({})), {1.0 * factor}));
    EXPECT_EQ(calls, factor) << Kind;
  }
}

constexpr auto kOwnTransform = [](auto f) { return ramie::checkpoint(ramie::jit(f)); };

TEST(Lift, EqualInstancesShareATraceInEveryForm) {
  expect_shared_traces<0>([](auto foo, const Array& x) { return nn::jit(foo)(x); });
  expect_shared_traces<1>([](auto foo, const Array& x) { return nn::remat(foo)(x); });
  expect_shared_traces<2>([](auto foo, const Array& x) { return nn::lift(kOwnTransform)(foo)(x); });
  expect_shared_traces<3>([](auto foo, const Array& x) { return nn::Jit<Foo<3>>(foo)(x); });
  expect_shared_traces<4>([](auto foo, const Array& x) { return nn::Remat<Foo<4>>(foo)(x); });
  expect_shared_traces<5>(
      [](auto foo, const Array& x) { return nn::Lifted<Foo<5>, std::decay_t<decltype(kOwnTransform)>>(foo)(x); });
  expect_shared_traces<6>([](auto foo, const Array& x) { return nn::jit(&Foo<6>::operator())(foo, x); });
  expect_shared_traces<7>([](auto foo, const Array& x) { return nn::remat(&Foo<7>::operator())(foo, x); });
  expect_shared_traces<8>(
      [](auto foo, const Array& x) { return nn::lift(kOwnTransform)(&Foo<8>::operator())(foo, x); });
}

TEST(Lift, AParentsKeyHasItsChildrensFields) {
  const auto parent = [](int a, int b) { return nn::jit(nn::Sequential(Foo<9>{a}, Foo<9>{b}))(ones({})); };
  calls = 0;
  for (const auto& [a, b, traces] : {std::array{1, 2, 1}, {1, 2, 1}, {3, 4, 2}, {-1, 1, 3}, {-2, 1, 4}}) {
    EXPECT_TRUE(holds(parent(a, b), {1.0 * a * b}));
    EXPECT_EQ(calls, 2 * traces);
  }
}

TEST(Lift, EqualSiblingsShareATraceAndKeepTheirOwnState) {
  std::array<nn::Jit<Counter>, 3> siblings;
  calls = 0;
  for (int i = 0; i < 3; ++i) {
    for (int call = 0; call <= i; ++call) EXPECT_TRUE(holds(siblings[i](zeros({7})), std::vector<double>(7, call + 1)));
  }
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(holds(stack(tree::leaves(siblings)), {1, 2, 3}));
}

TEST(Lift, DropoutDrawsAsWithoutJitAlsoInAScan) {
  nn::Dropout plain = block().dropout;
  auto jitted = nn::jit(plain);
  const auto step = [](nn::Jit<nn::Dropout> layer, const Array& x) {
    const Array y = layer(x);
    return std::pair{layer, y};
  };
  const Array scanned = ramie::scan(step, jitted, ones({3, 64})).second;
  for (int i = 0; i < 3; ++i) {
    const Array mask = plain(ones({64}));
    EXPECT_TRUE(same(jitted(ones({64})), mask));
    EXPECT_TRUE(same(scanned[i], mask));
    EXPECT_FALSE(same(scanned[(i + 1) % 3], mask));
  }
}

void expect_as_plain(auto lifted) {
  Block plain = block();
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(alike(nn::value_and_grad(kLoss)(lifted, batch()), nn::value_and_grad(kLoss)(plain, batch())));
    EXPECT_TRUE(close(lifted(batch()), plain(batch()), 1e-5));
    EXPECT_TRUE(alike(lifted, plain));
  }
}

TEST(Lift, ChangesNoValueGradientStatisticOrPath) {
  expect_as_plain(nn::remat(block()));
  expect_as_plain(nn::remat(nn::jit(block()), checkpoint_policies::dots_saveable));
  expect_as_plain(nn::compute_on("host")(block()));
}

TEST(Lift, AReadOnlyCollectionIsPartOfTheKey) {
  nn::Jit<Counter> counter;
  counter(1);
  nn::freeze(counter, nn::collection("counters"));
  EXPECT_FAILS(counter(1), "count is read-only");
  nn::unfreeze(counter);
  EXPECT_TRUE(holds(counter(1), {3}));
}

TEST(Lift, RefusesWhatAHitCouldNotRepeat) {
  Foo<10> foo{1};
  EXPECT_FAILS(nn::jit([](Foo<10>& own) { ++own.factor; })(foo), "static fields");
  Counter counter;
  EXPECT_FAILS(nn::jit([](Counter& a, Counter& b) { return a(b(0)); })(counter, counter), "passed twice");
  EXPECT_FAILS(nn::jit(&Counter::operator())(std::as_const(counter), 0), "argument 0.count, which is const");
  EXPECT_FAILS(nn::remat(counter)(0), "argument 0.count, which is const or a temporary");
  EXPECT_FAILS(nn::jit([](Counter& own) { return own(zeros({2})) + zeros({3}); })(counter), "f32[3]");
  EXPECT_TRUE(holds(counter.count, {0}));
}

TEST(Lift, ThreadsShareTheTraces) {
  std::array<nn::Remat<Counter>, 4> counters;
  {
    std::vector<std::jthread> threads;
    for (auto& counter : counters) {
      threads.emplace_back([&] {
        for (int i = 0; i < 50; ++i) counter(zeros({i % 3}));
      });
    }
  }
  EXPECT_TRUE(holds(stack(tree::leaves(counters)), {50, 50, 50, 50}));
}

TEST(Lift, CondKeepsTheChangesOfTheBranchTaken) {
  Counter counter;
  const auto skip = [](Counter& /*own*/, const Array& x) { return -x; };
  EXPECT_TRUE(holds(nn::cond(true, &Counter::operator(), skip, counter, ones({})), {2}));
  EXPECT_TRUE(holds(nn::cond(false, &Counter::operator(), skip, counter, ones({})), {-1}));
  EXPECT_TRUE(holds(counter.count, {1}));
}

TEST(Lift, MixedPrecisionKeepsFloat32Weights) {
  nn::MixedPrecision<Block> mixed = block();
  Block plain = block();
  const auto [loss, grads] = nn::value_and_grad(kLoss)(mixed, batch());
  const auto [exact, exact_grads] = nn::value_and_grad(kLoss)(plain, batch());
  EXPECT_TRUE(close(loss, exact, 0.02));
  EXPECT_FALSE(close(loss, exact, 1e-6));
  const Array& exact_slopes = exact_grads.linear.weight;
  EXPECT_LT((vector_norm(grads.linear.weight - exact_slopes) / vector_norm(exact_slopes)).item<double>(), 0.04);
  EXPECT_TRUE(close(tree::leaves(mixed), tree::leaves(plain), 1e-3));
}

}  // namespace
}  // namespace ramie::testing
