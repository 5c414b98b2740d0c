#include "compiler/loops/translate.h"

#include "compiler/fusion/dataflow.h"
#include "compiler/memory/memory_planner.h"

namespace ramie::detail::loops {
namespace {

bool is_control(Primitive primitive) {
  return primitive == Primitive::scan || primitive == Primitive::while_loop || primitive == Primitive::cond;
}

/// The first results of a loop or a branch.
std::vector<Carry> carries_of(const Task& task, size_t count) {
  std::vector<Carry> carries(count);
  for (size_t i = 0; i < count; ++i) carries[i] = {task.writes[i], task.views[task.reads.size() + i].type.dtype};
  return carries;
}

}  // namespace

bool can_be_statement(const Operation& control, FunctionRef<bool(const Program&, const Node&)> has_code) {
  const auto* scan = std::get_if<attr::Scan>(&control.attributes);
  if (scan && scan->runs > 0) return false;  // Threads share it.
  return std::ranges::all_of(control.programs, [&](const ProgramPtr& inner) {
    return !inner->has_places() && std::ranges::all_of(inner->nodes(), [&](const Node& node) {
      const Primitive primitive = node.op.primitive;
      if (is_control(primitive)) return can_be_statement(node.op, has_code);
      return is_fusible(node) || primitive == Primitive::reduce || primitive == Primitive::cumulative ||
             primitive == Primitive::concatenate || has_code(*inner, node);
    });
  });
}

void Translator::add(Task task) {
  if (task.kernel) return add_kernel(std::move(task));
  if (!task.node) return leave(std::move(task));
  const Primitive primitive = task.node->op.primitive;
  if (is_control(primitive)) return add_control(std::move(task));
  if (primitive == Primitive::concatenate) return add_concatenate(task);
  policy_.add_node(std::move(task), *this);
}

void Translator::add(const Block& block, const Task& task) {
  for (const StatementPtr& statement : block) {
    if (statement->items > 0 || !statement->is_leaf())
      work.push_back({statement, {.ops = task.ops, .where = task.where}, statement->accesses});
  }
}

void Translator::leave(Task task) {
  std::vector<Access> accesses;
  for (const Var value : task.reads) accesses.push_back({value, Access::read});
  for (const Var value : task.writes) accesses.push_back({value, Access::write});
  work.push_back({nullptr, std::move(task), std::move(accesses)});
}

void Translator::add_copy(Var source, Var target, DType dtype, bool is_updated) {
  if (source == target) return;
  if (is_outermost_ && policy_.leaves_copy(values.bytes(target), is_updated))
    return leave({.reads = {source}, .writes = {target}, .in_place = {{source, target}}});
  add({make_copy(source, target, dtype, values)}, {});
}

void Translator::add_kernel(Task task) {
  Kernel& kernel = task.kernel.value();
  if (task.updates) {
    add_copy(task.reads.back(), task.writes[0], kernel.body[kernel.stores[0].value].dtype, true);
    task.reads.pop_back();
    task.in_place.clear();
  }
  const StatementPtr nest = make_nest({std::move(kernel)}, concat(task.reads, task.writes), values);
  work.push_back(
      {nest, {.in_place = std::move(task.in_place), .ops = std::move(task.ops), .where = task.where}, nest->accesses});
}

void Translator::add_concatenate(const Task& task) {
  const Type& result = task.views.back().type;
  if (result.size() == 0) return;
  const int64_t rows = product(part(result.shape, 0, task.node->op.as<attr::Concatenate>().axis));
  Affine place{0, {result.size() / rows, 1}};
  for (size_t i = 0; i < task.reads.size(); ++i) {
    const Shape extents = {rows, task.views[i].type.size() / rows};
    const Instruction load{.kind = Instruction::load,
                           .dtype = result.dtype,
                           .address = {task.views[i].offset, row_major_strides(extents)}};
    const Kernel copy{extents, {false, false}, {load}, {{1, 0, place}}};
    if (extents[1] > 0) add({make_nest({copy}, {task.reads[i], task.writes[0]}, values, Access::part)}, task);
    place.offset += extents[1];
  }
}

/// `arguments` are the values that stand for the program's inputs and then its outputs.
Levels Translator::levels_of(const Program& program, const Interface& interface, Vars arguments) const {
  Schedule schedule = fuse(program, limits_);
  std::vector<Footprint> sizes;
  std::map<Var, DType> dtypes;
  for (Var var = 0; var < program.var_count(); ++var) {
    sizes.push_back({program.type(var).bytes()});
    dtypes[var] = program.type(var).dtype;
  }
  const MemoryPlanner memory(program.inputs(), schedule, std::move(sizes), interface);
  const Var arena = values.add(memory.plan.arena_bytes);
  for (const Plan::Temporary& temporary : memory.plan.temporaries)
    arguments.push_back(values.add(temporary.bytes, {{arena, temporary.offset}}));

  Translator inner(values, policy_);
  inner.is_outermost_ = false;
  inner.limits_ = limits_;
  for (Task& task : schedule.tasks) {
    const bool is_copy = !task.kernel && !task.node;
    const DType dtype = is_copy ? dtypes[task.writes[0]] = dtypes[task.reads[0]] : DType();
    for (Vars* named : {&task.reads, &task.writes}) {
      for (Var& value : *named) value = arguments[memory.buffer_of(value)];
    }
    is_copy ? inner.add_copy(task.reads[0], task.writes[0], dtype) : inner.add(std::move(task));
  }
  Block block;
  for (const Work& each : inner.work) block.push_back(each.statement);
  return policy_.arrange(block);
}

StatementPtr Translator::branch_of(const Task& task) const {
  Branch branch{task.reads[0], {}, carries_of(task, task.writes.size())};
  for (const ProgramPtr& each : task.node->op.programs)
    branch.cases.push_back(levels_of(*each, {}, concat(tail(task.reads, 1), task.writes)));
  return make_control(std::move(branch));
}

/// Its carries live in its results.
StatementPtr Translator::loop_of(const Task& task) const {
  const Operation& op = task.node->op;
  const Program& body = *op.programs.back();
  const auto [constants, carries] = carried_operands(*task.node);
  Vars arguments = concat(head(task.reads, constants), head(task.writes, carries),
                          tail(task.reads, constants + carries), task.writes);
  const Types types = concat(body.input_types(), body.output_types());
  Loop loop{.carries = carries_of(task, carries)};
  if (const auto* scan = std::get_if<attr::Scan>(&op.attributes)) {
    loop.length = scan->length;
    loop.reverse = scan->reverse;
    for (size_t i = constants + carries; i < arguments.size(); ++i) {
      const bool is_result = i >= task.reads.size();
      if (is_result && i < task.reads.size() + carries) continue;
      loop.slices.push_back({values.add(types[i].bytes()), arguments[i], types[i].dtype, is_result});
      arguments[i] = loop.slices.back().value;
    }
  } else {
    loop.condition = values.add(1);
    loop.test = levels_of(op.program(), {}, concat(head(arguments, task.reads.size()), Vars{loop.condition}));
  }
  loop.body = levels_of(body, {false, constants, carries}, arguments);
  return make_control(std::move(loop));
}

void Translator::add_control(Task task) {
  if (is_outermost_) {
    const std::optional<FusionLimits> limits = policy_.limits_within(task);
    if (!limits) return leave(std::move(task));
    limits_ = *limits;
  }
  const StatementPtr control = task.node->op.primitive == Primitive::cond ? branch_of(task) : loop_of(task);
  if (is_outermost_ && !policy_.keeps_whole(control)) return leave(std::move(task));
  const auto [constants, carries] = carried_operands(*task.node);
  for (size_t i = 0; i < carries; ++i) {
    add_copy(task.reads[constants + i], task.writes[i], task.views[constants + i].type.dtype,
             task.node->op.uses(Primitive::scatter));
  }
  note_op(*task.node, task.ops);
  add({control}, task);
}

}  // namespace ramie::detail::loops
