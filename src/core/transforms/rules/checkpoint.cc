#include <map>

#include "core/ir/prune.h"
#include "core/tracing/places.h"
#include "core/transforms/rules.h"
#include "ramie/checkpoint.h"

// A checkpoint is split as a call is. Then its known half is run twice: at first for the results and what the policy
// saves, and again, beside the unknown half, for the residuals.

namespace ramie::detail {
namespace {

using P = Primitive;

/// What a policy says of a program.
class Choices {
 public:
  Choices(const Program& program, const PolicyState* policy) : program_(program), verdicts_(program.var_count()) {
    if (!policy) return;
    for (const Node& node : program.nodes()) {
      if (node.op.primitive == P::tag) tags_.emplace(node.inputs[0], &node);
    }
    for (const Var input : program.inputs()) {
      if (tags_.contains(input) && ask(*policy, nullptr, input) == Verdict::offload)
        verdicts_[input] = Verdict::offload;
    }
    for (const Node& node : program.nodes()) decide(*policy, node);
  }

  /// From the inputs, to the outputs and then the saved values.
  ProgramPtr forward() const {
    return trace_program(program_.input_types(), [&](const Arrays& inputs) {
      Arrays saved;
      const auto keep = [&](Var var, const Array& value) {
        const auto tag = tags_.find(var);
        const Array named = tag == tags_.end() ? value : bind(tag->second->op, {value});
        saved.push_back(verdicts_[var] == Verdict::offload ? moved(named, MemoryKind::host) : named);
        return value;
      };
      const auto enter_into = [&](const Node& node, const Inner& inner, const Arrays& operands) {
        const Arrays results = rebind(node.op, inner.forward, operands);
        saved.append(tail(results, node.outputs.size()));
        return results;
      };
      const Arrays outputs = run(inputs, keep, enter_into);
      return concat(outputs, saved);
    });
  }

  /// From the inputs and then the saved values, to the outputs.
  ProgramPtr replay(const Program& forward) const {
    const Types saved = tail(forward.output_types(), program_.outputs().size());
    return trace_program(concat(program_.input_types(), saved), [&](const Arrays& inputs) {
      const Array* next = inputs.begin() + program_.inputs().size();
      const auto fetch = [&](Var var, const Array& /*computed*/) {
        return moved(*next++, program_.type(var).placement.memory);
      };
      const auto enter_into = [&](const Node& node, const Inner& inner, Arrays operands) {
        while (operands.size() < inner.replay->inputs().size()) operands.push_back(*next++);
        return rebind(node.op, inner.replay, operands);
      };
      return run(inputs, fetch, enter_into);
    });
  }

 private:
  struct Inner {
    bool saves_all;
    ProgramPtr forward, replay;  ///< Null unless some of its values are saved, and some not.
  };

  /// It is cached, so that the calls of one program share their derivative.
  static Inner choose_inside(const Program& program, const PolicyState& policy) {
    return program.derived("choices " + policy.identity, [&]() -> Inner {
      const Choices inside(program, &policy);
      const ProgramPtr first = inside.forward();
      if (inside.saves_all_ || first->outputs().size() == program.outputs().size()) return {inside.saves_all_};
      return {false, first, inside.replay(*first)};
    });
  }

  Verdict ask(const PolicyState& policy, const Node* node, Var value) const {
    Intermediate asked{node ? node->op.name() : "input", "", {}, make_placeholder(program_.type(value))};
    for (const Var input : node ? node->inputs : Vars())
      asked.operands.push_back(make_placeholder(program_.type(input)));
    const auto [first, last] = tags_.equal_range(value);
    if (first == last) return policy.decide(asked);
    Verdict verdict = Verdict::recompute;
    for (auto tag = first; tag != last && verdict == Verdict::recompute; ++tag) {
      asked.name = tag->second->op.as<attr::Tag>().name;
      verdict = policy.decide(asked);
    }
    return verdict;
  }

