#include "core/tracing/trees.h"

#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"
#include "core/tracing/varying.h"

namespace ramie::detail {

Tree Tree::sequence(const std::vector<Tree>& children) {
  Tree parent{{{{Structure::Kind::sequence, static_cast<unsigned>(children.size())}}}, {}};
  for (const Tree& child : children) {
    parent.structure.nodes.append(child.structure.nodes);
    parent.leaves.append(child.leaves);
  }
  return parent;
}

std::vector<Tree> Tree::children() const {
  std::vector<Tree> parts;
  const Array* next = leaves.begin();
  for (Structure& child : structure.children()) {
    const Array* first = std::exchange(next, next + child.leaf_count());
    parts.push_back({std::move(child), Arrays(first, next)});
  }
  return parts;
}

std::string at_path(const Structure& structure, size_t leaf) {
  const std::string path = structure.paths()[leaf];
  return path.empty() ? "" : " at " + path;
}

void require_same_structure(const Structure& a, const char* a_name, const Structure& b, const char* b_name) {
  if (a != b) fail("{} and {} differ in structure: {}", a_name, b_name, describe_difference(a, b));
}

Arrays conform(const Tree& given, const char* given_name, const Structure& structure, const Types& types,
               const char* name) {
  require_same_structure(given.structure, given_name, structure, name);
  Arrays leaves = given.leaves;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const DType dtype = types[i].dtype;
    if (leaves[i].weak() && promote({leaves[i].dtype(), true}, {dtype, false}).dtype == dtype &&
        leaves[i].dtype() != dtype) {
      leaves[i] = convert(leaves[i], {dtype, types[i].weak});
    }
    if (Trace::in_region() || leaves[i].ndim() == 0) leaves[i] = moved(leaves[i], types[i].placement.memory);
    leaves[i] = varied(leaves[i], types[i].varying());
    if (!compatible(type_of(leaves[i]), types[i])) {
      fail("{} and {} differ in type{}: {} against {}", given_name, name, at_path(structure, i),
           type_name(given.leaves[i]), to_string(types[i]));
    }
  }
  return leaves;
}

Mask leaves_of_arguments(const Structure& arguments, const Shape& positions) {
  const std::vector<Structure> parts = arguments.children();
  const int64_t count = std::ssize(parts);
  for (const int64_t position : positions) {
    if (position < -count || position >= count) fail("there is no argument {}: the call has {}", position, count);
  }
  Mask mask;
  for (int64_t i = 0; i < count; ++i) {
    mask.insert(mask.end(), parts[i].leaf_count(), contains(positions, i) || contains(positions, i - count));
  }
  return mask;
}

std::pair<Structure, Structure> split_pair(const Structure& result, const char* expected) {
  const Structure::Node& root = result.nodes.front();
  if (root.kind != Structure::Kind::sequence || root.children != 2) {
    fail("the function must return a pair of {}, not {}", expected, result.to_string());
  }
  std::vector<Structure> parts = result.children();
  return {std::move(parts[0]), std::move(parts[1])};
}

}  // namespace ramie::detail
