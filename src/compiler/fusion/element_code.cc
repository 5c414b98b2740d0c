#include "compiler/fusion/element_code.h"

namespace ramie::detail {
namespace {

using P = Primitive;
using Term = Group::Term;

struct ElementCode {
  const Program& program;
  const Dataflow& flow;
  const Node& node;
  Group& group;
  ElementSource& source;
  Term requested;

  const Type& result() const { return program.type(node.outputs[0]); }
  const Shape& operand_shape(size_t i) const { return program.type(node.inputs[i]).shape; }
  Position position() const { return group.position(requested); }
  Term element(Var value, Position at) const { return source.element(group, value, std::move(at)); }

  Term constant(int64_t value, DType dtype) const {
    return group.add({.dtype = dtype, .value = Scalar::of(value).cast(dtype)});
  }
  Term compute(Primitive primitive, DType dtype, SmallVector<size_t, 3> operands) const {
    return group.add({Instruction::compute, dtype, std::move(operands), primitive});
  }
  Term select(Term condition, Term a, Term b) const { return compute(P::select, result().dtype, {condition, a, b}); }

  DType counter_dtype(const Affine& value) const {
    return value.least(group.extents()) >= INT32_MIN && value.greatest(group.extents()) <= INT32_MAX ? int32 : int64;
  }
  Term counter(const Affine& value) const {
    return group.add({.kind = Instruction::counter, .dtype = counter_dtype(value), .address = value});
  }

  /// `inside` where `margin` is not negative, and else `outside`. Only what can be reached is asked for.
  Term choose(const Affine& margin, FunctionRef<Term()> inside, FunctionRef<Term()> outside) const {
    if (margin.least(group.extents()) >= 0) return inside();
    if (margin.greatest(group.extents()) < 0) return outside();
    return select(compute(P::less_equal, bool_, {constant(0, counter_dtype(margin)), counter(margin)}), inside(),
                  outside());
  }
  Affine room_below(const Affine& value, int64_t limit) const {
    return Affine{limit - 1, group.zero().steps}.add(value, -1);
  }

  Term view() const {
    if (std::optional<Position> at = group.through_view(requested, node.op, operand_shape(0), result().shape)) {
      return element(node.inputs[0], *std::move(at));
    }
    const Var stored = flow.unreshaped(node.inputs[0]);
    source.must_be_stored(group, stored);
    return group.add(group.load(stored, result(), address_of(position(), result().shape, group.extents().size())));
  }

  Term pad(Position at, size_t axis = 0) const {
    if (axis == at.size()) return element(node.inputs[0], at);
    at[axis].offset -= node.op.as<attr::Pad>().low[axis];
    const auto zero = [&] { return constant(0, result().dtype); };
    const auto below_end = [&] {
      return choose(room_below(at[axis], operand_shape(0)[axis]), [&] { return pad(at, axis + 1); }, zero);
    };
    return choose(at[axis], below_end, zero);
  }

  Term concatenate(Position at, size_t part = 0) const {
    const auto own = [&] { return element(node.inputs[part], at); };
    if (part + 1 == node.inputs.size()) return own();
    const int64_t axis = node.op.as<attr::Concatenate>().axis;
    Position later = at;
    later[axis].offset -= operand_shape(part)[axis];
    return choose(room_below(at[axis], operand_shape(part)[axis]), own, [&] { return concatenate(later, part + 1); });
  }

  Term gather() const {
    const auto [axis, batch] = node.op.as<attr::Gather>();
    const Position at = position();
    const size_t picks = operand_shape(1).size() - batch;
    const DType dtype = program.type(node.inputs[1]).dtype;
    const Term index = element(node.inputs[1], concat(head(at, batch), head(tail(at, axis), picks)));
    const int64_t rows = operand_shape(0)[axis];
    const Term valid = compute(P::bitwise_and, bool_,
                               {compute(P::less_equal, bool_, {constant(0, dtype), index}),
                                compute(P::less, bool_, {index, constant(rows, dtype)})});

    const StridedView table = flow.view_of(node.inputs[0], [](const Shape& /*strides*/) { return true; });
    source.must_be_stored(group, table.source);
    Affine address{table.offset, group.zero().steps};
    for (int64_t i = 0; i < std::ssize(table.strides); ++i) {
      if (i != axis) address.add(at[i < axis ? i : i + picks - 1], table.strides[i]);
    }
    const Term row = compute(P::select, dtype, {valid, index, constant(0, dtype)});
    const Term value =
        group.add(group.load(table.source, program.type(table.source), address, row, rows, table.strides[axis]));
    return select(valid, value, constant(0, result().dtype));
  }

  Term elementwise() const {
    SmallVector<size_t, 3> operands;
    for (const Var input : node.inputs) operands.push_back(element(input, position()));
    return compute(node.op.primitive, result().dtype, operands);
  }

  Term build() const {
    switch (node.op.primitive) {
      case P::constant: return group.add({.dtype = result().dtype, .value = node.op.as<attr::Constant>().value});
      case P::iota: return compute(P::convert, result().dtype, {counter(position()[0])});
      case P::materialize: return element(node.inputs[0], position());
      case P::pad: return pad(position());
      case P::concatenate: return concatenate(position());
      case P::gather: return gather();
      default: return is_view(node.op.primitive) ? view() : elementwise();
    }
  }
};

}  // namespace

void define_element(const Program& program, const Dataflow& flow, const Node& node, Group& group, Term term,
                    ElementSource& source) {
  group.note(node);
  group.define_as(term, ElementCode{program, flow, node, group, source, term}.build());
}

}  // namespace ramie::detail
