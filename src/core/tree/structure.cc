#include "ramie/detail/structure.h"

#include <algorithm>
#include <optional>

#include "core/base/error.h"
#include "ramie/detail/flatten.h"

namespace ramie::detail {
namespace {

using Kind = Structure::Kind;

/// The subtree whose root is at `index`.
Structure subtree(const Structure& structure, std::size_t index) {
  Structure part;
  for (std::size_t open = 1; open > 0; --open) {
    part.nodes.push_back(structure.nodes[index++]);
    open += part.nodes.back().children;
  }
  return part;
}

std::string describe_at(const Structure& a, std::size_t index, const Structure& b, std::size_t other) {
  const std::string path = a.node_paths()[index];
  return fmt::format("{}{} against {}", path.empty() ? "" : "at " + path + ", ", subtree(a, index).to_string(),
                     subtree(b, other).to_string());
}

}  // namespace

std::string number_to_string(double value) { return fmt::format("{}", value); }
std::string number_to_string(float value) { return fmt::format("{}", value); }

bool Label::equals(const StaticValue& other) const {
  const auto* same = dynamic_cast<const Label*>(&other);
  return same && role == same->role && collection == same->collection && frozen == same->frozen &&
         collecting == same->collecting;
}

std::string Label::to_string() const {
  const std::string name =
      role == nn::Role::param ? "Param" : fmt::format("{}[{}]", role == nn::Role::state ? "State" : "Rng", collection);
  return (frozen ? "frozen " : collecting ? "collecting " : "") + name;
}

std::size_t Structure::leaf_count() const { return std::ranges::count(nodes, Kind::leaf, &Node::kind); }

std::vector<Structure> Structure::children() const {
  std::vector<Structure> found;
  for (std::size_t index = 1; index < nodes.size(); index += found.back().nodes.size()) {
    found.push_back(subtree(*this, index));
  }
  return found;
}

std::string Structure::key(std::size_t index, std::size_t child) const {
  const Node& node = nodes[index];
  if (node.kind == Kind::optional || node.kind == Kind::variable) return "";
  if (node.kind == Kind::mapping) return node.value->key(child);
  if (node.kind != Kind::record) return std::to_string(child);
  std::string_view names = node.fields;
  for (; child > 0; --child) names.remove_prefix(names.find(',') + 1);
  names.remove_prefix(names.find_first_not_of(' '));
  return std::string(names.substr(0, names.find_first_of(", ")));
}

std::vector<std::string> Structure::node_paths() const {
  struct Parent {
    std::size_t index;
    std::size_t visited;
  };
  std::vector<std::string> found;
  std::vector<Parent> open;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    while (!open.empty() && open.back().visited == nodes[open.back().index].children) open.pop_back();
    std::string path;
    if (!open.empty()) {
      const std::string name = key(open.back().index, open.back().visited++);
      path = found[open.back().index];
      path += path.empty() || name.empty() ? name : "." + name;
    }
    found.push_back(std::move(path));
    open.push_back({index, 0});
  }
  return found;
}

std::vector<std::string> Structure::paths() const {
  std::vector<std::string> all = node_paths();
  std::vector<std::string> found;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index].kind == Kind::leaf) found.push_back(std::move(all[index]));
  }
  return found;
}

std::string Structure::to_string() const {
  const Node& root = nodes.front();
  if (root.kind == Kind::leaf) return "*";
  if (root.kind == Kind::fixed) return root.value->to_string();
  const std::vector<Structure> parts = children();
  if (root.kind == Kind::optional) return parts.empty() ? "nothing" : parts.front().to_string();
  if (root.kind == Kind::variable)
    return fmt::format("{}({})", root.value->to_string(), parts.empty() ? "" : parts.front().to_string());
  const bool named = root.kind != Kind::sequence;
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    text += fmt::format("{}{}{}", i > 0 ? ", " : "", named ? key(0, i) + ": " : "", parts[i].to_string());
  }
  return named ? "{" + text + "}" : "[" + text + "]";
}

std::string describe_difference(const Structure& a, const Structure& b) {
  const std::size_t index = std::ranges::mismatch(a.nodes, b.nodes).in1 - a.nodes.begin();
  return describe_at(a, index, b, index);
}

std::vector<std::ptrdiff_t> match_leaves(const Structure& a, const Structure& b) {
  std::vector<std::ptrdiff_t> positions;
  std::ptrdiff_t next = 0;
  for (std::size_t i = 0, j = 0; i < a.nodes.size(); ++i, ++j) {
    const Structure::Node& x = a.nodes[i];
    const Structure::Node& y = b.nodes[j];
    if (x.label()               ? !y.label() || x.label()->role != y.label()->role
        : x.kind == Kind::fixed ? y.kind != x.kind
                                : x != y) {
      const Scope scope("tree::map", kNowhere);
      fail("the trees differ in structure: {}", describe_at(a, i, b, j));
    }
    if (x.kind == Kind::leaf) positions.push_back(next++);
    if (x.children > y.children) positions.push_back(-1), ++i;
    if (x.children < y.children) ++next, ++j;
  }
  return positions;
}

}  // namespace ramie::detail
