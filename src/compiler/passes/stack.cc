#include "compiler/passes/stack.h"

namespace ramie::detail {

Shape Stack::with_matrix(int64_t height, int64_t width) const {
  const Shape own = shape();
  return joined({part(own, 0, std::ssize(own) - 2), Shape{height, width}});
}

Stack Stack::along(int64_t axis, int64_t start, int64_t length) const {
  const Shape own = shape();
  const int64_t at = std::ssize(own) - axis;
  const attr::Slice window{with_entry(Shape(own.size(), 0), at, start), with_entry(own, at, length),
                           Shape(own.size(), 1)};
  return {*r_, r_->emit({Primitive::slice, window}, {var_})};
}

Stack Stack::picked(int64_t axis, Var index) const {
  const Shape own = shape();
  const int64_t at = std::ssize(own) - axis;
  const Var line = r_->emit({Primitive::gather, attr::Gather{at, r_->type(index).rank()}}, {var_, index});
  return {*r_, r_->reshape(line, with_entry(own, at, 1))};
}

Stack Stack::picked(int64_t axis, const Stack& numbers) const {
  const Var indices = r_->emit({Primitive::convert, attr::Cast{int32}}, {numbers.var_});
  return picked(axis, r_->reshape(indices, part(shape(), 0, std::ssize(shape()) - 2)));
}

Stack Stack::with_row(const Stack& i, const Stack& replacement) const {
  if (count() > 1) return select(transposed().positions().transposed().equals(i), replacement, *this);
  const Var index = r_->reshape(r_->emit({Primitive::convert, attr::Cast{int32}}, {i.var_}), {1});
  return {*r_, r_->emit({Primitive::scatter, attr::Scatter{std::ssize(shape()) - 2, 0, Primitive::select}},
                        {var_, index, replacement.var_})};
}

Stack Stack::widened(int64_t more) const {
  const Shape none(shape().size(), 0);
  return {*r_, r_->emit({Primitive::pad, attr::Pad{none, with_entry(none, std::ssize(none) - 1, more)}}, {var_})};
}

Stack Stack::number(Var scalar) const {
  return {*r_,
          r_->broadcast(r_->emit({Primitive::convert, attr::Cast{r_->type(var_).dtype}}, {scalar}), with_matrix(1, 1))};
}

Stack Stack::transposed() const {
  const int64_t last = std::ssize(shape()) - 1;
  return {*r_, r_->transpose(var_, joined({range(0, last - 1), Shape{last, last - 1}}))};
}

Stack Stack::flattened() const { return {*r_, r_->reshape(var_, with_matrix(1, rows() * columns()))}; }

Stack Stack::like(double value) const {
  return {*r_, r_->filled(Scalar::of(value).cast(r_->type(var_).dtype), with_matrix(1, 1))};
}

Stack Stack::positions() const {
  const Var counted = r_->emit({Primitive::iota, attr::Iota{r_->type(var_).dtype, columns()}}, {});
  return {*r_, r_->broadcast(counted, with_matrix(1, columns()))};
}

Stack Stack::with(Primitive primitive, const std::vector<Stack>& others) const {
  Shape joint = shape();
  for (const Stack& other : others) broadcast_into(joint, other.shape());
  Vars operands = {var_};
  for (const Stack& other : others) operands.push_back(other.var_);
  for (Var& operand : operands) operand = r_->broadcast(operand, joint);
  return {*r_, r_->emit({primitive}, operands)};
}

Stack Stack::reduced(Primitive combiner) const {
  const Var totals = r_->emit({Primitive::reduce, attr::Reduce{combiner, {std::ssize(shape()) - 1}}}, {var_});
  return {*r_, r_->reshape(totals, with_matrix(rows(), 1))};
}

Stack Stack::joined_along(int64_t axis, const std::vector<Stack>& parts) {
  Vars operands;
  for (const Stack& each : parts) operands.push_back(each.var_);
  Rewriter& r = *parts[0].r_;
  return {r, r.emit({Primitive::concatenate, attr::Concatenate{std::ssize(parts[0].shape()) - axis}}, operands)};
}

}  // namespace ramie::detail
