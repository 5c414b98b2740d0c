#include "compiler/fusion/dataflow.h"

#include "compiler/loops/kernel.h"

namespace ramie::detail {
namespace {

constexpr int64_t kMostRepeatedOperations = 8;
constexpr int64_t kLargestUntiled = 1024;  // Multiply-adds.
constexpr size_t kMostFusedParts = 4;      // A fused concatenation computes all its parts for each element.

}  // namespace

bool is_fusible(const Node& node) {
  using enum Primitive;
  const Primitive primitive = node.op.primitive;
  if (primitive == concatenate) return node.inputs.size() <= kMostFusedParts;
  return is_elementwise(primitive) || is_view(primitive) || primitive == constant || primitive == iota ||
         primitive == pad || primitive == gather;
}

std::pair<size_t, size_t> carried_operands(const Node& node) {
  switch (node.op.primitive) {
    case Primitive::scatter: return {0, 1};
    case Primitive::scan: return {node.op.as<attr::Scan>().constants, node.op.as<attr::Scan>().carries};
    case Primitive::while_loop: return {node.op.as<attr::While>().constants, node.outputs.size()};
    default: return {0, 0};
  }
}

Dataflow::Dataflow(const Program& program)
    : program_(program),
      producers_(program.var_count()),
      use_counts_(program.var_count()),
      recipes_(program.var_count()) {
  for (const Var output : program.outputs()) ++use_counts_[output];
  for (const Node& node : program.nodes()) {
    for (const Var input : node.inputs) ++use_counts_[input];
    for (const Var output : node.outputs) producers_[output] = &node;
    if (is_fusible(node) && node.op.primitive != Primitive::gather && node.op.primitive != Primitive::materialize)
      recipes_[node.outputs[0]] = recipe_for(node);
  }
}

Dataflow::Recipe Dataflow::recipe_for(const Node& node) const {
  const int64_t size = program_.type(node.outputs[0]).size();
  const bool is_free = node.inputs.empty() || is_view(node.op.primitive);
  Recipe recipe{is_free ? 0 : cost_of(node.op.primitive)};
  for (const Var* input = node.inputs.begin(); input != node.inputs.end(); ++input) {
    if (std::find(node.inputs.begin(), input, *input) != input) continue;
    const Recipe& own = recipes_[*input];
    recipe.operations += own.is_cheap ? own.operations : 0;
    recipe.elements_read += std::min(elements_read(*input), size);
  }
  recipe.is_cheap =
      is_free || (recipe.operations <= kMostRepeatedOperations && recipe.elements_read <= size + size / 4);
  return recipe;
}

Var Dataflow::unreshaped(Var var) const {
  while (producers_[var] && producers_[var]->op.primitive == Primitive::reshape) var = producers_[var]->inputs[0];
  return var;
}

Vars Dataflow::terms_of(Var sum) const {
  Vars terms = {sum};
  for (size_t i = 0; i < terms.size();) {
    const Node* node = producer(terms[i]);
    if (node && node->op.primitive == Primitive::add && use_count(terms[i]) == 1) {
      terms[i] = node->inputs[0];
      terms.push_back(node->inputs[1]);
    } else {
      ++i;
    }
  }
  return terms;
}

StridedView Dataflow::view_of(Var var, FunctionRef<bool(const Shape&)> acceptable) const {
  const Shape& extents = program_.type(var).shape;
  StridedView best{unreshaped(var), 0, row_major_strides(extents)};
  if (product(extents) == 0) return best;
  Position position = each_element(extents);

  for (const Node* view = producers_[var]; view && is_view(view->op.primitive); view = producers_[var]) {
    const Shape& result = program_.type(std::exchange(var, view->inputs[0])).shape;
    Mapping mapping = through_view(view->op, program_.type(var).shape, result, position, extents);
    if (!std::holds_alternative<Position>(mapping)) break;
    position = std::get<Position>(std::move(mapping));
    Affine address = address_of(position, program_.type(var).shape, extents.size());
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis] == 1) address.steps[axis] = row_major_strides(extents)[axis];
    }
    if (acceptable(address.steps)) best = {unreshaped(var), address.offset, address.steps};
  }
  return best;
}

bool is_tiled_product(const Dataflow& flow, const Node& reduction) {
  const Program& program = flow.program();
  const int64_t terms = program.type(reduction.inputs[0]).size();
  return reduction.inputs.size() == 2 && terms > kLargestUntiled &&
         std::ranges::all_of(reduction.inputs, [&](Var factor) {
           const Node* repeat = flow.producer(factor);
           return repeat && repeat->op.primitive == Primitive::broadcast &&
                  program.type(repeat->inputs[0]).size() < terms;
         });
}

}  // namespace ramie::detail
