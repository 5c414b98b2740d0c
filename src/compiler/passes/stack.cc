#include "compiler/passes/stack.h"

namespace ramie::detail {

Shape Stack::with_matrix(int64_t height, int64_t width) const {
  const Shape own = shape();
  return joined({part(own, 0, std::ssize(own) - 2), Shape{height, width}});
}

Stack Stack::along(int64_t axis, int64_t start, int64_t count) const {
  const Shape own = shape();
  const int64_t at = std::ssize(own) - axis;
  const attr::Slice window{with_entry(Shape(own.size(), 0), at, start), with_entry(own, at, count),
                           Shape(own.size(), 1)};
  return {*r_, r_->emit({Primitive::slice, window}, {var_})};
}

Stack Stack::transposed() const {
  const int64_t last = std::ssize(shape()) - 1;
  return {*r_, r_->transpose(var_, joined({range(0, last - 1), Shape{last, last - 1}}))};
}

Stack Stack::flattened() const { return {*r_, r_->reshape(var_, with_matrix(1, rows() * columns()))}; }

Stack Stack::like(double number) const {
  return {*r_, r_->filled(Scalar::of(number).cast(r_->type(var_).dtype), with_matrix(1, 1))};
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
