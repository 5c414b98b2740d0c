#include "core/tracing/weak_floats.h"

#include "core/tracing/dispatch.h"
#include "core/tracing/trace.h"

namespace ramie::detail {

struct WeakRecipe {
  /// An array, or else how to make it, so that no weak value in between is kept.
  struct Ingredient {
    Array array;
    std::shared_ptr<const WeakRecipe> recipe;
  };

  Operation op;
  SmallVector<Ingredient, 3> operands = {};
  int steps = 1;
};

namespace {

constexpr int kLongestRecipe = 32;  // Or a loop that adds to a weak total would keep all its steps.

bool can_follow(const WeakRecipe& recipe) {
  return std::ranges::all_of(recipe.operands, [](const WeakRecipe::Ingredient& each) {
    return each.recipe ? can_follow(*each.recipe)
                       : std::ranges::none_of(data_of(each.array).shards, &Storage::is_donated);
  });
}

bool is_of_numbers(const WeakRecipe& recipe) {
  return std::ranges::all_of(recipe.operands, [](const WeakRecipe::Ingredient& each) {
    return each.recipe ? is_of_numbers(*each.recipe) : data_of(each.array).literal.has_value();
  });
}

Array follow(const WeakRecipe& recipe) {
  Operation op = recipe.op;
  if (auto* cast = std::get_if<attr::Cast>(&op.attributes)) cast->dtype = float64;
  Arrays operands;
  for (const auto& [array, inner] : recipe.operands)
    operands.push_back(inner ? follow(*inner) : array.dtype() == float32 ? convert(array, {float64, true}) : array);
  return bind_all(op, operands)[0];
}

}  // namespace

void note_recipe(const Array& result, const Operation& op, std::span<const Array> operands) {
  const Primitive primitive = op.primitive;
  const bool keeps_meaning =
      is_elementwise(primitive)
          ? primitive != Primitive::nextafter && primitive != Primitive::tag && primitive != Primitive::budget
          : is_view(primitive) || primitive == Primitive::concatenate;
  if (!keeps_meaning || data_of(result).literal) return;
  WeakRecipe recipe{op};
  bool can_gain = primitive == Primitive::convert && !is_floating(operands[0].dtype());
  for (const Array& x : operands) {
    const auto& inner = data_of(x).recipe;
    recipe.operands.push_back({inner ? Array() : x, inner});
    recipe.steps += inner ? inner->steps : 0;
    can_gain = can_gain || inner || data_of(x).literal;
  }
  if (recipe.steps > kLongestRecipe && result.ndim() == 0 && is_of_numbers(recipe)) {
    const Array exact = Trace::untraced([&] { return follow(recipe); });
    recipe = {{Primitive::convert, attr::Cast{float32, true}}, {{Array(exact.item<double>())}}};
  }
  if (can_gain && recipe.steps <= kLongestRecipe)
    data_of(result).recipe = std::make_shared<WeakRecipe>(std::move(recipe));
}

Array recomputed_in_float64(const Array& x) {
  const auto& recipe = data_of(x).recipe;
  return recipe && can_follow(*recipe) ? follow(*recipe) : Array();
}

}  // namespace ramie::detail
