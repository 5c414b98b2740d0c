#include "backends/gpu/schedule/work.h"

#include "backends/gpu/render/render.h"
#include "backends/gpu/schedule/contractions.h"
#include "backends/gpu/schedule/cost.h"
#include "backends/gpu/schedule/walks.h"
#include "base/error.h"
#include "compiler/dataflow.h"
#include "compiler/fusion.h"
#include "compiler/memory_planner.h"

namespace ramie::detail::gpu {
namespace {

using P = Primitive;

constexpr int64_t kLargestLoop = 12'000;     // In simple operations. A compiler takes seconds for it.
constexpr size_t kLargestCopied = 32 << 10;  // More is not copied where it can be updated in place.

bool is_control(P primitive) { return primitive == P::scan || primitive == P::while_loop || primitive == P::cond; }

bool has_code(const Node& node) {
  const P primitive = node.op.primitive;
  if (!is_control(primitive)) return primitive <= P::convolution;
  return node.op.programs.back()->nodes().size() < kLargestLoop &&
         std::ranges::all_of(
             node.op.programs,
             [](const ProgramPtr& inner) {
               return !inner->has_places() && std::ranges::all_of(inner->nodes(), has_code);
             });
}

/// Translates the tasks of one program: the outermost, or the body of a loop or a branch.
class Translator {
 public:
  Translator(Values& values, const Gpu& gpu, bool is_outermost)
      : values_(values), gpu_(gpu), is_outermost_(is_outermost) {}

  void add(Task task) {
    const P primitive = task.node ? task.node->op.primitive : P::move;
    if (task.kernel)
      return add(make_nest({*std::move(task.kernel)}, concat(task.reads, task.writes), values_), task, task.in_place);
    if (primitive == P::factorize || primitive == P::triangular_solve) {
      const Scope scope(name_of(primitive), task.node->where, Scope::Kind::replay);
      fail(
          R"(this takes LAPACK, as do eigh, svd and matrices beyond 8 x 8, and {} is on a GPU; use compute_on("host"))",
          to_string(task.views[0].type));
    }
    if (!task.node || !has_code(*task.node)) return leave(std::move(task));
    if (is_control(primitive)) return add_control(std::move(task));
    if (task.views.back().type.size() == 0) return;
    switch (primitive) {
      case P::concatenate: return add_concatenate(task);
      case P::nextafter: return add_nextafter(task);
      case P::scatter:
        add_copy(task.reads[0], task.writes[0], task.views[0].type.dtype, true);
        return add(scatter(task, values_), task);
      case P::cumulative: return add(cumulative(task, values_), task);
      case P::argsort: return add(argsort(task, values_), task);
      default: return add_product(std::move(task));
    }
  }

  std::list<Work> work;

 private:
  using InPlace = std::vector<std::pair<Var, Var>>;

  void add(const StatementPtr& statement, const Task& task, InPlace in_place = {}) {
    if (statement->items > 0 || !statement->is_leaf())
      work.push_back({statement, {.in_place = std::move(in_place), .ops = task.ops}, statement->accesses});
  }
  void add(const Block& block, const Task& task) {
    for (const StatementPtr& statement : block) add(statement, task);
  }

  void leave(Task task) {
    std::vector<Access> accesses;
    for (const Var value : task.reads) accesses.push_back({value, Access::read});
    for (const Var value : task.writes) accesses.push_back({value, Access::write});
    work.push_back({nullptr, std::move(task), std::move(accesses)});
  }

  /// The runtime's own copy costs nothing where the planner or a donation has made the two one.
  void add_copy(Var source, Var target, DType dtype, bool is_updated = false) {
    if (source == target) return;
    if (is_outermost_ && is_updated && values_.bytes(target) > kLargestCopied)
      return leave({.reads = {source}, .writes = {target}, .in_place = {{source, target}}});
    add(make_copy(source, target, dtype, values_), {});
  }

  static Instruction load_of(const Task& task, size_t operand, size_t buffer, const Shape& extents) {
    const Affine each{task.views[operand].offset, row_major_strides(extents)};
    return {.kind = Instruction::load, .dtype = task.views[operand].type.dtype, .address = each, .buffer = buffer};
  }

  void add_concatenate(const Task& task) {
    const Type& result = task.views.back().type;
    const int64_t rows = product(part(result.shape, 0, task.node->op.as<attr::Concatenate>().axis));
    Affine place{0, {result.size() / rows, 1}};
    for (size_t i = 0; i < task.reads.size(); ++i) {
      const Shape extents = {rows, task.views[i].type.size() / rows};
      const Kernel copy{extents, {false, false}, {load_of(task, i, 0, extents)}, {{1, 0, place}}};
      if (extents[1] > 0) add(make_nest({copy}, {task.reads[i], task.writes[0]}, values_, Access::part), task);
      place.offset += extents[1];
    }
  }

  void add_nextafter(const Task& task) {
    const Type& result = task.views[2].type;
    const Shape extents = {result.size()};
    const Instruction next{Instruction::compute, result.dtype, {0, 1}, P::nextafter};
    const Kernel kernel{
        extents, {false}, {load_of(task, 0, 0, extents), load_of(task, 1, 1, extents), next}, {{2, 2, {0, {1}}}}};
    add(make_nest({kernel}, concat(task.reads, task.writes), values_), task);
  }

