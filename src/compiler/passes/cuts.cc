#include "compiler/passes/cuts.h"

#include <numeric>

#include "compiler/passes/cut_scan.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr size_t kCachedBytes = 128 << 10;
constexpr int64_t kLeastCachedRows = 6;
constexpr int64_t kLeastProductRows = 48;
constexpr int64_t kLeastProductDepth = 128;
constexpr int64_t kLeastPixels = 2048;

struct Cutter {
  const Dataflow& flow;
  const Node& node;
  const Program& program = flow.program();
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
      case P::factorize: return same_if(op.packs.empty() && axis + 1 < std::ssize(result));
      case P::triangular_solve:
      case P::matmul: return same_if(op.packs.empty() && axis + 2 < std::ssize(result));
      default: return same_if(is_elementwise(op.primitive));
    }
  }

  /// Every piece reads or writes all of one matrix, so that one must be small, or the smallest.
  void add_product_cuts(std::vector<Cut>& cuts, int64_t threads) const {
    const int64_t last = std::ssize(result) - 1;
    const int64_t rows = result[last - 1];
    const int64_t depth = operand(0)[last];
    const int64_t columns = result[last];
    const auto first = std::ssize(cuts);
    const bool stays_in_cache = program.type(node.inputs[1]).bytes() <= kCachedBytes;
    if (stays_in_cache || depth * columns < rows * (depth + columns))
      cuts.push_back({{last - 1}, {last - 1, kWhole}, rows, stays_in_cache ? kLeastCachedRows : kLeastProductRows});
    // A weight that is cut would be packed a piece at a time, at every call.
    const Var right = flow.view_of(node.inputs[1], [](const Shape& /*strides*/) { return true; }).source;
    if (columns > rows && !flow.producer(right)) return;
    if (threads * rows * columns <= depth * (rows + columns))
      cuts.insert(depth > rows ? cuts.begin() + first : cuts.end(),
                  {{kCombined}, {last, last - 1}, depth, kLeastProductDepth});
  }

  /// Each thread adds its updates into a table of its own.
  void add_cut_of_updates(std::vector<Cut>& cuts, int64_t threads) const {
    const attr::Scatter& how = op.as<attr::Scatter>();
    if (how.combiner == P::add && how.axis == 0 && !operand(1).empty() &&
        threads * product(result) <= product(operand(2)))
      cuts.push_back({{kCombined},
                      {kWhole, 0, 0},
                      operand(1)[0],
                      has_long_sums(program, node) ? ceil_div(result[0], product(part(operand(1), 1))) : 1});
  }

  /// Each thread has a result of its own, which must be small beside what it adds up.
  void add_cuts_of_terms(std::vector<Cut>& cuts, int64_t threads) const {
    for (const int64_t axis : op.as<attr::Reduce>().axes) {
      if (operand(0)[axis] >= 2 * threads) cuts.push_back({{kCombined}, each(axis), operand(0)[axis]});
    }
    std::ranges::sort(cuts, {}, [](const Cut& cut) { return cut.operands[0]; });
  }

  Cut by_images() const {
    using Role = attr::Convolution::Role;
    const Role role = op.as<attr::Convolution>().result;
    const Shape& images = role == Role::image ? result : operand(0);
    const int64_t least = ceil_div(kLeastPixels, product(part(images, 1, std::ssize(images) - 1)));
    if (role == Role::kernel) return {{kCombined}, {0, 0}, images[0], least};
    return {{0}, role == Role::image ? Shape{kWhole, 0} : Shape{0, kWhole}, images[0], least};
  }

  std::vector<Cut> all(int64_t threads) const {
    std::vector<Cut> cuts;
    for (int64_t axis = 0; axis < std::ssize(result); ++axis) {
      const std::optional<Shape> axes = operand_axes(axis);
      if (axes)
        cuts.push_back({{axis},
                        *axes,
                        op.primitive == P::reshape ? std::gcd(result[axis], operand(0)[(*axes)[0]]) : result[axis]});
    }
    if (op.primitive == P::matmul) add_product_cuts(cuts, threads);
    if (op.primitive == P::scatter) add_cut_of_updates(cuts, threads);
    if (op.primitive == P::reduce) add_cuts_of_terms(cuts, threads);
    if (op.primitive == P::convolution) cuts.push_back(by_images());
    return cuts;
  }
};

}  // namespace

std::vector<Cut> cuts_of(const Dataflow& flow, const Node& node, int64_t threads) {
  const Primitive primitive = node.op.primitive;
  const auto is_empty = [&](Var var) { return flow.program().type(var).size() == 0; };
  if (is_effect(primitive) || needs_rank(primitive) || node.op.uses(Primitive::extension) ||
      node.op.uses(P::callback) || std::ranges::any_of(concat(node.inputs, node.outputs), is_empty) ||
      std::ranges::any_of(node.op.programs, &Program::has_places))
    return {};
  std::vector<Cut> cuts;
  if (!is_higher_order(primitive)) cuts = Cutter{flow, node}.all(threads);
  if (const std::optional<Cut> cut = primitive == P::scan ? cut_of_scan(flow, node, threads) : std::nullopt)
    cuts = {*cut};
  std::erase_if(cuts, [&](const Cut& cut) { return cut.rows / cut.least_rows < std::max<int64_t>(threads, 2); });
  return cuts;
}

Operation for_block(const Dataflow& flow, const Node& node, const Cut& cut, Fraction block, int64_t threads) {
  Operation op = node.op;
  if (op.primitive == P::scan && cut.rows > 1) op.programs = {scan_body_for(op, cut, block, threads)};
  std::visit(
      [&](auto& attributes) {
        if constexpr (requires { attributes.shape; })
          attributes.shape = block.of(flow.program().type(node.outputs[0]).shape, cut.results[0]);
        if constexpr (requires { attributes.size; }) attributes.size = block.of({attributes.size}, cut.results[0])[0];
      },
      op.attributes);
  return op;
}

bool has_long_sums(const Program& program, const Node& scatter) {
  return program.type(scatter.outputs[0]).dtype == float32 &&
         program.type(scatter.inputs[1]).size() > 2 * kLongestPlainSum;
}

Primitive combiner_of(const Operation& op) {
  return op.primitive == P::reduce ? op.as<attr::Reduce>().combiner : P::add;
}

}  // namespace ramie::detail
