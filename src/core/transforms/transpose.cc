#include <set>

#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

/// The cotangents of the inputs. The linear inputs are placeholders.
Arrays evaluate_transposed(const Program& program, const Arrays& inputs, const Arrays& output_cotangents) {
  const Mask linear = dependents(program, mask_of(inputs, is_linear));
  std::vector<Array> values(program.var_count());
  enter(values, program.inputs(), inputs);
  std::vector<const Node*> linear_nodes;
  std::vector<const Node*> producers(program.var_count());
  const auto evaluate_node = [&](const Node& node) {
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    enter(values, node.outputs, bind_all(node.op, look_up<Arrays>(values, node.inputs)));
  };
  // The other values are computed when they are first needed, so that what a checkpoint recomputes or fetches from the
  // host is not all alive at once.
  const auto compute = [&](const Vars& wanted) {
    std::set<const Node*> missing;
    for (Vars pending = wanted; !pending.empty();) {
      const Var var = pending.back();
      pending.pop_back();
      if (!values[var].defined() && missing.insert(producers[var]).second) pending.append(producers[var]->inputs);
    }
    for (const Node* node : missing) evaluate_node(*node);
  };
  for (const Node& node : program.nodes()) {
    for (const Var output : node.outputs) producers[output] = &node;
    if (any(look_up<Mask>(linear, node.inputs))) {
      linear_nodes.push_back(&node);
      for (const Var output : node.outputs) values[output] = make_placeholder(program.type(output));
    } else if (node.op.has_effects()) {
      compute(node.inputs);
      evaluate_node(node);
    }
  }

  std::vector<Array> cotangents(program.var_count());
  const auto accumulate = [&](const Vars& vars, const Arrays& terms) {
    for (size_t i = 0; i < vars.size(); ++i) {
      if (linear[vars[i]]) cotangents[vars[i]] = add_tangents(cotangents[vars[i]], terms[i]);
    }
  };
  accumulate(program.outputs(), output_cotangents);
  for (; !linear_nodes.empty(); linear_nodes.pop_back()) {
    const Node& node = *linear_nodes.back();
    const auto incoming = look_up<Arrays>(cotangents, node.outputs);
    if (std::ranges::none_of(incoming, &Array::defined)) continue;
    compute(node.inputs);
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    const auto rule = rules_for(node.op.primitive).transpose;
    if (!rule) fail_not_linear();
    accumulate(node.inputs, rule(node.op, look_up<Arrays>(values, node.inputs), incoming));
  }
  return look_up<Arrays>(cotangents, program.inputs());
}

}  // namespace

Derived transpose_program(const Program& program, const Mask& linear, const Mask& nonzero, const Mask& forced) {
  return program.derived(
      fmt::format("transpose {} {} {}", to_string(linear), to_string(nonzero), to_string(forced)), [&] {
        const Types fixed = filter(program.input_types(), ~linear);
        Arrays placeholders;
        for (const Type& type : filter(program.input_types(), linear)) placeholders.push_back(make_placeholder(type));

        Derived derived;
        derived.program =
            trace_program(concat(fixed, filter(program.output_types(), nonzero)), [&](const Arrays& inputs) {
              const Arrays operands = spread(placeholders, linear, head(inputs, fixed.size()));
              Arrays cotangents =
                  filter(evaluate_transposed(program, operands, spread(tail(inputs, fixed.size()), nonzero)), linear);
              derived.outputs = mask_of(cotangents, std::mem_fn(&Array::defined)) | forced;
              for (size_t i = 0; i < cotangents.size(); ++i) {
                if (forced[i]) cotangents[i] = or_zeros(cotangents[i], placeholders[i]);
              }
              return filter(cotangents, derived.outputs);
            });
        return derived;
      });
}

}  // namespace ramie::detail
