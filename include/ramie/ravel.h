#pragma once

#include <utility>
#include <vector>

#include "ramie/detail/function.h"

namespace ramie {
namespace detail {

/// The leaves' elements in one vector, and placeholders for the leaves.
std::pair<Array, std::vector<Array>> ravel_leaves(const std::vector<Array>& leaves, SourceLocation where);
std::vector<Array> unravel_leaves(const Operand& vector, const std::vector<Array>& like);

}  // namespace detail

/// All of a tree's elements in one vector, of their common dtype, and a function from such a vector to such a tree.
template <class T>
auto ravel_pytree(const T& tree, SourceLocation where = {}) {
  const detail::Tree taken = detail::flatten(tree);
  auto both = detail::ravel_leaves({taken.leaves.begin(), taken.leaves.end()}, where);
  return std::pair{both.first, [structure = taken.structure, like = std::move(both.second)](const Operand& vector) {
                     const std::vector<Array> leaves = detail::unravel_leaves(vector, like);
                     return detail::unflatten<T>({structure, {leaves.begin(), leaves.end()}});
                   }};
}

}  // namespace ramie
