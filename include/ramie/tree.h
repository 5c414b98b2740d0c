#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ramie/detail/flatten.h"
#include "ramie/error.h"

/// Lists all the fields of a struct, which makes it a tree. Arrays and trees of arrays are its data; every other field
/// is static: it needs `==`, and is part of the key under which transforms cache their work.
#define RAMIE_FIELDS(...)                                                                             \
  auto ramie_fields() {                                                                               \
    return [&](auto ramie_tie) { return ramie_tie(__VA_ARGS__); };                                    \
  }                                                                                                   \
  auto ramie_fields() const {                                                                         \
    return [&](auto ramie_tie) { return ramie_tie(__VA_ARGS__); };                                    \
  }                                                                                                   \
  static constexpr const char* ramie_field_names() { return #__VA_ARGS__; }                           \
  static auto ramie_fields_must_list_every_field() {                                                  \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wshadow\"") return              \
        []([[maybe_unused]] auto& self) { __VA_OPT__([[maybe_unused]] auto& [__VA_ARGS__] = self;) }; \
    _Pragma("GCC diagnostic pop")                                                                     \
  }                                                                                                   \
  static_assert(true)

namespace ramie {

/// Arrays by name, or by their paths in a tree.
using NamedArrays = std::map<std::string, Array>;

}  // namespace ramie

/// Trees are arrays nested in structs with `RAMIE_FIELDS`, vectors, arrays, pairs, tuples, optionals and maps.
namespace ramie::tree {

/// The arrays of a tree, in order.
template <class T>
std::vector<Array> leaves(const T& tree) {
  std::vector<detail::Leaf<T>> found;
  detail::for_each_leaf(tree, [&](const auto& leaf) { found.push_back(leaf); });
  return found;
}

/// The path of each leaf, such as `blocks.0.weight`.
template <class T>
std::vector<std::string> paths(const T& tree) {
  return detail::structure_of(tree).paths();
}

}  // namespace ramie::tree

namespace ramie::detail {

/// `f` takes the leaf's position before the leaves.
template <class T, class... Rest>
T map_leaves(const auto& f, const T& tree, const Rest&... rest) {
  T result(tree);
  [&](const auto&... others) {
    std::size_t i = 0;
    for_each_leaf(result, [&](auto& leaf) {
      if (((others.second[i] >= 0) && ...)) leaf = f(i, std::as_const(leaf), others.first[others.second[i]]...);
      ++i;
    });
  }(std::pair{tree::leaves(rest), match_leaves(structure_of(tree), structure_of(rest))}...);
  return result;
}

}  // namespace ramie::detail

namespace ramie::tree {

/// A copy of `tree` in which each leaf is `f(leaf, the same leaf of each of the rest...)`. Where one of the rest has an
/// empty variable, as a module's gradient does, the leaf stays as it is.
template <class F, class T, class... Rest>
T map(F&& f, const T& tree, const Rest&... rest) {
  return detail::map_leaves([&](std::size_t /*i*/, const auto&... leaf) { return f(leaf...); }, tree, rest...);
}

/// As `map`, with the leaf's path as the first argument of `f`.
template <class F, class T, class... Rest>
T map_with_path(F&& f, const T& tree, const Rest&... rest) {
  const std::vector<std::string> names = paths(tree);
  return detail::map_leaves([&](std::size_t i, const auto&... leaf) { return f(names[i], leaf...); }, tree, rest...);
}

}  // namespace ramie::tree
