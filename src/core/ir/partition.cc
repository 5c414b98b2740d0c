#include "core/ir/partition.h"

#include <map>

#include "core/base/error.h"
#include "core/ir/axis_map.h"
#include "core/ir/prune.h"
#include "core/ir/type_rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;
using Splits = std::vector<Shape>;

constexpr int kDeepestRemake = 256;  // Bounds the recursion. Beyond it the whole is made, and cut.

/// Copies the nodes, with those of calls in their place.
Vars copy_flat(const Program& program, const Vars& inputs, ProgramBuilder& builder) {
  std::vector<Var> renamed(program.var_count(), kNoVar);
  enter(renamed, program.inputs(), inputs);
  for (const Node& node : program.nodes()) {
    if (node.op.primitive == P::call || runs_first(node.op.primitive))
      enter(renamed, node.outputs, copy_flat(node.op.program(), look_up(renamed, node.inputs), builder));
    else
      builder.copy(node, renamed);
  }
  return look_up(renamed, program.outputs());
}

ProgramPtr without_calls(const Program& program) {
  ProgramBuilder builder;
  const Vars inputs = look_up(builder.inputs_like(program), program.inputs());
  return builder.finish(copy_flat(program, inputs, builder));
}

Layout split_by(const MeshData* mesh, Splits splits) {
  return mesh ? layout_of(ShardingData::intern(*mesh, std::move(splits))) : nullptr;
}
/// The layouts of a stack and of its slices, from each other.
Layout of_slice(Layout stack) { return stack ? split_by(stack->mesh, tail(stack->splits, 1)) : nullptr; }
Layout of_stack(Layout slice) { return slice ? split_by(slice->mesh, concat(Splits(1), slice->splits)) : nullptr; }