  void decide(const PolicyState& policy, const Node& node) {
    const Primitive primitive = node.op.primitive;
    const bool is_barrier = primitive == P::checkpoint && node.op.program().nodes().empty();
    const bool has_inside = (is_call(primitive) && !is_barrier) || primitive == P::scan;
    bool saves_inside = true;
    if (has_inside) {
      const Inner inner = choose_inside(node.op.program(), policy);
      saves_inside = inner.saves_all;
      if (inner.replay) inner_[&node] = inner;
    }
    for (const Var output : node.outputs) {
      const bool is_free = node.inputs.empty() || primitive == P::broadcast || primitive == P::tag || is_barrier;
      if (is_free && !has_inside && !tags_.contains(output)) continue;
      if (!has_inside || tags_.contains(output))
        verdicts_[output] = ask(policy, &node, output);
      else if (saves_inside)
        verdicts_[output] = Verdict::save;
      saves_all_ = saves_all_ && verdicts_[output] == Verdict::save;
    }
  }

  /// Evaluates the program, with `on_saved(var, value)` in place of each value that is saved.
  Arrays run(const Arrays& inputs, FunctionRef<Array(Var, const Array&)> on_saved,
             FunctionRef<Arrays(const Node&, const Inner&, const Arrays&)> on_inner) const {
    std::vector<Array> values(program_.var_count());
    const auto define = [&](const Vars& vars, const Arrays& arrays) {
      for (size_t i = 0; i < vars.size(); ++i)
        values[vars[i]] = verdicts_[vars[i]] == Verdict::recompute ? arrays[i] : on_saved(vars[i], arrays[i]);
    };
    define(program_.inputs(), inputs);
    for (const Node& node : program_.nodes()) {
      const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
      const auto operands = look_up<Arrays>(values, node.inputs);
      const auto inner = inner_.find(&node);
      define(node.outputs,
             inner == inner_.end() ? bind_all(node.op, operands) : on_inner(node, inner->second, operands));
    }
    return look_up<Arrays>(values, program_.outputs());
  }

  const Program& program_;
  std::vector<Verdict> verdicts_;
  std::multimap<Var, const Node*> tags_;  ///< By the value that they name.
  std::map<const Node*, Inner> inner_;
  bool saves_all_ = true;
};

Marked checkpoint_split(const Operation& op, const Marked& operands) {
  const auto& how = op.as<attr::Checkpoint>();
  const Split halves = split_program(op.program(), operands.marked, Mask(op.program().outputs().size()));
  const Choices choices(*halves.known, how.policy.get());
  const ProgramPtr forward = choices.forward();
  const ProgramPtr whole_replay = choices.replay(*forward);
  const Mask results(halves.known_outputs(), true);
  const Mask residuals = concat(~results, Mask(halves.known->outputs().size() - results.size(), true));
  const Mask used = needed_inputs(*whole_replay, residuals, Effects::drop);
  const ProgramPtr replay = prune(*whole_replay, used, residuals, Effects::drop);

  const Arrays given = filter(operands.values, ~operands.marked);
  const Arrays known = how.recomputes ? rebind(op, forward, given) : evaluate(*forward, given);
  Arrays saved = filter(tail(known, residuals.size()), tail(used, given.size()));
  // The halves may be compiled apart. A barrier has this one round as the replay will, which meets its values again.
  if (!saved.empty() && !replay->nodes().empty()) saved = bind_all(barrier_for(types_of(saved)), saved);
  const Arrays kept = concat(filter(given, head(used, given.size())), saved);
  const Arrays inputs = concat(kept, filter(operands.values, operands.marked));
  const ProgramPtr later = trace_program(types_of(inputs), [&](const Arrays& all) {
    return evaluate(*halves.unknown, concat(evaluate(*replay, head(all, kept.size())), tail(all, kept.size())));
  });
  const Arrays unknown = bind_all({P::checkpoint, attr::Checkpoint{how.policy, true}, {later}}, inputs);
  return {spread(unknown, halves.outputs, known), halves.outputs};
}

}  // namespace

Rules checkpoint_rules() {
  Rules rules = call_rules();
  rules.split = checkpoint_split;
  return rules;
}

}  // namespace ramie::detail
