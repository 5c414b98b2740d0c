#include "core/ir/prune.h"
#include "support/compare.h"

namespace ramie::testing {
namespace {

using namespace detail;

TEST(Printer, ShowsTypesAttributesAndSubPrograms) {
  const auto f = jit([](const Array& xs) {
    return scan([](const Array& total, const Array& x) { return std::pair{total + x, std::nullopt}; }, 0.5, xs).first;
  });
  EXPECT_EQ(f.traced_text(zeros({3})), R"(program(%0: f32[3]) {
  %1: ~f32[] = constant{value=0.5, weak=true}
  %2: f32[] = scan{constants=0, carries=1, length=3, runs=0} %1, %0 (%0: ~f32[], %1: f32[]) {
    %2: f32[] = add %0, %1
    return %2
  }
  return %2
}
)");
}

TEST(Verifier, FindsUndefinedValuesAndWrongTypes) {
  const auto complaint = [](const Type& result, Var operand) {
    const Program program({{float32, {2}}, result}, {0}, {{{Primitive::sin}, {operand}, {1}}}, {1});
    return message_of<InternalError>([&] { verify(program); });
  };
  EXPECT_EQ(complaint({float32, {2}}, 0), "nothing was thrown");
  EXPECT_THAT(complaint({float32, {2}}, 1), HasSubstr("%1 is used before it is defined"));
  EXPECT_THAT(complaint({float32, {3}}, 0), HasSubstr("results have the wrong types"));
}

TEST(Prune, DropsDeadCarriesButKeepsEffects) {
  ProgramBuilder body;
  const Vars carries = {body.input({}), body.input({}), body.input({})};
  body.add({Primitive::print, attr::Message{{"", ""}}}, {carries[2]}, {});
  const ProgramPtr step = body.finish(
      {body.add({Primitive::sin}, {carries[0]}, {})[0], body.add({Primitive::cos}, {carries[1]}, {})[0], carries[2]});
  ProgramBuilder outer;
  const Vars inputs = {outer.input({}), outer.input({}), outer.input({})};
  const ProgramPtr program = outer.finish(outer.add({Primitive::scan, attr::Scan{0, 3, 5, false}, {step}}, inputs, {}));

  const Mask first = {true, false, false};
  EXPECT_EQ(needed_inputs(*program, first), Mask({true, false, true}));
  EXPECT_EQ(needed_inputs(*program, first, Effects::drop), first);
  const ProgramPtr pruned = prune(*program, Mask(3, true), first);
  verify(*pruned);
  EXPECT_TRUE(pruned->uses(Primitive::sin) && pruned->uses(Primitive::print) && !pruned->uses(Primitive::cos));
}

}  // namespace
}  // namespace ramie::testing
