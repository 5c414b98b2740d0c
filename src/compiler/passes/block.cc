#include "compiler/passes/block.h"

namespace ramie::detail {

Shape Block::with_matrix(int64_t height, int64_t width) const {
  const Shape own = shape();
  return joined({part(own, 0, std::ssize(own) - 2), Shape{height, width}});
}

Block Block::along(int64_t axis, int64_t start, int64_t count) const {
  const Shape own = shape();
  const int64_t at = std::ssize(own) - axis;
  const attr::Slice window{with_entry(Shape(own.size(), 0), at, start), with_entry(own, at, count),
                           Shape(own.size(), 1)};
  return {*r_, r_->emit({Primitive::slice, window}, {var_})};
}

Block Block::transposed() const {
  const int64_t last = std::ssize(shape()) - 1;
  return {*r_, r_->transpose(var_, joined({range(0, last - 1), Shape{last, last - 1}}))};
}

Block Block::flattened() const { return {*r_, r_->reshape(var_, with_matrix(1, rows() * columns()))}; }

Block Block::like(double number) const {
  return {*r_, r_->filled(Scalar::of(number).cast(r_->type(var_).dtype), with_matrix(1, 1))};
}

Block Block::positions() const {
  const Var counted = r_->emit({Primitive::iota, attr::Iota{r_->type(var_).dtype, columns()}}, {});
  return {*r_, r_->broadcast(counted, with_matrix(1, columns()))};
}

Block Block::with(Primitive primitive, const std::vector<Block>& others) const {
  Shape joint = shape();
  for (const Block& other : others) broadcast_into(joint, other.shape());
  Vars operands = {var_};
  for (const Block& other : others) operands.push_back(other.var_);
  for (Var& operand : operands) operand = r_->broadcast(operand, joint);
  return {*r_, r_->emit({primitive}, operands)};
}

Block Block::reduced(Primitive combiner) const {
  const Var totals = r_->emit({Primitive::reduce, attr::Reduce{combiner, {std::ssize(shape()) - 1}}}, {var_});
  return {*r_, r_->reshape(totals, with_matrix(rows(), 1))};
}

Block Block::joined_along(int64_t axis, const std::vector<Block>& blocks) {
  Vars parts;
  for (const Block& block : blocks) parts.push_back(block.var_);
  Rewriter& r = *blocks[0].r_;
  return {r, r.emit({Primitive::concatenate, attr::Concatenate{std::ssize(blocks[0].shape()) - axis}}, parts)};
}

}  // namespace ramie::detail
