#include <cmath>
#include <cstring>
#include <set>

#include "core/tracing/trace.h"
#include "core/transforms/rules.h"
#include "support/op_cases.h"

namespace ramie::testing {
namespace {

class EachOp : public ::testing::TestWithParam<OpCase> {
 protected:
  const OpCase& op = GetParam();
};

AssertionResult compiles_to_the_same(const OpCase& op, const Inputs& inputs) {
  const Array eager = op(inputs);
  return close(jit(op)(inputs), eager, op.tolerance_for(eager.dtype()));
}

TEST_P(EachOp, CompiledEqualsEager) {
  const Setting guarded("guard_pages", true);
  const std::vector<Shape> shapes = {{2, 3, 5},  {1, 1, 1},  {3, 0, 2}, {1, 7, 17}, {},
                                     {2, 1, 33}, {5, 13, 9}, {2, 2, 0}, {1, 2, 65}};
  for (const DType dtype : kAllDTypes) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      // Each dtype takes a third of the shapes, and float32 all.
      if (!op.accepts(dtype) || !op.accepts(shapes[i]) ||
          (dtype != float32 && (i + static_cast<size_t>(dtype)) % 3 != 0))
        continue;
      ASSERT_TRUE(compiles_to_the_same(op, op.inputs(shapes[i], dtype))) << "\non " << placeholder(shapes[i], dtype);
    }
  }
}

// A loop over small values has code of its own for every primitive.
TEST_P(EachOp, CompiledEqualsEagerInsideALoop) {
  const Setting guarded("guard_pages", true);
  const auto in_a_loop = [&](const Inputs& stacks) { return op.in_a_loop(stacks); };
  for (const DType dtype : {float32, kAllDTypes[std::strlen(op.name) % std::size(kAllDTypes)], int16}) {
    if (!op.accepts(dtype)) continue;
    const Inputs stacks = tree::map([](const Array& x) { return stack({x, x}); }, op.inputs({2, 3, 5}, dtype));
    const Array eager = in_a_loop(stacks);
    ASSERT_TRUE(close(jit(in_a_loop)(stacks), eager, op.tolerance_for(eager.dtype()))) << "\non " << name_of(dtype);
  }
}

TEST_P(EachOp, CompiledEqualsEagerOnEdgeValues) {
  for (const DType dtype : kAllDTypes) {
    if (!(op.flags & OpCase::elementwise) || !op.accepts(dtype)) continue;
    ASSERT_TRUE(compiles_to_the_same(op, edge_inputs(dtype))) << "\non " << name_of(dtype);
  }
}

TEST_P(EachOp, DebugNansRaisesJustWhereOneIsMade) {
  if (!op.accepts(float32)) return;
  const Inputs edges = tree::map([](const Array& x) { return ravel(where(isnan(x), 1, x)); }, edge_inputs(float32));
  std::vector<Inputs> cases = {op.inputs({2, 3, 5}, float32)};
  if (op.flags & OpCase::elementwise) {
    const Array is_clean = ~isnan(op(edges).astype(float32));
    cases.push_back(edges);
    cases.push_back(tree::map([&](const Array& x) { return where(is_clean, x, op.low / 4 + op.high * 3 / 4); }, edges));
  }
  for (const Inputs& inputs : cases) {
    const bool has_nan = any(isnan(op(inputs).astype(float32))).item<bool>();
    const Setting watching("debug_nans", true);
    EXPECT_EQ(message_of<NanError>([&] { op(inputs); }).find("made a NaN") != std::string::npos, has_nan);
  }
}

using Scalarized = std::function<Array(const Inputs&)>;

Array inner_product(const Inputs& a, const Inputs& b) {
  Array total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += sum(a[i] * b[i]);
  return total;
}

Array finite_difference(const Scalarized& f, const Inputs& at, const Inputs& along) {
  constexpr double kStep = 1e-6;
  const auto moved = [&](double step) { return f(tree::map([&](auto x, auto v) { return x + step * v; }, at, along)); };
  return (moved(kStep) - moved(-kStep)) / (2 * kStep);
}

/// Forward mode is checked element by element, and reverse mode input by input.
void expect_derivatives(const Scalarized& f, const Inputs& at, unsigned seed) {
  const auto [value, pullback] = vjp(f, at);
  const Array weights = sample(value.shape(), float64, seed);
  const Inputs cotangents = pullback(weights);
  for (size_t i = 0; i < at.size(); ++i) {
    Inputs along = tree::map(zeros_like, at);
    along[i] = sample(at[i].shape(), float64, seed + 1 + i);
    const Array expected = finite_difference(f, at, along);
    EXPECT_TRUE(close(jvp(f, at, along).second, expected, 1e-6)) << "\nforward mode, input " << i;
    EXPECT_TRUE(close(inner_product(cotangents, along), sum(weights * expected), 1e-5))
        << "\nreverse mode, input " << i;
  }
}

