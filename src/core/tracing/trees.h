#pragma once

#include "core/tracing/array_data.h"
#include "ramie/detail/function.h"

namespace ramie::detail {

/// " at blocks.0.weight", or nothing if the tree is that one leaf.
std::string at_path(const Structure& structure, size_t leaf);

/// Throws unless two trees, called `a_name` and `b_name`, have the same structure.
void require_same_structure(const Structure& a, const char* a_name, const Structure& b, const char* b_name);

/// The leaves of `given` in the expected types. Throws unless it has the expected structure, shapes and dtypes, though
/// a weakly typed leaf is converted, and one that varies less is cast.
Arrays conform(const Tree& given, const char* given_name, const Structure& structure, const Types& types,
               const char* name);

/// Appends the value that a prefix of the tree gives each leaf. `option` is the prefix's name in messages.
template <class Prefix, class Value>
void expand_prefix(const Prefix& prefix, Value Prefix::* value, const Structure& tree, const char* option,
                   std::vector<Value>& leaves) {
  if (!prefix.children) {
    leaves.insert(leaves.end(), tree.leaf_count(), prefix.*value);
    return;
  }
  const std::vector<Structure> parts = tree == Structure::leaf() ? std::vector{tree} : tree.children();
  if (parts.size() != prefix.children->size()) {
    fail("{} has a list of {} entries where the tree has {}: {}", option, prefix.children->size(), parts.size(),
         tree.to_string());
  }
  for (size_t i = 0; i < parts.size(); ++i) expand_prefix((*prefix.children)[i], value, parts[i], option, leaves);
}

/// For a sequence of arguments, the leaves of those at the given positions, which may count from the end.
Mask leaves_of_arguments(const Structure& arguments, const Shape& positions);

/// The two parts of a result that must be a pair. `expected` says what they are.
std::pair<Structure, Structure> split_pair(const Structure& result, const char* expected);

}  // namespace ramie::detail
