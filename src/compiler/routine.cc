#include "compiler/routine.h"

#include <fmt/format.h>

#include "compiler/dataflow.h"
#include "compiler/kernel.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLanes = 8;
constexpr int64_t kMostInstructions = 6000;  // LLVM's time grows faster than a function's length,
constexpr int64_t kMostPerKernel = 400;      // and the call of a kernel this long is no longer worth saving.
constexpr int64_t kUnfit = kMostInstructions + 1;

bool is_large(const Type& type) { return type.size() > kMostInRegisters; }

/// Whether scatters update the carry, and nothing reads a version of it after the next one is made.
bool is_updated_in_place(const Program& body, Var before, Var after) {
  Vars current = {before};
  Mask stale(body.var_count());
  for (const Node& node : body.nodes()) {
    if (any(look_up<Mask>(stale, node.inputs))) return false;
    if (node.inputs.empty() || std::ranges::count(current, node.inputs[0]) == 0) continue;
    for (const Var replaced : node.op.primitive == P::scatter ? std::exchange(current, {}) : Vars())
      stale[replaced] = true;
    if (node.op.primitive == P::scatter || node.op.primitive == P::reshape) current.push_back(node.outputs[0]);
  }
  return any(stale) && std::ranges::count(current, after) > 0 && !any(look_up<Mask>(stale, body.outputs()));
}

/// Counts the instructions of a loop, and the kernels that it would otherwise launch.
class Estimate {
 public:
  /// `writable` marks the inputs that scatters may change, and the outputs are only those that go through registers.
  void add(const Program& program, const Vars& writable, const Vars& outputs) {
    Mask in_place(program.var_count());
    enter(in_place, writable, Mask(writable.size(), true));
    for (const Var input : program.inputs()) instructions += program.type(input).size() == 0 ? kUnfit : 0;
    for (const Var output : outputs) add_elements(program.type(output), 1);
    for (const Node& node : program.nodes()) {
      const Primitive primitive = node.op.primitive;
      const bool stays = primitive == P::reshape || (primitive == P::scatter && in_place[node.inputs[0]]);
      if (stays) in_place[node.outputs[0]] = in_place[node.inputs[0]];
      for (const Var output : stays ? Vars() : node.outputs) add_elements(program.type(output), 0);
      add_node(program, node);
    }
  }

  int64_t instructions = 0;
  int64_t kernels = 1;

 private:
  void add_elements(const Type& type, int64_t each, int64_t lanes = kLanes) {
    instructions += is_large(type) || type.size() == 0 ? kUnfit : ceil_div(type.size(), lanes) * each;
  }

  /// An element takes instructions of its own unless whole rows are indexed.
  void add_indexing(const Type& table, int64_t axis, const Type& picked) {
    add_elements(picked, 3, std::clamp<int64_t>(product(part(table.shape, axis + 1)), 1, kLanes));
  }

  void add_node(const Program& program, const Node& node) {
    const Primitive primitive = node.op.primitive;
    const auto operand = [&](size_t i) -> const Type& { return program.type(node.inputs[i]); };
    kernels += !is_fusible(node) || primitive == P::concatenate;
    if (is_higher_order(primitive)) {
      for (const ProgramPtr& inner : node.op.programs) add(*inner, {}, inner->outputs());
    } else if (primitive == P::gather) {
      add_indexing(operand(0), node.op.as<attr::Gather>().axis, program.type(node.outputs[0]));
    } else if (primitive == P::scatter) {
      add_indexing(operand(0), node.op.as<attr::Scatter>().axis, operand(2));
    } else if (primitive == P::reduce || primitive == P::cumulative) {
      add_elements(operand(0), 4);
    } else if (primitive != P::reshape) {
      const bool has_code = is_fusible(node) || primitive == P::concatenate;
      for (const Var input : node.inputs) add_elements(program.type(input), 0);
      instructions += has_code ? ceil_div(program.type(node.outputs[0]).size(), kLanes) * cost_of(primitive) : kUnfit;
    }
  }
};

}  // namespace

std::optional<Routine> Routine::of(const Node& node) {
  const auto* scan = std::get_if<attr::Scan>(&node.op.attributes);
  if (scan ? scan->runs > 0 : node.op.primitive != P::while_loop) return {};
  const auto [constants, carries] = carried_operands(node);
  const Program& body = *node.op.programs.back();
  if (body.nodes().size() > kMostInstructions || std::ranges::any_of(node.op.programs, &Program::has_places)) return {};
  const Vars carried = head(tail(body.inputs(), constants), carries);
  Mask in_memory;
  for (size_t i = 0; i < carries; ++i)
    in_memory.push_back(body.uses(P::scatter) && is_updated_in_place(body, carried[i], body.outputs()[i]));

  Estimate estimate;
  estimate.add(body, filter(carried, in_memory),
               concat(filter(body.outputs(), ~in_memory), tail(body.outputs(), carries)));
  if (!scan) estimate.add(node.op.program(), {}, node.op.program().outputs());
  if (estimate.instructions > std::min(kMostInstructions, kMostPerKernel * estimate.kernels)) return {};
  return Routine{node.op, constants, in_memory, estimate.instructions * kLanes};
}

std::string Routine::to_string() const {
  std::string text = fmt::format("  {}{{{}}}\n", name_of(loop.primitive), loop.attributes_to_string());
  for (const ProgramPtr& inner : loop.programs) text += detail::to_string(*inner);
  return text;
}

}  // namespace ramie::detail
