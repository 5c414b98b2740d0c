#include "compiler/fusion/fusion.h"

#include <deque>
#include <map>

#include "compiler/fusion/dataflow.h"
#include "compiler/fusion/element_code.h"
#include "compiler/fusion/group.h"
#include "core/base/interrupt.h"

// The nodes are visited last to first, so that on reaching one, every element of it that any kernel asks for is known.

namespace ramie::detail {
namespace {

constexpr size_t kMostTerms = 400;  // LLVM's time grows faster than a function's length.
// And faster still with its branches, such as that for the sine of a large angle.
constexpr size_t kTermsOfABranch = 20;
constexpr size_t kMostCopies = 8;  // Of code that is not cheap, even if each copy computes other elements.
constexpr int64_t kTiny = 16;      // Elements: a kernel's call then costs more than its work.

constexpr size_t kTermsOfOneNode = 8;    // Each buffer takes a term, and a kernel can pass its limit by so many.
constexpr int64_t kLeastVectorised = 8;  // Elements in the rows that a scatter or a running total works on.
constexpr size_t kNever = SIZE_MAX;

/// Whether a library's matrix product can walk the last two axes: one is contiguous, and the other steps over it.
bool is_matrix_layout(const Shape& shape, const Shape& strides) {
  const size_t row = shape.size() - 2;
  return (strides[row + 1] == 1 && strides[row] >= shape[row + 1]) ||
         (strides[row] == 1 && strides[row + 1] >= shape[row]);
}

class Fuser final : public ElementSource {
 public:
  Fuser(const Program& program, const FusionLimits& limits)
      : program_(program),
        limits_(limits),
        most_terms_(std::min(kMostTerms, limits.most_buffers - kTermsOfOneNode)),
        flow_(program),
        requests_(program.var_count()),
        first_read_(program.var_count(), kNever),
        overwritten_(program.var_count(), kNever) {}

  Schedule run() {
    Schedule schedule;
    for (const Var output : program_.outputs())
      schedule.outputs.push_back(read_whole(flow_.unreshaped(output), program_.nodes().size()));
    for (order_ = program_.nodes().size(); order_-- > 0;) visit(program_.nodes()[order_]);
    for (const Var input : program_.inputs()) load_requested(input);

    for (const Group& group : groups_) tasks_.emplace(group.order(), group.finish());
    for (auto& [order, task] : tasks_) schedule.tasks.push_back(std::move(task));
    return schedule;
  }

  Group::Term element(Group& group, Var value, Position position) override {
    for (size_t axis = 0; axis < position.size(); ++axis) {
      if (program_.type(value).shape[axis] == 1) position[axis] = group.zero();
    }
    for (const Request& request : requests_[value]) {
      if (request.group == &group && group.position(request.term) == position) return request.term;
    }
    return requests_[value].emplace_back(Request{&group, group.ask(std::move(position))}).term;
  }

  void must_be_stored(const Group& reader, Var value) override { read_whole(value, reader.order()); }

 private:
  struct Request {
    Group* group;
    Group::Term term;
  };

  Var read_whole(Var value, size_t order) {
    first_read_[value] = std::min(first_read_[value], order);
    return value;
  }

  void visit(const Node& node) {
    poll_for_interrupt();
    const Primitive primitive = node.op.primitive;
    const bool has_own_loops = primitive == Primitive::reduce || primitive == Primitive::cumulative ||
                               (primitive == Primitive::scatter && limits_.takes(program_, node));
    if (!is_fusible(node) && !has_own_loops) return add_library_task(node);
    const Var value = node.outputs[0];
    if (program_.type(value).size() == 0 || (requests_[value].empty() && first_read_[value] == kNever)) return;
    read_before_updates(node);
    if (primitive == Primitive::reduce) return add_reduction(node);
    if (primitive == Primitive::cumulative) return add_running(node);
    if (primitive == Primitive::scatter) return add_scatter(node);
    if (first_read_[value] != kNever || !worth_repeating(node)) return add_stored(node);
    for (const Request& request : requests_[value]) compute(node, request);
  }

  /// What is taken from an array before a scatter is not left until after it, or the array would have to be copied.
  void read_before_updates(const Node& node) {
    const Var value = node.outputs[0];
    for (Var source : node.inputs) {
      while (overwritten_[source] == kNever && flow_.producer(source) && is_view(flow_.producer(source)->op.primitive))
        source = flow_.producer(source)->inputs[0];
      const size_t update = overwritten_[source];
      const auto is_late = [&](const Request& request) { return request.group->order() >= update; };
      if (program_.type(value).size() < program_.type(source).size() && std::ranges::any_of(requests_[value], is_late))
        read_whole(value, update);
    }
  }

