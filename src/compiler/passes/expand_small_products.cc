#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"

namespace ramie::detail {
namespace {

constexpr int64_t kMostMultiplyAdds = 1024;  // In one product: about what packing a factor costs.
constexpr int64_t kLargestThinSide = 32;

Vars as_sum_of_products(Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != Primitive::matmul) return r.keep(op, operands);
  const Shape a = r.type(operands[0]).shape;
  const Shape b = r.type(operands[1]).shape;
  const int64_t inner = std::ssize(a) - 1;
  const Shape all = with_inserted(a, inner + 1, b.back());  // [batch..., m, k, n]
  const Shape sizes = part(all, inner - 1);
  // Two short sides leave a tile's vectors mostly empty. As a sum, the long one can go last.
  const bool is_thin = product(sizes) / std::ranges::max(sizes) <= kLargestThinSide;
  if (!contains(sizes, 1) && product(sizes) > kMostMultiplyAdds && !is_thin) return r.keep(op, operands);

  const Var left = r.broadcast(r.reshape(operands[0], with_entry(all, inner + 1, 1)), all);
  const Var right = r.broadcast(r.reshape(operands[1], with_entry(all, inner - 1, 1)), all);
  if (all[inner] == 1) return {r.reshape(r.emit({Primitive::multiply}, {left, right}), with_entry(a, inner, b.back()))};
  return r.keep({Primitive::reduce, attr::Reduce{Primitive::add, {inner}}}, {left, right});
}

}  // namespace

ProgramPtr expand_small_products(const Program& program) { return Rewriter::rewrite(program, as_sum_of_products); }

}  // namespace ramie::detail