  void add_product(Task task) {
    if (const std::optional<Gemm> gemm = is_outermost_ && gpu_.has_blas ? as_gemm(task) : std::nullopt)
      return leave({.launch = grid_of(*gemm), .reads = task.reads, .writes = task.writes, .ops = task.ops});
    const Kernel kernel = as_sum_of_products(task);
    const StatementPtr whole = make_nest({kernel, true}, concat(task.reads, task.writes), values_);
    const std::optional<Tiling> tiling = is_outermost_ ? best_tiling(*whole, gpu_, true) : std::nullopt;
    if (!tiling || tiling->splits == 1 || Layouts{values_, gpu_}.best({whole}).time < tiling->time)
      return add(whole, task);

    // Too few results to fill the device: groups share each sum, and a second statement adds up their parts.
    const Var parts = values_.add(tiling->splits * values_.bytes(task.writes[0]));
    add(make_nest({kernel, true, tiling->splits}, concat(task.reads, Vars{parts}), values_), task);
    const Instruction load{
        .kind = Instruction::load, .dtype = kernel.body.back().dtype, .address = {0, {1, whole->items}}};
    const Kernel sum{{whole->items, tiling->splits}, {false, true}, {load}, {{1, 0, {0, {1, 0}}, P::add}}};
    add(make_nest({sum}, {parts, task.writes[0]}, values_), {.ops = {P::reduce}});
  }

  /// `arguments` are the values that stand for the program's inputs and then its outputs.
  Levels levels_of(const Program& program, const Interface& interface, Vars arguments) const {
    Schedule schedule = fuse(program);
    std::vector<Footprint> sizes;
    std::map<Var, DType> dtypes;
    for (Var var = 0; var < program.var_count(); ++var)
      sizes.push_back({program.type(var).bytes()}), dtypes[var] = program.type(var).dtype;
    const MemoryPlanner memory(program.inputs(), schedule, std::move(sizes), interface);
    for (const Plan::Temporary& temporary : memory.plan.temporaries) arguments.push_back(values_.add(temporary.bytes));

    Translator inner(values_, gpu_, false);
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
    return in_levels(block);
  }

  StatementPtr branch_of(const Task& task) const {
    Branch branch{task.reads[0], {}};
    for (const ProgramPtr& each : task.node->op.programs)
      branch.cases.push_back(levels_of(*each, {}, concat(tail(task.reads, 1), task.writes)));
    return make_control(std::move(branch));
  }

  /// Its carries live in its results.
  StatementPtr loop_of(const Task& task) const {
    const Operation& op = task.node->op;
    const Program& body = *op.programs.back();
    const auto [constants, carries] = carried_operands(*task.node);
    Vars arguments = concat(head(task.reads, constants), head(task.writes, carries),
                            tail(task.reads, constants + carries), task.writes);
    const Types types = concat(body.input_types(), body.output_types());
    Loop loop;
    if (const auto* scan = std::get_if<attr::Scan>(&op.attributes)) {
      std::tie(loop.length, loop.reverse) = std::pair{scan->length, scan->reverse};
      for (size_t i = constants + carries; i < arguments.size(); ++i) {
        const bool is_result = i >= task.reads.size();
        if (is_result && i < task.reads.size() + carries) continue;
        loop.slices.push_back({values_.add(types[i].bytes()), arguments[i], types[i].dtype, is_result});
        arguments[i] = loop.slices.back().value;
      }
    } else {
      loop.condition = values_.add(1);
      loop.test = levels_of(op.program(), {}, concat(head(arguments, task.reads.size()), Vars{loop.condition}));
    }
    loop.body = levels_of(body, {false, constants, carries}, arguments);
    return make_control(std::move(loop));
  }

  bool beats_the_host(const StatementPtr& control) const {
    const Layouts layouts{values_, gpu_};
    if (control->size > kLargestLoop) return false;
    const Chain chain = layouts.best({control});
    return chain.time <=
               time_from_the_host(*control, [&](const StatementPtr& leaf) { return layouts.best({leaf}).time; }) +
                   kLaunchTime &&
           chain.global.size() < gpu_.most_buffers / 2;
  }

  void add_control(Task task) {
    const StatementPtr control = task.node->op.primitive == P::cond ? branch_of(task) : loop_of(task);
    if (is_outermost_ && (task.reads.size() + task.writes.size() >= gpu_.most_buffers / 2 || !beats_the_host(control)))
      return leave(std::move(task));
    const auto [constants, carries] = carried_operands(*task.node);
    for (size_t i = 0; i < carries; ++i)
      add_copy(task.reads[constants + i], task.writes[i], task.views[constants + i].type.dtype,
               task.node->op.uses(P::scatter));
    note_op(*task.node, task.ops);
    add(control, task);
  }

  Values& values_;
  const Gpu& gpu_;
  bool is_outermost_;
};

}  // namespace

std::list<Work> work_of(std::vector<Task> tasks, Values& values, const Gpu& gpu) {
  Translator translator(values, gpu, true);
  for (Task& task : tasks) translator.add(std::move(task));
  return std::move(translator.work);
}

}  // namespace ramie::detail::gpu
