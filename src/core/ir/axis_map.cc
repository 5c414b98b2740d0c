#include "core/ir/axis_map.h"

namespace ramie::detail {
namespace {

/// Two axes correspond if equally many elements come before each.
Shape reshaped_axes(const Shape& from, const Shape& to) {
  Shape map(from.size(), kMixed);
  for (size_t i = 0; i < from.size(); ++i) {
    for (size_t j = 0; j < to.size(); ++j) {
      if (from[i] > 1 && to[j] > 1 && product(Sizes(from).first(i)) == product(Sizes(to).first(j))) map[i] = j;
    }
  }
  return map;
}

/// The last axes of the result, where they are as long as the operand's.
Shape unchanged_axes(const Shape& from, const Shape& to) {
  Shape map = range(std::ssize(to) - std::ssize(from), std::ssize(to));
  for (size_t i = 0; i < from.size(); ++i) map[i] = from[i] == to[map[i]] ? map[i] : kMixed;
  return map;
}

}  // namespace

Shape axis_map(const Program& program, const Node& node, size_t operand) {
  using enum Primitive;
  const Operation& op = node.op;
  const Shape& from = program.type(node.inputs[operand]).shape;
  const Shape& to = program.type(node.outputs[0]).shape;
  const int64_t rank = std::ssize(to);
  if (is_elementwise(op.primitive)) return range(0, rank);
  if (!op.packs.empty()) return Shape(from.size(), kMixed);
  switch (op.primitive) {
    case move:
    case broadcast:
    case slice:
    case pad: return unchanged_axes(from, to);
    case concatenate: return with_entry(range(0, rank), op.as<attr::Concatenate>().axis, kMixed);
    case cumulative: return with_entry(range(0, rank), op.as<attr::Cumulative>().axis, kMixed);
    case reshape: return reshaped_axes(from, to);
    case transpose: return inverse_permutation(op.as<attr::Axes>().axes);
    case reduce: {
      const Shape& axes = op.as<attr::Reduce>().axes;
      return inverse_permutation(joined({other_axes(std::ssize(from), axes), axes}));
    }
    case matmul: return with_entry(range(0, rank), rank - 1 - operand, rank);
    case factorize:
    case triangular_solve: return joined({range(0, std::ssize(from) - 2), Shape{kMixed, kMixed}});
    case gather: {
      const auto [axis, batch] = op.as<attr::Gather>();
      const int64_t after = axis + program.type(node.inputs[1]).rank() - batch;
      return operand == 0 ? joined({range(0, axis), Shape{kMixed}, range(after, rank)})
                          : joined({range(0, batch), range(axis, after)});
    }
    case scatter: {
      const auto& how = op.as<attr::Scatter>();
      const Shape places(program.type(node.inputs[1]).rank() - how.batch, kMixed);
      if (operand == 1) return joined({range(0, how.batch), places});
      return joined({range(0, how.axis), operand == 0 ? Shape{kMixed} : places, range(how.axis + 1, rank)});
    }
    case convolution: {
      using Role = attr::Convolution::Role;
      const Role result = op.as<attr::Convolution>().result;
      const bool is_kernel = result == (operand == 0 ? Role::image : Role::output);
      return with_entry(Shape(from.size(), kMixed), 0, is_kernel ? kMixed : result == Role::kernel ? rank : 0);
    }
    default: return Shape(from.size(), kMixed);
  }
}

}  // namespace ramie::detail
