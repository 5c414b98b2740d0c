#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ramie/detail/small_vector.h"

namespace ramie::nn {

/// What a variable of a module is for.
enum class Role : unsigned char { param, state, rng };

}  // namespace ramie::nn

namespace ramie::detail {

/// Something in a tree that is not an array: a static field, or the keys of a map.
class StaticValue {
 public:
  virtual ~StaticValue() = default;
  virtual bool equals(const StaticValue& other) const = 0;
  virtual std::string to_string() const = 0;
  virtual bool is_float() const { return false; }
  /// For the keys of a container, the name of one child.
  virtual std::string key(std::size_t child) const { return std::to_string(child); }
};

/// The static part of a module's variable.
struct Label final : StaticValue {
  Label(nn::Role kind, std::string name) : role(kind), collection(std::move(name)) {}

  nn::Role role;
  std::string collection;
  bool frozen = false;
  bool collecting = false;  ///< Whether `sow` writes to it.
  std::string path;         ///< For messages alone: where it was when one of the two was set.

  bool trainable() const { return role == nn::Role::param && !frozen; }
  bool equals(const StaticValue& other) const override;
  std::string to_string() const override;
};
using LabelPtr = std::shared_ptr<const Label>;

/// A tree without its arrays: its nodes, each before its children.
class Structure {
 public:
  enum class Kind : unsigned char {
    leaf,
    fixed,     ///< A static value.
    sequence,  ///< Children named by position.
    record,    ///< Children named by `fields`.
    mapping,   ///< Children named by the keys in `value`.
    optional,  ///< No child, or one that adds nothing to the path.
    variable,  ///< The same, with a `Label` as its `value`.
  };

  struct Node {
    Kind kind = Kind::leaf;
    unsigned children = 0;
    const char* fields = nullptr;  ///< Separated by commas.
    std::shared_ptr<const StaticValue> value = {};

    const Label* label() const { return kind == Kind::variable ? static_cast<const Label*>(value.get()) : nullptr; }

    friend bool operator==(const Node& a, const Node& b) {
      return a.kind == b.kind && a.children == b.children &&
             (a.fields == b.fields || (a.fields && b.fields && std::string_view(a.fields) == b.fields)) &&
             (a.value == b.value || (a.value && b.value && a.value->equals(*b.value)));
    }
  };

  SmallVector<Node, 8> nodes;

  static Structure leaf() { return {{Node{}}}; }

  std::size_t leaf_count() const;
  std::vector<Structure> children() const;
  /// The name of a child of the node at `index`.
  std::string key(std::size_t index, std::size_t child) const;
  std::vector<std::string> node_paths() const;
  std::vector<std::string> paths() const;
  /// The tree with a star for each leaf, such as `{weight: *, sizes: [2, 3]}`.
  std::string to_string() const;

  friend bool operator==(const Structure&, const Structure&) = default;
};

/// Where two unequal structures first part, in words.
std::string describe_difference(const Structure& a, const Structure& b);

/// For each leaf of `a`, its position among those of `b`, or -1 where `b` has an empty variable. Throws unless the
/// trees correspond. Their static values may differ.
std::vector<std::ptrdiff_t> match_leaves(const Structure& a, const Structure& b);

}  // namespace ramie::detail
