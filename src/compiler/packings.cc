#include "compiler/packings.h"

#include "compiler/fusion/dataflow.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

constexpr size_t kLeastKeptBytes = 128 << 10;
constexpr int64_t kNoInput = -1, kSeveralInputs = -2;

/// For each value, the one input that it is a layout of.
Shape sole_inputs(const Program& program) {
  Shape sources(program.var_count(), kNoInput);
  enter(sources, program.inputs(), range(0, std::ssize(program.inputs())));
  for (const Node& node : program.nodes()) {
    int64_t source = is_fusible(node) ? kNoInput : kSeveralInputs;
    for (const Var input : node.inputs) {
      if (sources[input] != kNoInput)
        source = source == kNoInput || source == sources[input] ? sources[input] : kSeveralInputs;
    }
    for (const Var output : node.outputs) sources[output] = source;
  }
  return sources;
}

bool is_packing(const Program& program, const Node& node, const Shape& sources) {
  if (node.op.primitive != Primitive::materialize || sources[node.outputs[0]] < 0) return false;
  const size_t bytes = program.type(node.outputs[0]).bytes();
  return bytes >= kLeastKeptBytes && bytes <= 3 * program.type(program.inputs()[sources[node.outputs[0]]]).bytes() &&
         std::ranges::count(program.outputs(), node.outputs[0]) == 0;
}

ProgramPtr packing_of(const Program& program, Var value, const Shape& sources) {
  ProgramBuilder builder;
  std::vector<Var> renamed(program.var_count(), kNoVar);
  const Var input = program.inputs()[sources[value]];
  renamed[input] = builder.input(program.type(input));
  for (const Node& node : program.nodes()) {
    const int64_t source = node.outputs.empty() ? kSeveralInputs : sources[node.outputs[0]];
    if (source == kNoInput || source == sources[value]) builder.copy(node, renamed);
  }
  return prune(*builder.finish({renamed[value]}));
}

}  // namespace

Mask packed_inputs(const Program& program) {
  Mask packed(program.inputs().size());
  const Shape sources = sole_inputs(program);
  for (const Node& node : program.nodes()) {
    if (is_packing(program, node, sources)) packed[sources[node.outputs[0]]] = true;
  }
  return packed;
}

Prepacked without_packings(const Program& program, const Mask& inputs) {
  const Shape sources = sole_inputs(program);
  ProgramBuilder builder;
  std::vector<Var> renamed = builder.inputs_like(program);
  std::vector<Packing> packings;
  for (const Node& node : program.nodes()) {
    if (is_packing(program, node, sources) && inputs[sources[node.outputs[0]]]) {
      const Var value = node.outputs[0];
      packings.push_back({static_cast<size_t>(sources[value]), packing_of(program, value, sources)});
      renamed[value] = builder.input(program.type(value));
    } else {
      builder.copy(node, renamed);
    }
  }
  return {prune(*builder.finish(look_up(renamed, program.outputs()))), packings};
}

}  // namespace ramie::detail
