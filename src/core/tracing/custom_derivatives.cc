#include "ramie/custom_derivatives.h"

#include "core/tracing/dispatch.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "core/tracing/varying.h"

// A rule is traced when its function is called, to just the order that the enclosing transforms will need. Left for
// later, a rule would run after the locals that it captured by reference are gone.

namespace ramie::detail {
namespace {

/// Gives the result and its tangent, from the arguments, their tangents, and what the result must be like.
using Rule =
    FunctionRef<Arrays(const Tree& primals, const Tree& tangents, const Structure& result, const Types& types)>;

Tree call_custom(Function f, Rule rule, Tree arguments) {
  if (!Trace::current()) return call_user(f, arguments);
  widen_numbers(arguments.leaves);
  // Without shard_map's check, a rule's cotangent is the device's own, even for an argument that all share.
  for (Array& leaf : arguments.leaves) leaf = varied(leaf, NamedAxes::unchecked());
  const Types types = types_of(arguments.leaves);
  Traced body = trace_function(f, arguments.structure, types, Trace::Purpose::custom_body, arguments.leaves);

  Closure derivative;
  if (Trace::derivative_order() > 0) {
    {
      Trace trace(Trace::Purpose::custom_rule);
      const Tree primals{arguments.structure, trace.inputs(types, arguments.leaves)};
      const Tree tangents{arguments.structure, trace.inputs(types)};
      derivative = trace.finish(rule(primals, tangents, body.result, body.closure.program->output_types()));
    }
    share_captures(std::array{&body.closure, &derivative});
  }
  Operation op{Primitive::custom_jvp, attr::CustomJvp{body.closure.captured.size()}, {body.closure.program}};
  if (derivative.program) op.programs.push_back(derivative.program);
  return {std::move(body.result), bind_all(op, concat(body.closure.captured, arguments.leaves))};
}

std::vector<Tree> call_for_pair(Function f, Tree arguments, const char* expected) {
  const Tree result = call_user(f, std::move(arguments));
  split_pair(result.structure, expected);
  return result.children();
}

Arrays argument_cotangents(const Tree& returned, const Tree& primals) {
  const std::vector<Tree> arguments = primals.children();
  std::vector<Tree> given = returned.children();
  if (returned.structure.nodes[0].kind != Structure::Kind::sequence || given.size() != arguments.size()) {
    fail("the backward function must return a cotangent for each of the {} arguments, not {}", arguments.size(),
         returned.structure.to_string());
  }
  Arrays cotangents;
  for (size_t i = 0; i < given.size(); ++i) {
    const Types types = types_of(arguments[i].leaves);
    // An argument that is the same on all devices gets the sum of their cotangents.
    for (size_t leaf = 0; leaf < std::min(types.size(), given[i].leaves.size()); ++leaf) {
      Array& cotangent = given[i].leaves[leaf] = summed_down_to(given[i].leaves[leaf], types[leaf].varying());
      if (is_inexact(cotangent.dtype()) && is_inexact(types[leaf].dtype) && cotangent.dtype() != types[leaf].dtype)
        cotangent = convert(cotangent, {types[leaf].dtype, false});
    }
    if (given[i].leaves.empty())
      std::ranges::transform(types, std::back_inserter(cotangents), zeros_of);
    else
      cotangents.append(conform(given[i], "a cotangent", arguments[i].structure, types, "its argument"));
  }
  return cotangents;
}

}  // namespace

Tree call_with_jvp(Function f, Function rule, const Tree& arguments, SourceLocation where) {
  const Scope scope("custom_jvp", where);
  const auto apply_rule = [&](const Tree& primals, const Tree& tangents, const Structure& result, const Types& types) {
    const std::vector<Tree> parts =
        call_for_pair(rule, Tree::sequence({primals, tangents}), "the result and its tangent");
    return concat(conform(parts[0], "the rule's result", result, types, "the function's"),
                  conform(parts[1], "the rule's tangent", result, types, "the function's result"));
  };
  return call_custom(f, apply_rule, arguments);
}

Tree call_with_vjp(Function f, Function forward, Function backward, const Tree& arguments, SourceLocation where) {
  const Scope scope("custom_vjp", where);
  const auto apply_rule = [&](const Tree& primals, const Tree& tangents, const Structure& result, const Types& types) {
    const std::vector<Tree> parts = call_for_pair(forward, primals, "the result and residuals");
    const Arrays values = conform(parts[0], "the forward function's result", result, types, "the function's");
    const Tree& residuals = parts[1];

    Closure transposed;
    {
      Trace trace(Trace::Purpose::custom_body);
      Tree saved{residuals.structure, trace.inputs(types_of(residuals.leaves), residuals.leaves)};
      for (size_t i = 0; i < saved.leaves.size(); ++i) {
        if (data_of(residuals.leaves[i]).literal)
          saved.leaves[i] = residuals.leaves[i];  // So that a size stays readable.
      }
      const Tree returned = call_user(backward, Tree::sequence({saved, {result, trace.inputs(types)}}));
      transposed = trace.finish(argument_cotangents(returned, primals));
    }
    const Arrays known = concat(transposed.captured, residuals.leaves);
    const Operation linear{Primitive::custom_linear, attr::CustomLinear{known.size()}, {transposed.program}};
    return concat(values, bind_all(linear, concat(known, tangents.leaves)));
  };
  return call_custom(f, apply_rule, arguments);
}

}  // namespace ramie::detail
