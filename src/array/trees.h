#pragma once

#include "array/array_data.h"
#include "ramie/detail/function.h"

namespace ramie::detail {

/// " at blocks.0.weight", or nothing if the tree is that one leaf.
std::string at_path(const Structure& structure, size_t leaf);

/// Throws unless two trees, called `a_name` and `b_name`, have the same structure.
void require_same_structure(const Structure& a, const char* a_name, const Structure& b, const char* b_name);

/// The leaves of `given` in the expected types. Throws unless it has the expected structure, shapes and dtypes, though
/// a weakly typed leaf is converted.
Arrays conform(const Tree& given, const char* given_name, const Structure& structure, const Types& types,
               const char* name);

/// For a sequence of arguments, the leaves of those at the given positions, which may count from the end.
Mask leaves_of_arguments(const Structure& arguments, const Shape& positions);

/// The two parts of a result that must be a pair. `expected` says what they are.
std::pair<Structure, Structure> split_pair(const Structure& result, const char* expected);

}  // namespace ramie::detail
