#include "core/tracing/varying.h"

#include <fmt/format.h>

#include <numeric>

#include "core/ir/prune.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/trace.h"

namespace ramie::detail {
namespace {

using P = Primitive;
using Varyings = std::vector<Varying>;

Varyings varying_of(const Types& types) {
  Varyings all;
  std::ranges::transform(types, std::back_inserter(all), &Type::varying);
  return all;
}

Varying joint(const Varyings& all) { return std::accumulate(all.begin(), all.end(), Varying(), std::bit_or()); }

Varyings operator|(Varyings all, const Varyings& more) {
  std::ranges::transform(all, more, all.begin(), std::bit_or());
  return all;
}
Varyings operator|(const Varyings& all, Varying more) { return all | Varyings(all.size(), more); }

/// The same computation on inputs that vary so, with outputs that vary at least so.
ProgramPtr retyped(const ProgramPtr& program, const Varyings& inputs, const Varyings& outputs) {
  const Varyings own = varying_of(program->output_types());
  if (varying_of(program->input_types()) == inputs && (own | outputs) == own) return program;
  std::string key = "retyped";
  for (const Varying each : concat(inputs, outputs)) key += fmt::format(" {} {}", each.axes, fmt::ptr(each.mesh));
  return program->derived(key, [&] {
    Types types = program->input_types();
    std::ranges::transform(types, inputs, types.begin(), &Type::with_varying);
    return trace_program(types, [&](const Arrays& tracers) {
      Arrays results = evaluate(*program, tracers);
      std::ranges::transform(results, outputs, results.begin(), varied);
      return results;
    });
  });
}

/// For each input, the axes that all its uses cast it to. Casting it before the call instead puts one psum in the
/// place of one for each step of a loop, or for each call that shares a weight.
Varyings certain_casts(const Program& whole) {
  return whole.derived("certain casts", [&] {
    const ProgramPtr program = prune(whole);
    std::vector<std::optional<Varying>> common(program->var_count());
    const auto use = [&](const Vars& values, Varying cast) {
      for (const Var value : values) common[value] = cast - (cast - common[value].value_or(cast));
    };
    for (const Node& node : program->nodes())
      use(node.inputs, node.op.primitive == P::vary ? node.op.as<attr::Vary>().along.varying() : Varying());
    use(program->outputs(), {});
    Varyings casts;
    for (const Var input : program->inputs()) casts.push_back(common[input].value_or(Varying()));
    return casts;
  });
}

Suited suit_custom_linear(Operation op, const Varyings& given) {
  const Program& backward = op.program();
  const Varyings inputs = varying_of(backward.input_types());
  const Varyings outputs = varying_of(backward.output_types());
  const Varyings traced = concat(head(inputs, op.as<attr::CustomLinear>().residuals), outputs);
  Varying more;
  for (size_t i = 0; i < given.size(); ++i) more = more | (given[i] - traced[i]);
  if (more && backward.uses(P::all_reduce))
    fail("a custom_vjp that sums over devices is in a branch or a loop that they may not all take; move it out");
  op.programs = {retyped(op.programs[0], inputs | more, outputs | more)};
  return {std::move(op), traced | more};
}

/// The carries of a loop, and the results of all branches, must vary alike. If the condition varies, everything does.
Suited suit_higher_order(const Operation& op, const Varyings& given) {
  const bool has_index = op.primitive == P::cond;
  const bool has_condition = op.primitive == P::while_loop;
  const Program& body = op.program(has_condition);
  const auto* scan = std::get_if<attr::Scan>(&op.attributes);
  const size_t first_carry = scan ? scan->constants : has_condition ? op.as<attr::While>().constants : 0;
  const size_t carries = scan ? scan->carries : has_condition ? body.outputs().size() : 0;

  Varyings inputs = tail(given, has_index) | varying_of(body.input_types());
  if (scan || is_call(op.primitive)) {
    const Varyings casts = certain_casts(body);
    // Unless an operand varies along an axis, this may be outside the shard_map that has it.
    const Varying outside = joint(casts) - joint(given);
    for (size_t i = 0; i < (scan ? first_carry : inputs.size()); ++i) inputs[i] = inputs[i] | (casts[i] - outside);
  }
  Varyings outputs(body.outputs().size());
  Varying condition = has_index ? given[0] : Varying();
  for (Operation suited = op;;) {
    const std::tuple before{inputs, outputs, condition};
    inputs = inputs | condition;
    outputs = outputs | condition;
    for (size_t i = 0; i < carries; ++i) outputs[i] = inputs[first_carry + i] = outputs[i] | inputs[first_carry + i];
    for (size_t i = 0; i < op.programs.size(); ++i) {
      if (has_condition && i == 0) {
        suited.programs[0] = retyped(op.programs[0], inputs, {Varying()});
        condition = condition | suited.program().output_types()[0].varying();
        continue;
      }
      const bool has_tangents = op.primitive == P::custom_jvp && i == 1;
      suited.programs[i] =
          has_tangents ? retyped(op.programs[1], concat(inputs, tail(inputs, op.as<attr::CustomJvp>().captured)),
                                 concat(outputs, outputs))
                       : retyped(op.programs[i], inputs, outputs);
      const Varyings own = varying_of(suited.program(i).output_types());
      outputs = outputs | head(own, outputs.size()) | tail(own, own.size() - outputs.size());
    }
    if (before == std::tie(inputs, outputs, condition))
      return {std::move(suited), concat(head(given, has_index), inputs)};
  }
}

}  // namespace

Array varied(const Array& x, Varying axes) {
  const Varying missing = axes - type_of(x).varying();
  return missing ? bind({P::vary, attr::Vary{peers_along(missing)}}, {x}) : x;
}

Array bind_reduction(Primitive primitive, const Array& x, const Peers& peers, Primitive combiner) {
  const bool widens = combiner == P::add && itemsize(x.dtype()) < 4;
  const Array wide = widens ? convert(x, {is_floating(x.dtype()) ? float32 : int32, x.weak()}) : x;
  return convert(bind({primitive, attr::Collective{peers, combiner}}, {wide}), {x.dtype(), x.weak()});
}

Array summed_down_to(const Array& x, Varying kept) {
  const Varying extra = type_of(x).varying() - kept;
  return extra ? bind_reduction(P::all_reduce, x, peers_along(extra)) : x;
}

Suited suit_to_operands(const Operation& op, std::span<const Array> operands) {
  const Varyings given = varying_of(types_of(Arrays(operands.begin(), operands.end())));
  if (op.primitive == P::custom_linear) return suit_custom_linear(op, given);
  if (is_higher_order(op.primitive)) return suit_higher_order(op, given);

  Varying needed;
  if (is_collective(op.primitive)) needed = op.as<attr::Collective>().peers.varying();
  if (op.primitive == P::to_global) needed = op.as<attr::Blocks>().sharding->varying();
  Varyings wanted = given | (joint(given) | needed);
  // What cannot have a tangent needs no cast to meet another value.
  for (size_t i = 0; i < given.size() && !needed; ++i) {
    if (is_effect(op.primitive) || !is_inexact(operands[i].dtype()) || data_of(operands[i]).literal)
      wanted[i] = given[i];
  }
  return {op, wanted};
}

}  // namespace ramie::detail
