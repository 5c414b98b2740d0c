#include "backends/cpu/codegen/small_ops.h"

#include "compiler/affine.h"

namespace ramie::detail::cpu {
namespace {

using P = Primitive;

/// The address at each turn of the loops, in order.
Shape addresses(const Affine& address, const Shape& extents) {
  Shape all = {address.offset};
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    for (const int64_t outer : std::exchange(all, {})) {
      for (int64_t i = 0; i < extents[loop]; ++i) all.push_back(outer + i * address.steps[loop]);
    }
  }
  return all;
}

Elements picked(const Elements& elements, const Shape& places) {
  Elements found;
  for (const int64_t place : places) found.push_back(elements[place]);
  return found;
}

Elements placed(const Elements& elements, const Shape& places, Elements others) {
  for (size_t i = 0; i < places.size(); ++i) others[places[i]] = elements[i];
  return others;
}

/// The elements' places if the given axes are moved to the front.
Shape with_first(const Shape& axes, const Shape& shape) {
  const Shape order = joined({axes, other_axes(std::ssize(shape), axes)});
  return addresses({0, pick(row_major_strides(shape), order)}, pick(shape, order));
}

/// The places of a box inside an array.
Shape window(const Shape& start, const Shape& extents, const Shape& shape) {
  Affine address{0, row_major_strides(shape)};
  for (size_t axis = 0; axis < shape.size(); ++axis) address.offset += start[axis] * address.steps[axis];
  return addresses(address, extents);
}

Elements view(const Operation& op, const Shape& operand, const Shape& result, const Elements& elements) {
  const Mapping shown = through_view(op, operand, result, each_element(result), result);
  return picked(elements, addresses(address_of(std::get<Position>(shown), operand, result.size()), result));
}

/// An indexed array as [batches, planes, rows, width], with `picks` indices in each batch.
struct Indexing {
  Indexing(const Registers& registers, const Type& table, int64_t axis, int64_t batch, const Elements& indices)
      : dtype(table.dtype),
        batches(product(part(table.shape, 0, batch))),
        planes(product(part(table.shape, batch, axis))),
        rows(table.shape[axis]),
        width(product(part(table.shape, axis + 1))),
        picks(std::ssize(indices) / batches) {
    for (const Lane& lane : indices) {
      const Value row = convert(registers.pack({lane})[0], int64);
      valid.push_back({bitcast(row, uint64) < rows});
      starts.push_back(select(valid.back().vector, row, row.like(0)) * width);
    }
  }

  /// Where a row is, or the plane's first if its index is not valid.
  LLVMValueRef row(const Registers& registers, LLVMValueRef table, int64_t plane, int64_t index) const {
    return registers.advanced(table, dtype, registers.scalar({starts[index] + plane * rows * width}));
  }

  DType dtype;
  int64_t batches, planes, rows, width, picks;
  Elements valid;
  std::vector<Value> starts;
};

}  // namespace

Elements emit_small_op(const Registers& registers, const Program& program, const Node& node,
                       const std::vector<Elements>& operands) {
  const Operation& op = node.op;
  const Type& result = program.type(node.outputs[0]);
  const auto shape = [&](size_t i) -> const Shape& { return program.type(node.inputs[i]).shape; };
  if (is_elementwise(op.primitive)) return registers.apply(op.primitive, result.dtype, operands);
  Elements all = registers.filled(Scalar::of(0).cast(result.dtype), result.size());
  switch (op.primitive) {
    case P::constant: return registers.filled(op.as<attr::Constant>().value, 1);
    case P::iota:
      for (int64_t i = 0; i < result.size(); ++i) all[i] = registers.filled(Scalar::of(i).cast(result.dtype), 1)[0];
      return all;
    case P::pad: return placed(operands[0], window(op.as<attr::Pad>().low, shape(0), result.shape), all);
    case P::concatenate: {
      Shape start(result.rank(), 0);
      const int64_t axis = op.as<attr::Concatenate>().axis;
      for (size_t i = 0; i < operands.size(); start[axis] += shape(i++)[axis])
        all = placed(operands[i], window(start, shape(i), result.shape), std::move(all));
      return all;
    }
    case P::reduce: {
      std::vector<Elements> matrices = operands;
      for (Elements& matrix : matrices) matrix = picked(matrix, with_first(op.as<attr::Reduce>().axes, shape(0)));
      return registers.fold_rows(op.as<attr::Reduce>().combiner, matrices, result.size());
    }
    case P::cumulative: {
      const auto [combiner, axis, reverse] = op.as<attr::Cumulative>();
      Shape places = with_first({axis}, result.shape);
      if (reverse) std::ranges::reverse(places);
      Elements rows = picked(operands[0], places);
      const int64_t width = result.size() / result.shape[axis];
      for (int64_t i = width; i < result.size(); i += width)
        std::ranges::copy(
            registers.apply(combiner, result.dtype, {part_of(rows, i - width, width), part_of(rows, i, width)}),
            rows.begin() + i);
      return placed(rows, places, all);
    }
    default: return view(op, shape(0), result.shape, operands[0]);
  }
}

Elements emit_gather(const Registers& registers, const Program& program, const Node& node, LLVMValueRef table,
                     const Elements& indices) {
  const auto [axis, batch] = node.op.as<attr::Gather>();
  const Indexing at(registers, program.type(node.inputs[0]), axis, batch, indices);
  Elements found;
  Elements valid;
  for (int64_t plane = 0; plane < at.batches * at.planes; ++plane) {
    for (const int64_t pick : range(0, at.picks)) {
      const int64_t index = plane / at.planes * at.picks + pick;
      found = concat(std::move(found), registers.load(at.row(registers, table, plane, index), at.dtype, at.width));
      valid.insert(valid.end(), at.width, at.valid[index]);
    }
  }
  return registers.apply(P::select, at.dtype,
                         {valid, found, registers.filled(Scalar::of(0).cast(at.dtype), std::ssize(found))});
}

void emit_scatter(const Registers& registers, const Program& program, const Node& node, LLVMValueRef table,
                  const Elements& indices, const Elements& updates) {
  const attr::Scatter& how = node.op.as<attr::Scatter>();
  const Indexing at(registers, program.type(node.inputs[0]), how.axis, how.batch, indices);
  for (int64_t index = 0; index < std::ssize(indices); ++index) {
    at.valid[index].vector.builder->when(registers.scalar(at.valid[index]), {}, [&] {
      for (const int64_t within : range(0, at.planes)) {
        const int64_t plane = index / at.picks * at.planes + within;
        LLVMValueRef row = at.row(registers, table, plane, index);
        const Elements update = part_of(updates, (plane * at.picks + index % at.picks) * at.width, at.width);
        registers.store(
            row, how.combiner == P::select
                     ? update
                     : registers.apply(how.combiner, at.dtype, {registers.load(row, at.dtype, at.width), update}));
      }
      return Builder::State();
    });
  }
}

}  // namespace ramie::detail::cpu
