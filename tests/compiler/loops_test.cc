#include "support/compare.h"

namespace ramie::testing {
namespace {

using Pair = std::pair<Array, Array>;

TEST(Loops, InvariantsAndAWeightsGradientLeaveTheScan) {
  const auto loss = [](const Array& w, const Array& xs) {
    const auto step = [&](const Array& h, const Array& x) { return std::pair{tanh(matmul(h, w) + x), std::nullopt}; };
    return sum(scan(step, xs[0], xs).first);
  };
  const auto with_a_tied_weight = [](const Array& w, const Array& xs) {
    const auto step = [&](const Array& h, const Array& x) {
      return std::pair{matmul(tanh(matmul(h, w) + x * w[0]), transpose(w)), std::nullopt};
    };
    return sum(scan(step, xs[0], xs).first);
  };
  const auto with_invariant = [](const Array& w, const Array& xs) {
    return scan([&](const Array& h, const Array& x) { return std::pair{matmul(h, sin(w)) + x, h}; }, xs[0], xs).second;
  };
  const Array w = sample({32, 32}, float64, 1, -0.3, 0.3);
  const Array xs = sample({10, 8, 32}, float64, 2);
  const auto launches_outside_loops = [&](const char* op, const auto& f) {
    EXPECT_TRUE(close(jit(f)(w, xs), f(w, xs), 1e-12));
    return std::ranges::count_if(launches_of(f, w, xs), [&](const Launch& launch) {
      return std::ranges::count(launch.ops, op) > 0 && std::ranges::count(launch.ops, "scan") == 0;
    });
  };
  EXPECT_EQ(launches_outside_loops("matmul", grad(loss)), 1);
  EXPECT_EQ(launches_outside_loops("matmul", grad(with_a_tied_weight)), 2);
  EXPECT_EQ(launches_outside_loops("sin", with_invariant), 1);
}

TEST(Loops, ATotalOfWhatIsNoSumIsNotSharedAmongThreads) {
  const Setting threads("threads", 2);
  const Array xs = sample({50, 4096}, float64, 1, 0.999, 1.001);
  const Array ids = sample({4096}, int32, 2, 0, 3);
  const std::function<Array(const Array&)> terms[] = {
      [](const Array& x) { return max(x); }, [](const Array& x) { return min(x); },
      [](const Array& x) { return prod(x); }, [&](const Array& x) { return ones({3}, float64).at(ids).add(x); }};
  for (const auto& term : terms) {
    const auto f = [&](const Array& all) {
      const auto step = [&](const Pair& c, const Array& x) {
        return std::pair{Pair{sin(c.first) + x, c.second + term(x)}, std::nullopt};
      };
      const Pair last = scan(step, Pair{ones({4096}, float64), zeros(term(xs[0]).shape(), float64)}, all).first;
      return Inputs{last.first, last.second};
    };
    EXPECT_TRUE(close(jit(f)(xs), f(xs), 1e-12));
  }
}

/// Checks the values, and that a loop of at least 100 steps is not run as a kernel for each.
void expect_one_function(const auto& f, const auto&... arguments) {
  const Setting guarded("guard_pages", true);
  EXPECT_TRUE(close(jit(f)(arguments...), f(arguments...), 1e-12));
  EXPECT_LT(launches_of(f, arguments...).size(), 20);
}

TEST(WholeLoops, HoldSmallMatricesAndTheirGradient) {
  const auto loss = [](const Array& a, const Array& xs) {
    const auto step = [&](const Array& p, const Array& x) {
      const Array next = tanh(matmul(matmul(a, p), transpose(a)) + outer(x, x));
      return Pair{next, sum(next * next)};
    };
    return mean(scan(step, a, xs, {.reverse = true}).second);
  };
  expect_one_function(grad(loss), sample({3, 3}, float64, 1, -0.5, 0.5), sample({100, 3}, float64, 2));
}

TEST(WholeLoops, HoldBranchesAndInnerLoops) {
  const auto collatz_steps = [](const Array& starts) {
    const auto advance = [](const Pair& state) {
      const auto halve = [](const Array& n) { return n >> 1; };
      return Pair{
          cond(state.first % 2 == 0, halve, [](const Array& n) { return 3 * n + 1; }, state.first), state.second + 1};
    };
    const auto step = [&](const Array& longest, const Array& n) {
      const Array steps = while_loop([](const Pair& state) { return state.first > 1; }, advance, Pair{n, 0 * n}).second;
      return Pair{maximum(longest, steps), steps};
    };
    const auto [longest, all] = scan(step, zeros({}, int32), starts);
    return Inputs{longest, all};
  };
  expect_one_function(collatz_steps, arange(1, 101));
  EXPECT_EQ(jit(collatz_steps)(arange(1, 101))[0].item<int>(), 118);
}

TEST(WholeLoops, IndexAndUpdateLargeTablesInPlace) {
  const auto f = [](const Array& table, const Array& ids) {
    const auto step = [](const Array& t, const Array& id) { return Pair{t.at(id).add(sin(t[id + 1])), t[id]}; };
    const auto [last, seen] = scan(step, table, ids);
    return Inputs{last, seen, table};
  };
  expect_one_function(f, sample({400, 3}, float64, 1), sample({300}, int32, 2, -450, 450));
}

TEST(WholeLoops, KeepTheOldValueOfATableThatIsReadAfterItsUpdate) {
  const auto f = [](const Array& table, const Array& ids) {
    const auto step = [](const Array& t, const Array& id) {
      const Array next = t.at(id).add(1);
      return Pair{next, t[id] * next[id]};
    };
    return scan(step, table, ids).second;
  };
  for (const int64_t rows : {5, 2000}) {
    const Array table = sample({rows}, float64, 1);
    const Array ids = sample({100}, int32, 2, 0, 5);
    EXPECT_TRUE(close(jit(f)(table, ids), f(table, ids), 1e-12));
  }
}

TEST(WholeLoops, AreTheSameKindOfCodeAtEverySize) {
  const auto f = [](const Array& start, const Array& times) {
    const auto step = [](const Array& h, const Array& t) { return std::pair{tanh(0.9 * h + t), max(h)}; };
    const auto [last, peaks] = scan(step, start, times);
    return Inputs{last, peaks};
  };
  const Array times = sample({100}, float64, 2);
  for (const int64_t size : {1, 17, 128, 129, 512, 513, 5000}) {
    const Array start = sample({size}, float64, 1);
    expect_one_function(f, start, times);
    const std::string text = jit(f).compiled_text(start, times);
    EXPECT_THAT(text, HasSubstr("scan of 100 steps"));
    EXPECT_EQ(text.find("unrolled on") == std::string::npos, size > 128) << size;
  }
}

TEST(WholeLoops, HoldScattersConcatenationsRunningTotalsAndSorts) {
  const auto f = [](const Array& start, const Array& places) {
    const auto step = [](const Array& h, const Array& at) {
      const Array marked = h.at(at).add(h[at] * 0.5).at(at + 1).set(0.25);
      const std::vector<Array> parts = split(marked, 6);
      const Array mixed = concatenate({parts[5], parts[0], parts[3], parts[1], parts[4], parts[2]});
      return std::pair{sin(cumsum(sort(mixed), {.reverse = true}) / h.size()), cummax(mixed)[at]};
    };
    const auto [last, seen] = scan(step, start, places);
    return Inputs{last, seen};
  };
  for (const int64_t size : {6, 60, 510, 516, 4998})
    expect_one_function(f, sample({size}, float64, 1), sample({100, 3}, int32, 2, 0, static_cast<double>(size - 1)));
}

TEST(WholeLoops, UpdateALargeArrayInPlaceThoughTheyReadIt) {
  const auto f = [](const Array& start) {
    return fori_loop(1, 1000, [](const Array& i, const Array& x) { return x.at(i).set(x[i - 1] * 0.5 + x[7]); }, start);
  };
  const Array x = sample({100'000}, float64, 1);
  expect_one_function(f, x);
  EXPECT_LT(jit(f).memory(x).working_bytes.at("device"), 1000);
}

}  // namespace
}  // namespace ramie::testing
