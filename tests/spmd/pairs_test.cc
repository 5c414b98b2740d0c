#include <ramie/nn.h>

#include "spmd/meshes.h"

// Every transform around every other. Each is applied so that it maps an array of rows to one like it, and has a
// meaning that uses no transform: the function itself or, for a derivative, its finite differences.

namespace ramie::testing {
namespace {

using Rows = std::function<Array(const Array&)>;

constexpr int64_t kColumns = 3;

Array column_weights() { return array({0.5, -1.25, 2.0}); }

/// It mixes the columns of a row, and no two rows.
Array base(const Array& x) { return tanh(x * column_weights() + sum(sin(x), {-1, true})) * x; }

Array along(const Rows& f, const Array& x, const Array& direction) {
  constexpr double kStep = 2e-3;
  const auto across = [&](double step) { return f(x + step * direction) - f(x - step * direction); };
  return (8 * across(kStep) - across(2 * kStep)) / (12 * kStep);
}

Array weighted(const Array& y) { return sum(y * column_weights(), {-1}); }

/// A function that can be a static field. Each differs from all others.
struct Body {
  bool operator==(const Body& other) const { return serial == other.serial; }

  static inline int count = 0;
  Rows f;
  int serial = count++;
};

struct Holder {
  Array operator()(const Array& x) const { return body.f(x * scale) / scale; }

  nn::Param scale;
  Body body;
  RAMIE_FIELDS(scale, body);
};

struct Transform {
  std::string name;
  std::function<Array(const Rows&, const Array&)> apply;
  std::function<Array(const Rows&, const Array&)> meaning = [](const Rows& f, const Array& x) { return f(x); };
};

const Transform kTransforms[] = {
    {"jit", [](const Rows& f, const Array& x) { return jit(f)(x); }},
    {"grad", [](const Rows& f, const Array& x) { return grad([&](const Array& y) { return sum(weighted(f(y))); })(x); },
     [](const Rows& f, const Array& x) {
       Inputs columns;
       for (int64_t i = 0; i < kColumns; ++i) columns.push_back(weighted(along(f, x, eye(kColumns)[i])));
       return stack(columns, -1);
     }},
    {"jvp", [](const Rows& f, const Array& x) { return jvp(f, x, cos(x)).second; },
     [](const Rows& f, const Array& x) { return along(f, x, cos(x)); }},
    {"vmap", [](const Rows& f, const Array& x) { return vmap(f)(x); }},
    {"scan",
     [](const Rows& f, const Array& x) {
       // The carry cancels, but a derivative has to pass through it.
       const auto step = [&](const Array& last, const Array& slice) {
         return std::pair{slice, f(slice + last - last)};
       };
       return scan(step, x[0], x).second;
     }},
    {"checkpoint", [](const Rows& f, const Array& x) { return checkpoint(f)(x); }},
    {"compute_on", [](const Rows& f, const Array& x) { return compute_on("host")(f)(x); }},
    {"shard_map", [](const Rows& f, const Array& x) { return on_line(f)(x); }},
    {"lifted",
     [](const Rows& f, const Array& x) { return nn::remat(Holder{nn::Param(full({}, 0.5, float64)), {f}})(x); },
     [](const Rows& f, const Array& x) { return f(x / 2) * 2; }},
};

TEST(Pairs, EachTransformAroundEachOtherHasItsMeaningEagerAndCompiled) {
  const Array x = sample({4, 4, kColumns}, float64, 1, -1, 1);
  for (const Transform& outer : kTransforms) {
    for (const Transform& inner : kTransforms) {
      SCOPED_TRACE(outer.name + " of " + inner.name);
      const Rows both = std::bind_front(outer.apply, Rows(std::bind_front(inner.apply, Rows(base))));
      if (outer.name == "shard_map" && inner.name == "shard_map") {
        EXPECT_FAILS(both(x), "inside another shard_map");
        continue;
      }
      const Array expected = outer.meaning(std::bind_front(inner.meaning, Rows(base)), x);
      EXPECT_NO_THROW(EXPECT_TRUE(close(both(x), expected, 1e-6)));
      EXPECT_NO_THROW(EXPECT_TRUE(close(jit(both)(x), expected, 1e-6)));
    }
  }
}

}  // namespace
}  // namespace ramie::testing