  bool worth_repeating(const Node& node) const {
    const Var value = node.outputs[0];
    if (node.inputs.empty() || is_view(node.op.primitive)) return true;
    if (node.op.primitive == Primitive::materialize || program_.type(value).size() <= limits_.largest_unfused)
      return false;
    int64_t evaluations = 0;
    for (const Request& request : requests_[value]) {
      if (request.group->term_count() > most_terms_ || request.group->only_loads) return false;
      const bool fills_vectors = program_.type(value).size() > 2 * kTiny && node.op.primitive != Primitive::gather;
      if (request.group->is_scalar && (fills_vectors || cost_of(node.op.primitive) > cost_of(Primitive::divide)))
        return false;
      evaluations += request.group->turns_within(request.term, program_.type(value).shape);
    }
    const int64_t size = program_.type(value).size();
    // A scalar is computed before the loops.
    if (requests_[value].size() == 1 && (evaluations <= kTiny || size == 1)) return true;
    return flow_.is_cheap(value) || (evaluations <= size + size / 4 && requests_[value].size() <= kMostCopies);
  }

  void compute(const Node& node, Request request) {
    const Primitive primitive = node.op.primitive;
    if (primitive == Primitive::sin || primitive == Primitive::cos || primitive == Primitive::tan)
      request.group->extra_terms += kTermsOfABranch;
    define_element(program_, flow_, node, *request.group, request.term, *this);
  }

  /// Whether the group could store the value in time for all that read it, which it does not itself do from memory.
  bool could_store(const Group& group, Var value) const {
    return group.term_count() <= most_terms_ && !group.only_loads && !group.is_ordered() &&
           group.order() < first_read_[value] &&
           std::ranges::all_of(
               requests_[value],
               [&](const Request& request) {
                 return request.group == &group ? group.is_covered(request.term, program_.type(value).shape)
                                                : request.group->order() > group.order();
               });
  }

  /// Kernels that may have the loops that a node needs: those that use it, and those that read what it reads.
  std::vector<Group*> neighbours(const Node& node, const Shape& shape) {
    std::vector<Group*> found;
    for (const Var value : concat(node.outputs, node.inputs)) {
      const Node* producer = flow_.producer(value);
      if (value != node.outputs[0] && producer && producer->op.primitive == Primitive::broadcast) continue;
      for (const Request& request : requests_[value]) {
        if (request.group->is_covered(request.term, program_.type(value).shape)) found.push_back(request.group);
      }
    }
    const bool is_separate_result =
        node.op.primitive == Primitive::materialize && first_read_[node.outputs[0]] == program_.nodes().size();
    if ((product(shape) <= kTiny || is_separate_result) && !groups_.empty()) found.push_back(&groups_.back());
    return found;
  }

  /// A kernel with a turn for each element of `shape` in which the node's result can be stored, and the position there.
  std::pair<Group*, Position> host_for(const Node& node, const Shape& shape,
                                       FunctionRef<bool(const Group&, const Position&)> suits) {
    for (Group* group : neighbours(node, shape)) {
      if (!could_store(*group, node.outputs[0])) continue;
      if (std::optional<Position> position = group->cover(shape); position && suits(*group, *position))
        return {group, *position};
    }
    Group& fresh = groups_.emplace_back(shape, order_);
    return {&fresh, fresh.cover(shape).value_or(Position())};
  }

  void add_stored(const Node& node) {
    const Var value = node.outputs[0];
    const auto [host, position] =
        host_for(node, program_.type(value).shape, [](const Group&, const Position&) { return true; });
    const Request own{host, element(*host, value, position)};
    load_requested(value, host);
    host->store(value, own.term);
    compute(node, own);
  }

  void add_reduction(const Node& node) {
    const Var value = node.outputs[0];
    const auto& how = node.op.as<attr::Reduce>();
    const bool is_tiled = is_tiled_product(flow_, node);
    const auto [host, position] =
        host_for(node, program_.type(node.inputs[0]).shape, [&](const Group& group, const Position& at) {
          return !is_tiled && group.can_reduce(at, how.axes) &&
                 std::ranges::count(requests_[value], &group, &Request::group) == 0;
        });
    load_requested(value);
    Group::Term term = element(*host, node.inputs[0], position);
    if (node.inputs.size() == 2) {
      const Instruction multiply{Instruction::compute,
                                 program_.type(value).dtype,
                                 {term, element(*host, node.inputs[1], position)},
                                 how.pairs ? Primitive::multiply_pairs : Primitive::multiply};
      host->define(term = host->ask(position), multiply);
    }
    host->only_loads = is_tiled;
    host->store_reduced(value, term, how);
    host->note(node);
  }