class Partitioner {
 public:
  /// In a program that has `diverged`, not all devices get here.
  Partitioner(const Program& program, const Layouts& inputs, const MeshData& mesh, bool diverged)
      : program_(without_calls(program)),
        mesh_(mesh),
        diverged_(diverged),
        homes_(program_->var_count()),
        producers_(program_->var_count()) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Type type = program_->type(program_->inputs()[i]).with_varying({});
      define(program_->inputs()[i], inputs[i],
             builder_.input(inputs[i] ? type.with_shape(inputs[i]->block_shape(type.shape)) : type));
    }
    for (const Node& node : program_->nodes()) visit(node);
  }

  /// The layouts that the results come to have by themselves.
  Layouts outputs() const { return look_up<Layouts>(homes_, program_->outputs()); }

  ProgramPtr finish(const Layouts& outputs) { return builder_.finish(blocks(program_->outputs(), outputs)); }

 private:
  void define(Var value, Layout layout, Var block) { blocks_[{value, homes_[value] = layout}] = block; }

  /// This device's block of a value, in any layout.
  Var block(Var value, Layout layout, int depth = 0) {
    if (const auto known = blocks_.find({value, layout}); known != blocks_.end()) return known->second;
    const Node* node = producers_[value];
    const Var made = !homes_[value] && node && depth < kDeepestRemake && can_remake(*node, layout)
                         ? add_in_blocks(*node, layout->mesh, layout->splits, depth + 1)
                         : add_relayout(builder_, blocks_.at({value, homes_[value]}), homes_[value], layout, where_);
    return blocks_[{value, layout}] = made;
  }

  Vars blocks(const Vars& values, const Layouts& layouts) {
    Vars all;
    for (size_t i = 0; i < values.size(); ++i) all.push_back(block(values[i], layouts[i]));
    return all;
  }

  /// Whether its elements count up, as a random array's counters do.
  bool counts(const Node& node) const {
    const Node* source = node.op.primitive == P::reshape ? producers_[node.inputs[0]] : &node;
    return source && source->op.primitive == P::iota;
  }

  /// Whether a device can compute just its block, so that an initialiser never makes the whole.
  bool can_remake(const Node& node, Layout layout) const {
    const Primitive primitive = node.op.primitive;
    if (counts(node) || primitive == P::broadcast) return true;
    if (!is_elementwise(primitive) && !is_view(primitive) && primitive != P::concatenate) return false;
    const Shape map = axis_map(*program_, node, 0);
    return std::ranges::all_of(range(0, std::ssize(layout->splits)), [&](int64_t axis) {
      const int64_t* source = std::ranges::find(map, axis);
      const int64_t pieces = layout->mesh->size_along(layout->splits[axis]);
      return layout->splits[axis].empty() ||
             (source != map.end() && program_->type(node.inputs[0]).shape[source - map.begin()] % pieces == 0);
    });
  }

  /// `splits` are for the axes that `axis_map` numbers.
  Var add_in_blocks(const Node& node, const MeshData* mesh, Splits splits, int depth = 0) {
    const Type& result = program_->type(node.outputs[0]);
    splits.resize(std::max(splits.size(), result.shape.size()));
    const Layout layout = split_by(mesh, head(splits, result.shape.size()));
    if (layout && counts(node)) return add_iota_block(builder_, result, layout, where_);

    Vars operands;
    for (const Var input : node.inputs) {
      Splits own;
      for (const int64_t axis : mesh ? axis_map(*program_, node, operands.size()) : Shape())
        own.push_back(axis == kMixed || axis >= std::ssize(splits) ? Shape() : splits[axis]);
      operands.push_back(block(input, split_by(mesh, std::move(own)), depth));
    }
    Operation op = node.op;
    if (const auto* how = std::get_if<attr::Collective>(&op.attributes);
        op.primitive == P::all_reduce && how->combiner == P::select)
      op = {P::permute, attr::Collective{.peers = how->peers, .sources = Shape(how->peers.size(), 0)}};
    std::visit(
        [&](auto& attributes) {
          if constexpr (requires { attributes.shape; })
            attributes.shape = layout ? layout->block_shape(result.shape) : result.shape;
        },
        op.attributes);
    const Var part = builder_.add(op, operands, node.where)[0];

    Shape reduced;
    for (const Shape& axes : tail(splits, result.shape.size())) reduced.append(axes);
    if (reduced.empty()) return part;
    const Primitive combiner = op.primitive == P::reduce ? op.as<attr::Reduce>().combiner : P::add;
    return builder_.add({P::all_reduce, attr::Collective{{mesh, reduced}, combiner}}, {part}, node.where)[0];
  }

  /// Takes over as much of the operands' layouts as agrees.
  void visit_first_order(const Node& node) {
    const Type& result = program_->type(node.outputs[0]);
    const MeshData* mesh = nullptr;
    Splits splits(result.shape.size());
    Varying used;
    for (size_t i = 0; i < node.inputs.size() && !result.varying(); ++i) {
      const Layout home = homes_[node.inputs[i]];
      if (!home || (mesh && mesh != home->mesh)) continue;
      mesh = home->mesh;
      const Shape map = axis_map(*program_, node, i);
      for (size_t axis = 0; axis < home->splits.size(); ++axis) {
        const int64_t target = map[axis];
        const Shape& axes = home->splits[axis];
        if (target == kMixed || (used.axes & mesh->varying(axes).axes) != 0) continue;
        splits.resize(std::max<size_t>(splits.size(), target + 1));
        if (!splits[target].empty() || (target < result.rank() && result.shape[target] % mesh->size_along(axes) != 0))
          continue;
        splits[target] = axes;
        used = used | mesh->varying(axes);
      }
    }
    define(node.outputs[0], split_by(mesh, head(splits, result.shape.size())), add_in_blocks(node, mesh, splits));
    producers_[node.outputs[0]] = &node;
  }

  void visit(const Node& node) {
    where_ = node.where;
    const Primitive primitive = node.op.primitive;
    if (const MeshData* own = node.op.mesh(); own && mesh_.size() % own->size() != 0)
      fail("one compiled function cannot use meshes of {} and of {} devices", mesh_.size(), own->size());
    if (is_higher_order(primitive)) return visit_higher_order(node);
    if (primitive == P::callback || primitive == P::io_callback) return visit_callback(node);
    if (is_effect(primitive)) return visit_effect(node);
    if (primitive == P::all_reduce && program_->type(node.inputs[0]).resource) return visit_reduction_of_handles(node);
    if (!is_mesh_cast(primitive)) return visit_first_order(node);
    const Layout layout = primitive == P::vary ? nullptr : layout_of(node.op.as<attr::Blocks>().sharding);
    define(node.outputs[0], primitive == P::to_global ? layout : nullptr,
           block(node.inputs[0], primitive == P::to_local ? layout : nullptr));
  }

  void visit_reduction_of_handles(const Node& node) {
    const Operation own = program_->type(node.inputs[0]).resource->reduction_over_devices(node.op);
    define(node.outputs[0], nullptr, builder_.add(own, {block(node.inputs[0], nullptr)}, node.where)[0]);
  }

  void visit_effect(const Node& node) {
    attr::Message message = node.op.as<attr::Message>();
    const auto varies = [](const Type& type) { return !!type.varying(); };
    message.once =
        node.op.primitive == P::print && !diverged_ && std::ranges::none_of(program_->types(node.inputs), varies);
    builder_.add({node.op.primitive, message}, blocks(node.inputs, Layouts(node.inputs.size())), node.where);
  }

  void visit_callback(const Node& node) {
    const Vars made = builder_.add(node.op, blocks(node.inputs, Layouts(node.inputs.size())), node.where);
    for (size_t i = 0; i < made.size(); ++i) define(node.outputs[i], nullptr, made[i]);
  }

  void visit_higher_order(const Node& node) {
    Operation op = node.op;
    auto operands = look_up<Layouts>(homes_, node.inputs);
    const bool is_loop = op.primitive == P::scan || op.primitive == P::while_loop;
    const Layouts results = is_loop ? partition_loop(op, operands) : partition_branches(op, node, operands);
    const Vars made = builder_.add(op, blocks(node.inputs, operands), node.where);
    for (size_t i = 0; i < made.size(); ++i) define(node.outputs[i], results[i], made[i]);
  }

  /// For a region or a checkpoint too, as one branch. The first decides the layouts of the results.
  Layouts partition_branches(Operation& op, const Node& node, const Layouts& operands) const {
    const bool has_index = op.primitive == P::cond;
    const bool diverged = diverged_ || (has_index && program_->type(node.inputs[0]).varying());
    Layouts results;
    for (ProgramPtr& branch : op.programs) {
      Partitioner inside(*branch, tail(operands, has_index), mesh_, diverged);
      if (results.empty()) results = inside.outputs();
      branch = inside.finish(results);
    }
    return results;
  }

  /// A carry that starts whole takes the layout that the body gives it. Changes `operands` to what the loop takes.
  Layouts partition_loop(Operation& op, Layouts& operands) const {
    const auto* scan = std::get_if<attr::Scan>(&op.attributes);
    const Program& body = *op.programs.back();
    const size_t constants = scan ? scan->constants : op.as<attr::While>().constants;
    const size_t carries = scan ? scan->carries : body.outputs().size();
    const bool diverged = diverged_ || (!scan && op.program().output_types()[0].varying());
    Layouts inputs = operands;
    for (size_t i = constants + carries; i < inputs.size(); ++i)
      operands[i] = of_stack(inputs[i] = of_slice(inputs[i]));
    while (true) {
      Partitioner inside(body, inputs, mesh_, diverged);
      Layouts results = inside.outputs();
      bool is_settled = true;
      for (size_t i = 0; i < carries; ++i) {
        Layout& carry = inputs[constants + i];
        is_settled = is_settled && (carry || !results[i]);
        results[i] = operands[constants + i] = carry = carry ? carry : results[i];
      }
      if (!is_settled) continue;
      if (!scan) op.programs[0] = Partitioner(op.program(), inputs, mesh_, diverged).finish({nullptr});
      op.programs.back() = inside.finish(results);
      std::ranges::transform(tail(results, carries), results.begin() + static_cast<int64_t>(carries), of_stack);
      return results;
    }
  }

  ProgramPtr program_;
  const MeshData& mesh_;
  bool diverged_;
  Layouts homes_;  ///< The layout in which each value is first made.
  std::vector<const Node*> producers_;
  std::map<std::pair<Var, Layout>, Var> blocks_;
  ProgramBuilder builder_;
  SourceLocation where_ = kNowhere;
};

}  // namespace

Partitioned partition(const Program& program, const Layouts& inputs, const MeshData& mesh) {
  Partitioner whole(program, inputs, mesh, false);
  const Layouts own = whole.outputs();
  Layouts given = own;
  Layouts outputs = own;
  for (size_t i = 0; i < own.size(); ++i) {
    if (!own[i] || own[i]->mesh->device_ids == mesh.device_ids) continue;
    const Shape& sizes = own[i]->mesh->sizes;
    const bool is_within = std::ranges::mismatch(sizes, mesh.sizes).in1 == sizes.end();
    given[i] = is_within ? own[i] : nullptr;
    outputs[i] = is_within ? split_by(&mesh, own[i]->splits) : nullptr;
  }
  return {prune(*whole.finish(given)), outputs};
}

}  // namespace ramie::detail
