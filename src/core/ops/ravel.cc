#include "ramie/ravel.h"

#include "core/ops/promotion.h"

namespace ramie::detail {

std::pair<Array, std::vector<Array>> ravel_leaves(const std::vector<Array>& leaves, SourceLocation where) {
  const Scope scope("ravel_pytree", where);
  std::vector<Array> vectors;
  std::vector<Array> like;
  for (const Array& leaf : leaves) {
    vectors.push_back(ravel(astype(leaf, leaf.dtype())));
    like.push_back(make_placeholder({leaf.dtype(), leaf.shape()}));
  }
  return {leaves.empty() ? zeros({0}, float32) : concatenate(vectors), like};
}

std::vector<Array> unravel_leaves(const Operand& vector, const std::vector<Array>& like) {
  const Scope scope("unravel", vector.where);
  int64_t end = 0;
  for (const Array& leaf : like) end += leaf.size();
  if (vector.shape() != Shape{end}) fail("needs a vector of {}, not {}", end, type_name(vector));
  // If the leaves had one dtype, they take the vector's.
  const bool is_mixed = std::ranges::any_of(like, [&](const Array& leaf) { return leaf.dtype() != like[0].dtype(); });
  if (is_mixed && vector.dtype() != common_dtype(like).dtype)
    fail("needs {}, not {}", name_of(common_dtype(like).dtype), type_name(vector));
  std::vector<Array> leaves;
  for (end = 0; const Array& leaf : like) {
    const int64_t start = std::exchange(end, end + leaf.size());
    leaves.push_back(
        astype(reshape(vector[Slice{start, end}], leaf.shape()), is_mixed ? leaf.dtype() : vector.dtype()));
  }
  return leaves;
}

}  // namespace ramie::detail
