#include "compiler/passes/panels.h"
#include "compiler/passes/passes.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLongestSum = 2048;
constexpr int64_t kCollidingBytes = 256;
constexpr int64_t kLeftWidth = 16;
constexpr int64_t kLeastRowsToPack = 12;

Vars as_sum(Rewriter& r, const Operation& op, const Vars& operands, const Target& target) {
  if (op.primitive != P::matmul) return r.keep(op, operands);
  // What is sure to stay in each level of cache, beside all else that goes through it.
  const int64_t in_l1 = target.l1_bytes / 3, in_l2 = target.l2_bytes / 4, in_l3 = target.l3_bytes / 4;
  const Type left = r.type(operands[0]);
  const int64_t last = left.rank() - 1;
  const Shape batch = part(left.shape, 0, last - 1);
  const int64_t rows = left.shape[last - 1];
  const int64_t depth = left.shape[last];
  const int64_t columns = r.type(operands[1]).shape[last];
  const auto bytes = [&](int64_t elements) { return elements * static_cast<int64_t>(itemsize(left.dtype)); };
  // One factor goes by for each piece of the other. Where neither stays in cache, the library's blocking is needed.
  const bool is_huge =
      bytes(depth * std::min(rows, columns)) > in_l2 && (depth > kLongestSum || bytes(rows * depth) > in_l3);
  const bool pairs = std::holds_alternative<attr::Pairs>(op.attributes);
  if (left.dtype == float32 && is_huge && !pairs && target.has_libraries) return r.keep(op, operands);

  const auto strides_of = [&](size_t factor) {
    return r.old_flow().view_of(r.old_node().inputs[factor], [](const Shape& /*strides*/) { return true; }).strides;
  };
  // Rows that are a large power of two apart evict each other from the cache.
  const auto collide = [&](int64_t stride) {
    return stride != 0 && bytes(stride) % kCollidingBytes == 0 && bytes(depth * stride) > in_l1;
  };
  const Shape right_strides = strides_of(1);
  const bool is_far = collide(right_strides[last - 1]) || bytes(depth * columns) > in_l2;
  const int64_t best_width = panel_width(columns, std::max<int64_t>(bytes(1), 4), target);
  const bool packs = std::abs(right_strides[last]) > 1 || (is_far && rows >= kLeastRowsToPack);
  const int64_t width = packs ? best_width : columns;
  const int64_t panels = ceil_div(columns, width);
  const Var b = packs ? in_panels(r, operands[1], width) : operands[1];

  const bool packs_left = collide(strides_of(0)[last]) && rows % kLeftWidth == 0 && columns > 2 * best_width;
  const int64_t height = packs_left ? kLeftWidth : rows;
  const Shape swapped = joined({range(0, last - 1), Shape{last, last - 1}});
  const Var a = packs_left ? r.transpose(in_panels(r, r.transpose(operands[0], swapped), height),
                                         joined({range(0, last), Shape{last + 1, last}}))
                           : operands[0];

  const auto repeated = [&](Var factor, const Shape& own) {
    return r.broadcast(r.reshape(factor, joined({batch, own})),
                       joined({batch, Shape{rows / height, height, panels, depth, width}}));
  };
  const Vars factors = {repeated(a, {rows / height, height, 1, depth, 1}), repeated(b, {1, 1, panels, depth, width})};
  const Var padded = r.reshape(r.emit({P::reduce, attr::Reduce{P::add, {last + 2}, pairs}}, factors),
                               with_entry(left.shape, last, panels * width));
  return {r.emit({P::slice, attr::Slice{Shape(last + 1, 0), with_entry(left.shape, last, columns), Shape(last + 1, 1)}},
                 {padded})};
}

}  // namespace

ProgramPtr pack_factors(const Program& program, const Target& target) {
  return Rewriter::rewrite(
      program, [&](Rewriter& r, const Operation& op, const Vars& operands) { return as_sum(r, op, operands, target); });
}

}  // namespace ramie::detail
