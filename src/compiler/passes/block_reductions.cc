#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// The most elements that one accumulator should take in.
int64_t block_limit(const Shape& shape, const Shape& axes, bool is_tiled) {
  if (product(part(shape, axes.back() + 1)) == 1)
    return shape.back() < 32 ? 4096 : 16384;      // Along rows, each vector lane has its own.
  if (is_tiled) return 2048;                      // Its partial results would be as large as its factors.
  return product(shape) > (1 << 16) ? 64 : 1024;  // Down columns, a short block also stays in cache.
}

/// A block length of at most `limit`, which divides `size` if any that is not much shorter does.
int64_t block_length(int64_t size, int64_t limit) {
  for (int64_t length = limit; length > limit / 4; --length) {
    if (size % length == 0) return length;
  }
  return limit;
}

Vars blocked(const Accelerator* accelerator, Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive == P::compute_on && accelerator)
    return r.keep({op.primitive, op.attributes, {block_reductions(r.old_node().op.program(), Target({}))}}, operands);
  if (op.primitive != P::reduce) return r.keep(op, operands);
  const Primitive combiner = op.as<attr::Reduce>().combiner;
  const Shape& axes = op.as<attr::Reduce>().axes;
  const bool pairs = op.as<attr::Reduce>().pairs;
  const Shape shape = r.type(operands[0]).shape;
  const int64_t limit = accelerator ? accelerator->longest_reduction(shape, axes)
                                    : block_limit(shape, axes, is_tiled_product(r.old_flow(), r.old_node()));
  if (product(pick(shape, axes)) <= limit || product(shape) == 0) return r.keep(op, operands);

  // A block is the innermost axes whole, and a part of the one at which they pass the limit.
  int64_t cut = std::ssize(axes) - 1;
  while (product(pick(shape, part(axes, cut))) <= limit) --cut;
  const int64_t axis = axes[cut];
  const int64_t length = block_length(shape[axis], limit / product(pick(shape, part(axes, cut + 1))));
  Shape within_block = part(axes, cut);
  for (int64_t& inner : within_block) ++inner;

  const auto reduce_blocks = [&](int64_t start, int64_t blocks, int64_t each) {
    const attr::Slice window{with_entry(Shape(shape.size(), 0), axis, start), with_entry(shape, axis, blocks * each),
                             Shape(shape.size(), 1)};
    Vars rows = operands;
    for (Var& x : rows)
      x = r.reshape(r.emit({P::slice, window}, {x}), with_inserted(with_entry(shape, axis, each), axis, blocks));
    const Vars partial = r.keep({P::reduce, attr::Reduce{combiner, within_block, pairs}}, rows);
    return r.emit({P::reduce, attr::Reduce{combiner, part(axes, 0, cut + 1)}}, partial);
  };
  const Var whole_blocks = reduce_blocks(0, shape[axis] / length, length);
  const int64_t rest = shape[axis] % length;
  return {rest == 0 ? whole_blocks : r.emit({combiner}, {whole_blocks, reduce_blocks(shape[axis] - rest, 1, rest)})};
}

}  // namespace

ProgramPtr block_reductions(const Program& program, const Target& target) {
  return Rewriter::rewrite(program, std::bind_front(blocked, target.accelerator));
}

}  // namespace ramie::detail
