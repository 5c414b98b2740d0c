#include "support/random_program.h"

#include <random>

#include "spmd/meshes.h"

namespace ramie::testing {
namespace {

unsigned seeds(unsigned usual) {
  const char* given = std::getenv("RAMIE_TEST_PROGRAMS");
  return given ? std::stoul(given) : usual;
}

/// Random work on blocks of [2, 2] that vary along any of the axes "x" and "y". Every choice is a statement of its own.
class RandomBody {
 public:
  RandomBody(unsigned seed, int depth, bool may_communicate, Inputs values)
      : random_(seed), depth_(depth), may_communicate_(may_communicate), values_(std::move(values)) {}

  Array run() {
    for (int steps = 2 + below(6); steps > 0; --steps) {
      const Array a = pick();
      const Array b = pick();
      const int family = below(depth_ > 0 ? 4 : 3);
      values_.push_back(family == 3 ? nested(a, b) : family > 0 && may_communicate_ ? collective(a) : local(a, b));
    }
    return tanh(values_.back() + pick());
  }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  Array pick() { return values_[below(2) == 0 ? values_.size() - 1 : below(values_.size())]; }
  const char* axis() { return below(2) == 0 ? "x" : "y"; }

  Array local(const Array& a, const Array& b) {
    switch (below(6)) {
      case 0: return sin(a * b);
      case 1: return tanh(matmul(a, b));
      case 2: return a - 0.5 * transpose(b)[0];
      case 3: return nn::relu(a + 0.013) + 0.1 * axis_index(axis());
      case 4: return where(b > 0.123, a, 0.3 * b);
      default: return b * a[axis_index(axis())];
    }
  }

  Array collective(const Array& a) {
    const char* name = axis();
    switch (below(7)) {
      case 0: return 0.5 * psum(a, name);
      case 1: return pmean(a, {"y", "x"});
      case 2: return pmax(a + 0.01 * axis_index(name), name);
      case 3: return all_gather(a[1], name);
      case 4: return 0.5 * psum_scatter(stack({a, cos(a)}), name);
      case 5: return all_to_all(a, name, {1, 0});
      default: return ppermute(a, name, {{1, 0}});
    }
  }

  Array nested(const Array& a, const Array& b) {
    const auto inner = [&](bool communicates) {
      return [*this, communicates, seed = random_(), captured = pick()](const Array& x) {
        return RandomBody(seed, depth_ - 1, communicates && may_communicate_, {captured, x}).run();
      };
    };
    const auto f = inner(true);
    const auto alone = inner(false);
    const auto step = [&](const Array& carry, const Array& x) { return std::pair{f(carry + x), carry[0]}; };
    switch (below(7)) {
      case 0: return jit(f)(a);
      case 1: return checkpoint(f)(a);
      case 2: return mean(vmap(f)(stack({a, b})), {0});
      case 3: {
        const auto [carry, ys] = scan(step, a, b);
        return 0.5 * (carry + ys);
      }
      case 4: return cond(mean(b) > 0.0456, alone, [](const Array& x) { return cos(x); }, a);
      case 5: return compute_on("host")(f)(a);
      default: {
        using Pair = std::pair<Array, Array>;
        const auto goes_on = [&](const Pair& c) { return c.first < 1 + (mean(b) > 0.0321); };
        return while_loop(goes_on, [&](const Pair& c) { return Pair{c.first + 1, alone(c.second)}; }, Pair{0, a},
                          {.max_steps = 2})
            .second;
      }
    }
  }

  std::mt19937 random_;
  int depth_;
  bool may_communicate_;
  Inputs values_;
};

using Function = std::function<Array(const Inputs&)>;

/// The inputs are whole, split over "x", and split over both. Each way gives blocks stacked as [2, 2, 2, 2].
Function on_mesh(unsigned seed) {
  const auto body = [seed](const Inputs& in) {
    return RandomBody(seed, 2, true, {in[0], in[1][0], in[2][{0, 0}]}).run()[{newaxis, newaxis}];
  };
  return [=](const Inputs& in) {
    const auto each = [&](const Array& a, const Array& b, const Array& c) { return body({a, b, c}); };
    return shard_map(each, {square_mesh(), {P(), P("x"), P("x", "y")}, P("x", "y"), seed % 5 != 0})(in[0], in[1],
                                                                                                    in[2]);
  };
}

Function on_one_device(unsigned seed) {
  return [seed](const Inputs& in) {
    const auto body = [&](const Array& row, const Array& own) {
      return RandomBody(seed, 2, true, {in[0], row, own}).run();
    };
    return vmap(vmap(body, {.in_axes = {std::nullopt, 0}, .axis_name = "y"}), {.axis_name = "x"})(in[1], in[2]);
  };
}

Inputs under_transform(unsigned which, const Function& f, const Inputs& in) {
  const auto gradient_of = [](Function g) { return grad([g](const Inputs& x) { return sum(sin(g(x))); }); };
  const auto repeated = [&](const Inputs& x) {
    return scan([&](const Array& carry, const Array& gain) { return std::pair{f({x[0], x[1] * gain, carry}), gain}; },
                x[2], counting({2}))
        .first;
  };
  switch (which % 6) {
    case 0: return gradient_of(f)(in);
    case 1: return jit(gradient_of(checkpoint(f)))(in);
    case 2: return vmap(gradient_of(f))(tree::map([](const Array& x) { return stack({x, cos(x)}); }, in));
    case 3: return gradient_of(repeated)(in);
    case 4: return jit(gradient_of([&](const Inputs& x) { return gradient_of(f)(x)[1]; }))(in);
    default: return {f(in), jvp(f, in, in).second};
  }
}

TEST(RandomPrograms, WithCollectivesHaveTheirMeaningOnOneDevice) {
  for (unsigned seed = 0; seed < seeds(48); ++seed) {
    const Inputs in = {sample({2, 2}, float64, seed), sample({2, 2, 2}, float64, seed + 1),
                       sample({2, 2, 2, 2}, float64, seed + 2)};
    EXPECT_TRUE(close(under_transform(seed, on_mesh(seed), in), under_transform(seed, on_one_device(seed), in), 1e-9))
        << "seed " << seed;
  }
}

TEST(RandomPrograms, GiveTheSameOnShardedArrays) {
  for (unsigned seed = 0; seed < seeds(24); ++seed) {
    const RandomProgram program{seed};
    const Inputs whole = program.inputs(float64);
    Inputs sharded;
    for (const Array& x : whole) {
      std::vector<std::string> free = {"x", "y"};
      PartitionSpec spec;
      for (const int64_t size : x.shape()) {
        AxisNames& names = spec.splits.emplace_back();
        if (size % 2 != 0 || free.empty()) continue;
        const auto chosen = free.begin() + (seed + sharded.size()) % free.size();
        names = *chosen;
        free.erase(chosen);
      }
      sharded.push_back(device_put(x, NamedSharding{square_mesh(), spec}));
    }
    EXPECT_TRUE(close(jit(program)(sharded), program(whole), 1e-9)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ramie::testing