TEST_P(EachOp, DerivativesMatchFiniteDifferencesToSecondOrder) {
  if (!op.accepts(float64) || (op.flags & OpCase::rough)) return;
  for (const Shape& shape : {Shape{2, 3, 5}, Shape{1, 1, 1}, Shape{3, 0, 2}}) {
    const Inputs at = op.accepts(shape) ? op.inputs(shape, float64) : Inputs();
    if (at.empty() || op(at).dtype() != float64) continue;
    const Array weights = sample(op(at).shape(), float64, 20);
    const Inputs along = op.inputs(shape, float64, 7);
    expect_derivatives(op, at, 10);
    expect_derivatives(
        [&](const Inputs& x) { return stack(grad([&](const Inputs& y) { return sum(weights * sin(op(y))); })(x)); }, at,
        30);
    expect_derivatives([&](const Inputs& x) { return jvp(op, x, along).second; }, at, 40);
  }
}

TEST_P(EachOp, GradientsCompileAndKeepTheirDType) {
  for (const DType dtype : {float32, bfloat16}) {
    if (!op.accepts(dtype)) continue;
    const Inputs at = op.inputs({2, 3, 9}, dtype);
    const auto gradient = grad([&](const Inputs& x) { return sum(sin(op(x).astype(float32))); });
    const Inputs eager = gradient(at);
    EXPECT_EQ(eager[0].dtype(), dtype);
    // The sine magnifies the rounding of a large result.
    EXPECT_TRUE(close(jit(gradient)(at), eager, dtype == float32 ? 1e-3 : op.tolerance_for(dtype)));
  }
}

TEST_P(EachOp, BatchingMatchesALoop) {
  const DType dtype = op.accepts(float64) ? float64 : int32;
  const std::vector<Inputs> elements = {op.inputs({2, 3, 5}, dtype, 0), op.inputs({2, 3, 5}, dtype, 1),
                                        op.inputs({2, 3, 5}, dtype, 2)};
  for (unsigned mapped = 1; mapped < 8; ++mapped) {
    const auto axis_of = [&](int input) { return mapped >> input & 1 ? MappedAxes(input) : MappedAxes(std::nullopt); };
    Inputs batch = elements[0];
    Inputs expected;
    for (Inputs element : elements) {
      for (int input = 0; input < 3; ++input) {
        if (mapped >> input & 1)
          batch[input] = stack({elements[0][input], elements[1][input], elements[2][input]}, input);
        else
          element[input] = elements[0][input];
      }
      expected.push_back(op(element));
    }
    const auto vectorised = vmap(op, {.in_axes = {{axis_of(0), axis_of(1), axis_of(2)}}});
    ASSERT_TRUE(close(vectorised(batch), stack(expected), 1e-12)) << "\nwith the inputs " << mapped << " mapped";
    if (mapped == 7) {
      EXPECT_TRUE(close(jit(vectorised)(batch), stack(expected), 1e-12));
      EXPECT_EQ(vmap(op)(tree::map([](auto x) { return expand_dims(x, 0)[Slice{.stop = 0}]; }, elements[0])).shape(0),
                0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Table, EachOp, ::testing::ValuesIn(op_cases()), case_name);

// With the tests above, this fails for a primitive that lacks a rule, a kernel or a lowering.
TEST(Primitives, EachHasItsRulesAndACaseInTheTable) {
  using detail::Primitive;
  std::set<Primitive> used = {Primitive::print, Primitive::io_callback,
                              Primitive::custom_linear};  // They have no value, and tests of their own.
  for (const OpCase& op : op_cases()) {
    const detail::Types types =
        detail::types_of(detail::concat(detail::Arrays(), op.inputs({2, 3, 5}, op.accepts(float32) ? float32 : int32)));
    const auto program = detail::trace_program(
        types, [&](const detail::Arrays& x) { return detail::Arrays{op.function(x[0], x[1], x[2])}; });
    verify(*program);
    for (int i = 0; i < detail::kPrimitiveCount; ++i) {
      if (program->uses(Primitive(i))) used.insert(Primitive(i));
    }
  }
  for (int i = 0; i < detail::kPrimitiveCount; ++i) {
    const auto primitive = Primitive(i);
    if (is_compiler_made(primitive) || primitive == Primitive::axis_index) continue;
    const detail::Rules rules = rules_for(primitive);
    // Those that need named axes, or embedding tables, have tests of their own.
    const bool is_apart = primitive == Primitive::extension || is_mesh_cast(primitive) || is_collective(primitive) ||
                          primitive == Primitive::across_batch;
    EXPECT_TRUE(is_apart ? rules.transpose != nullptr : used.contains(primitive)) << name_of(primitive);
    EXPECT_TRUE((rules.jvp && rules.batch) || primitive == Primitive::constant || primitive == Primitive::iota)
        << name_of(primitive);
    EXPECT_EQ(rules.split != nullptr, is_higher_order(primitive) && primitive != Primitive::custom_linear &&
                                          primitive != Primitive::linear_solve)
        << name_of(primitive);
  }
}

}  // namespace
}  // namespace ramie::testing
