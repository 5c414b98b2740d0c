#include "core/ir/program.h"

#include "core/base/error.h"
#include "core/base/interrupt.h"
#include "core/ir/type_rules.h"

namespace ramie::detail {

void fail_too_deep() {
  fail("transforms may nest {} deep, and loops and branches {}; write the recursion as a loop", kDeepestNesting,
       kDeepestNesting / 4);
}

Program::Program(std::vector<Type> types, Vars inputs, std::vector<Node> nodes, Vars outputs)
    : types_(std::move(types)), inputs_(std::move(inputs)), nodes_(std::move(nodes)), outputs_(std::move(outputs)) {
  for (const Var input : inputs_) {
    hash_ = hash_combine(hash_, type(input).bytes());
    mesh_ = larger(mesh_, type(input).varying().mesh);
  }
  for (const Node& node : nodes_) {
    communicates_ = communicates_ || node.op.communicates();
    updates_resources_ = updates_resources_ || node.op.updates_resources();
    mesh_ = larger(mesh_, node.op.mesh());
    used_.set(static_cast<int>(node.op.primitive));
    for (const ProgramPtr& inner : node.op.executed_programs()) used_ |= inner->used_;
    const bool is_inlined = is_call(node.op.primitive) || runs_first(node.op.primitive);
    for (const ProgramPtr& inner : node.op.programs) depth_ = std::max(depth_, inner->depth_ + (is_inlined ? 1 : 4));
    hash_ = hash_combine(hash_, node.op.hash());
    for (const Var input : node.inputs) hash_ = hash_combine(hash_, input);
  }
  if (depth_ > kDeepestNesting) fail_too_deep();
  has_places_ = uses(Primitive::move) || uses(Primitive::compute_on) || std::ranges::any_of(types_, &Type::on_host);
}

Types Program::types(const Vars& vars) const { return look_up<Types>(types_, vars); }

bool operator==(const Program& a, const Program& b) {
  // A failed check names its line, so there the line is part of what the node computes.
  const auto same = [](const Node& x, const Node& y) {
    return x.inputs == y.inputs && x.outputs == y.outputs && x.op == y.op &&
           (x.op.primitive != Primitive::check || (x.where.line == y.where.line && x.where.file == y.where.file));
  };
  return a.hash_ == b.hash_ && a.inputs_ == b.inputs_ && a.outputs_ == b.outputs_ && a.types_ == b.types_ &&
         std::ranges::equal(a.nodes_, b.nodes_, same);
}

Var ProgramBuilder::input(Type type) {
  inputs_.push_back(static_cast<Var>(types_.size()));
  types_.push_back(std::move(type));
  producers_.push_back(-1);
  return inputs_.back();
}

Vars ProgramBuilder::add(Operation op, Vars inputs, SourceLocation where) {
  poll_for_interrupt();  // Every transform and pass comes by here.
  OperandTypes operands;
  for (const Var input : inputs) operands.push_back(&types_.at(input));
  Vars outputs;
  for (Type& result : infer_types(op, operands)) {
    outputs.push_back(static_cast<Var>(types_.size()));
    types_.push_back(std::move(result));
    producers_.push_back(std::ssize(nodes_));
  }
  nodes_.push_back({std::move(op), std::move(inputs), outputs, where});
  return outputs;
}

void ProgramBuilder::copy(const Node& node, std::vector<Var>& renamed) {
  enter(renamed, node.outputs, add(node.op, look_up(renamed, node.inputs), node.where));
}

std::vector<Var> ProgramBuilder::inputs_like(const Program& other) {
  std::vector<Var> renamed(other.var_count(), kNoVar);
  for (const Var var : other.inputs()) renamed[var] = input(other.type(var));
  return renamed;
}

ProgramPtr ProgramBuilder::finish(Vars outputs) { return finish(inputs_, std::move(outputs)); }

ProgramPtr ProgramBuilder::finish(Vars inputs, Vars outputs) {
  return std::make_shared<Program>(std::move(types_), std::move(inputs), std::move(nodes_), std::move(outputs));
}

Mask dependents(const Program& program, const Mask& inputs) {
  Mask marked(program.var_count());
  enter(marked, program.inputs(), inputs);
  for (const Node& node : program.nodes()) {
    const bool reached = std::ranges::any_of(node.inputs, [&](Var input) -> bool { return marked[input]; });
    for (const Var output : node.outputs) marked[output] = reached;
  }
  return marked;
}

int64_t input_position(const Program& program, Var var) {
  const Var* found = std::ranges::find(program.inputs(), var);
  return found == program.inputs().end() ? -1 : found - program.inputs().begin();
}

Shape passed_inputs(const Program& program) {
  std::vector<int64_t> positions(program.var_count(), -1);
  enter(positions, program.inputs(), range(0, std::ssize(program.inputs())));
  return look_up<Shape>(positions, program.outputs());
}

Operation barrier_for(const Types& types) {
  ProgramBuilder builder;
  Vars inputs;
  for (const Type& type : types) inputs.push_back(builder.input(type));
  return {Primitive::checkpoint, attr::Checkpoint{.recomputes = true}, {builder.finish(inputs)}};
}

}  // namespace ramie::detail
