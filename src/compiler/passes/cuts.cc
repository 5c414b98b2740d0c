#include "compiler/passes/cuts.h"

#include <numeric>

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kWhole = Cut::kWhole;
constexpr int64_t kLeastProductRows = 48;
constexpr int64_t kLeastProductDepth = 128;
constexpr int64_t kLeastPixels = 2048;

struct Cutter {
  const Program& program;
  const Node& node;
  const Operation& op = node.op;
  const Shape& result = program.type(node.outputs[0]).shape;

  const Shape& operand(size_t i) const { return program.type(node.inputs[i]).shape; }
  Shape each(int64_t axis) const { return Shape(node.inputs.size(), axis); }

  /// The axes of the operands that go with one of the result, if there are any.
  std::optional<Shape> operand_axes(int64_t axis) const {
    const auto same_if = [&](bool is_untouched) { return is_untouched ? std::optional(each(axis)) : std::nullopt; };
    switch (op.primitive) {
      case P::broadcast: {
        const int64_t own = axis - std::ssize(result) + std::ssize(operand(0));
        return Shape{own < 0 || operand(0)[own] == 1 ? kWhole : own};
      }
      case P::reshape:
        for (int64_t own = 0; own < std::ssize(operand(0)); ++own) {
          if (operand(0)[own] > 1 && product(part(operand(0), 0, own)) == product(part(result, 0, axis)))
            return Shape{own};
        }
        return {};
      case P::transpose: return Shape{op.as<attr::Axes>().axes[axis]};
      case P::iota: return same_if(is_integer(op.as<attr::Iota>().dtype));
      case P::slice: return same_if(operand(0)[axis] == result[axis]);
      case P::reverse: return same_if(!contains(op.as<attr::Axes>().axes, axis));
      case P::pad: return same_if(op.as<attr::Pad>().low[axis] == 0 && op.as<attr::Pad>().high[axis] == 0);
      case P::concatenate: return same_if(axis != op.as<attr::Concatenate>().axis);
      case P::cumulative: return same_if(axis != op.as<attr::Cumulative>().axis);
      case P::argsort: return same_if(axis + 1 < std::ssize(result));
      case P::reduce: return each(other_axes(std::ssize(operand(0)), op.as<attr::Reduce>().axes)[axis]);
      case P::gather: {
        const auto [indexed, batch] = op.as<attr::Gather>();
        if (axis < indexed) return Shape{axis, axis < batch ? axis : kWhole};
        const int64_t of_indices = axis - indexed + batch;
        return of_indices < std::ssize(operand(1)) ? std::optional(Shape{kWhole, of_indices}) : std::nullopt;
      }
      case P::scatter:
        if (axis >= op.as<attr::Scatter>().axis) return {};
        return Shape{axis, axis < op.as<attr::Scatter>().batch ? axis : kWhole, axis};
      case P::matmul: return same_if(axis + 2 < std::ssize(result));
      default: return same_if(is_elementwise(op.primitive));
    }
  }

  /// Every piece reads or writes all of one matrix, so that one must be the smallest.
  void add_product_cuts(std::vector<Cut>& cuts, int64_t threads) const {
    const int64_t last = std::ssize(result) - 1;
    const int64_t rows = result[last - 1];
    const int64_t depth = operand(0)[last];
    const int64_t columns = result[last];
    const auto first = std::ssize(cuts);
    if (depth * columns < rows * (depth + columns))
      cuts.push_back({last - 1, {last - 1, kWhole}, rows, kLeastProductRows});
    if (threads * rows * columns <= depth * (rows + columns))
      cuts.insert(depth > rows ? cuts.begin() + first : cuts.end(),
                  {kWhole, {last, last - 1}, depth, kLeastProductDepth});
  }

  /// Each thread adds its updates into a table of its own.
  void add_cut_of_updates(std::vector<Cut>& cuts, int64_t threads) const {
    const attr::Scatter& how = op.as<attr::Scatter>();
    if (how.combiner == P::add && how.axis == 0 && !operand(1).empty() &&
        threads * product(result) <= product(operand(2)))
      cuts.push_back({kWhole, {kWhole, 0, 0}, operand(1)[0]});
  }

  Cut by_images() const {
    using Role = attr::Convolution::Role;
    const Role role = op.as<attr::Convolution>().result;
    const Shape& images = role == Role::image ? result : operand(0);
    const int64_t least = ceil_div(kLeastPixels, product(part(images, 1, std::ssize(images) - 1)));
    if (role == Role::kernel) return {kWhole, {0, 0}, images[0], least};
    return {0, role == Role::image ? Shape{kWhole, 0} : Shape{0, kWhole}, images[0], least};
  }
};

}  // namespace

std::vector<Cut> cuts_of(const Program& program, const Node& node, int64_t threads) {
  const Primitive primitive = node.op.primitive;
  const auto is_empty = [&](Var var) { return program.type(var).size() == 0; };
  if (is_higher_order(primitive) || is_effect(primitive) ||
      std::ranges::any_of(concat(node.inputs, node.outputs), is_empty))
    return {};
  const Cutter cutter{program, node};
  std::vector<Cut> cuts;
  for (int64_t axis = 0; axis < std::ssize(cutter.result); ++axis) {
    const std::optional<Shape> operands = cutter.operand_axes(axis);
    if (!operands) continue;
    const int64_t rows = cutter.result[axis];
    cuts.push_back(
        {axis, *operands, primitive == P::reshape ? std::gcd(rows, cutter.operand(0)[(*operands)[0]]) : rows});
  }
  if (primitive == P::matmul) cutter.add_product_cuts(cuts, threads);
  if (primitive == P::scatter) cutter.add_cut_of_updates(cuts, threads);
  if (primitive == P::convolution) cuts.push_back(cutter.by_images());
  if (primitive == P::reduce) {
    for (const int64_t axis : node.op.as<attr::Reduce>().axes) {
      // Each thread has a result of its own, which must be small beside what it adds up.
      if (cutter.operand(0)[axis] >= 2 * threads) cuts.push_back({kWhole, cutter.each(axis), cutter.operand(0)[axis]});
    }
    std::ranges::sort(cuts, {}, [](const Cut& cut) { return cut.operands[0]; });
  }
  std::erase_if(cuts, [](const Cut& cut) { return cut.rows == 1; });
  return cuts;
}

Operation for_piece(Operation op, const Shape& result) {
  std::visit(
      [&](auto& attributes) {
        if constexpr (requires { attributes.shape; }) attributes.shape = result;
        if constexpr (requires { attributes.size; }) attributes.size = result[0];
      },
      op.attributes);
  return op;
}

Primitive combiner_of(const Operation& op) {
  return op.primitive == P::reduce ? op.as<attr::Reduce>().combiner : P::add;
}

}  // namespace ramie::detail