  /// A kernel of the node's own, with a turn for each element of an operand. It goes down one axis in order.
  std::pair<Group*, Position> ordered_group(const Node& node, Var operand, int64_t axis) {
    const Shape& shape = program_.type(operand).shape;
    load_requested(node.outputs[0]);
    Group& group = groups_.emplace_back(shape, order_);
    group.is_scalar = product(part(program_.type(node.outputs[0]).shape, axis + 1)) < kLeastVectorised;
    group.note(node);
    return {&group, group.cover(shape).value_or(Position())};
  }

  void add_running(const Node& node) {
    const auto& how = node.op.as<attr::Cumulative>();
    const Shape& shape = program_.type(node.inputs[0]).shape;
    auto [group, at] = ordered_group(node, node.inputs[0], how.axis);
    if (how.reverse) at[how.axis] = Affine{shape[how.axis] - 1, group->zero().steps}.add(at[how.axis], -1);
    group->store_running(node.outputs[0], shape, element(*group, node.inputs[0], at), how);
  }

  void add_scatter(const Node& node) {
    const auto& how = node.op.as<attr::Scatter>();
    const Var value = node.outputs[0], indices = node.inputs[1], updates = node.inputs[2];
    const Var initial = read_whole(flow_.unreshaped(node.inputs[0]), order_);
    if (program_.type(updates).size() == 0) {
      load_requested(value);
      tasks_.emplace(order_, Task{.reads = {initial}, .writes = {value}, .in_place = {{initial, value}}});
      return;
    }
    if (overwritten_[initial] == kNever) overwritten_[initial] = order_;
    const auto [group, at] = ordered_group(node, updates, how.axis);
    const size_t picks = program_.type(indices).rank() - how.batch;
    const Group::Term index = element(*group, indices, concat(head(at, how.batch), head(tail(at, how.axis), picks)));
    group->store_scattered(value, initial, program_.type(value).shape, element(*group, updates, at), index, how);
  }

  void load_requested(Var value, const Group* except = nullptr) {
    const Type& type = program_.type(value);
    for (const auto [group, term] : requests_[value]) {
      if (group != except)
        group->define(term,
                      group->load(value, type, address_of(group->position(term), type.shape, group->extents().size())));
    }
  }

  void add_library_task(const Node& node) {
    const Primitive primitive = node.op.primitive;
    Task task{.node = &node, .writes = node.outputs, .ops = {primitive}, .where = node.where};
    for (const Var input : node.inputs) {
      const Type& type = program_.type(input);
      const Shape dense = row_major_strides(type.shape);
      // The runtime gives loops and moves buffers from their start, and a scatter starts from a copy of one.
      const bool whole = is_higher_order(primitive) || primitive == Primitive::move ||
                         (primitive == Primitive::scatter && task.reads.empty());
      StridedView view = flow_.view_of(input, [&](const Shape& strides) {
        return strides == dense || (primitive == Primitive::matmul && is_matrix_layout(type.shape, strides));
      });
      if (whole && view.offset != 0) view = {flow_.unreshaped(input), 0, dense};
      task.reads.push_back(read_whole(view.source, order_));
      task.views.push_back({type, view.strides == dense ? Shape() : view.strides, view.offset});
    }
    for (const Var output : node.outputs) {
      task.views.push_back({program_.type(output)});
      load_requested(output);
    }
    const auto [first, carried] = carried_operands(node);
    for (size_t i = 0; i < carried; ++i) {
      if (std::ranges::count(task.reads, task.reads[first + i]) == 1)
        task.in_place.emplace_back(task.reads[first + i], task.writes[i]);
    }
    tasks_.emplace(order_, std::move(task));
  }

  const Program& program_;
  FusionLimits limits_;
  size_t most_terms_;
  const Dataflow flow_;
  size_t order_ = 0;
  std::vector<std::vector<Request>> requests_;
  std::vector<size_t> first_read_;   ///< The first task that needs the value in memory.
  std::vector<size_t> overwritten_;  ///< The scatter that could update it in place.
  std::deque<Group> groups_;
  std::map<size_t, Task> tasks_;
};

}  // namespace

bool FusionLimits::takes(const Program& program, const Node& scatter) const {
  const auto& how = scatter.op.as<attr::Scatter>();
  const int64_t picks = product(part(program.type(scatter.inputs[1]).shape, how.batch));
  const bool sums = how.combiner == Primitive::add && program.type(scatter.inputs[0]).dtype == float32;
  return picks <= most_picks && (!sums || picks <= most_summed_picks);
}

Schedule fuse(const Program& program, const FusionLimits& limits) { return Fuser(program, limits).run(); }

}  // namespace ramie::detail
