#pragma once

#include <array>
#include <concepts>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "ramie/detail/matrix.h"
#include "ramie/detail/structure.h"
#include "ramie/detail/variable.h"

namespace ramie {
class Array;
class ArrayOrBuffer;
class Buffer;
}  // namespace ramie

namespace ramie::tree {

/// Specialise this to make a tree of a type that cannot hold `RAMIE_FIELDS`:
///
///     template <> struct ramie::tree::Fields<Pose> {
///       static constexpr const char* names = "position, rotation";
///       static auto of(auto& pose) { return std::tie(pose.position, pose.rotation); }
///     };
template <class T>
struct Fields;

template <class T>
  requires requires { T::ramie_field_names(); }
struct Fields<T> {
  static constexpr const char* names = T::ramie_field_names();
  static auto of(auto& value) {
    T::ramie_fields_must_list_every_field()(value);
    // The tuple is made here, since it is slow to compile and most structs of a header are never flattened.
    return value.ramie_fields()([](auto&... field) { return std::tie(field...); });
  }
};

}  // namespace ramie::tree

namespace ramie::detail {

/// `Array`, named so that it need not be complete until a template is used.
template <class T>
using Leaf = std::conditional_t<true, Array, T>;

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

template <class T>
concept ModuleVariable = std::is_base_of_v<Variable, T>;
template <class T>
concept Record = requires { tree::Fields<T>::names; };
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };
template <class T>
concept Text = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;

std::string number_to_string(double value);
std::string number_to_string(float value);

template <class T>
constexpr bool holds_arrays() {
  if constexpr (EigenValue<T>)
    return true;
  else if constexpr (requires { typename T::mapped_type; })
    return holds_arrays<typename T::mapped_type>();
  else if constexpr (requires { typename T::value_type; })
    return holds_arrays<typename T::value_type>();
  else
    return std::same_as<T, Array> || std::same_as<T, ArrayOrBuffer> || ModuleVariable<T> || Record<T>;
}

/// Stand-ins for the initialiser of a field: of any type, and of one that holds arrays.
struct AnyField {
  template <class T>
  operator T() const;
};
struct ArrayField {
  template <class T>
    requires(holds_arrays<T>())
  operator T() const;
};

/// Whether a struct has such a field after so many others. The braces may be left out, so it sees into nested ones.
template <class T, std::size_t... Before>
constexpr bool has_array_field(std::index_sequence<Before...> /*others*/) {
  if constexpr (requires { T{(static_cast<void>(Before), AnyField())..., ArrayField()}; })
    return true;
  else if constexpr (sizeof...(Before) < 32 && requires { T{(static_cast<void>(Before), AnyField())...}; })
    return has_array_field<T>(std::make_index_sequence<sizeof...(Before) + 1>());
  else
    return false;
}

/// An array that no `bool` parameter takes.
template <class T>
struct NoTruth : Leaf<T> {
  template <std::same_as<bool> Truth>
  operator Truth() const = delete;
  explicit operator bool() const = delete;
};

/// Whether a class that is no tree has arrays in it, as far as its initialisers tell.
template <class T>
constexpr bool hides_arrays() {
  using A = NoTruth<T>;
  if constexpr (!std::is_class_v<T> || std::is_trivially_copyable_v<T> || Text<T>)
    return false;
  else if constexpr (std::is_aggregate_v<T>)
    return has_array_field<T>(std::index_sequence<>());
  else
    return !std::is_constructible_v<T, Structure::Node> &&
           (std::is_constructible_v<T, A> || std::is_constructible_v<T, A, A> || std::is_constructible_v<T, A, A, A>);
}

template <class T>
bool static_equal(const T& a, const T& b) {
  if constexpr (std::is_empty_v<T>) {
    return true;
  } else if constexpr (std::same_as<T, Buffer>) {
    return a.is(b);
  } else if constexpr (std::same_as<T, float> || std::same_as<T, double>) {
    return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison): NaN is NaN, -0 not 0.
  } else {
    static_assert(std::equality_comparable<T>, "a static value needs ==; a struct of arrays needs RAMIE_FIELDS");
    static_assert(!hides_arrays<T>(), "this struct has arrays, which no transform would see: add RAMIE_FIELDS(...)");
    static_assert(!holds_arrays<T>(), "this container cannot be part of a tree: use std::vector or std::map");
    static_assert((!std::is_pointer_v<T> || std::is_function_v<std::remove_pointer_t<T>>) && !requires {
      typename T::element_type;
    }, "a pointer cannot be part of a tree, since what it points to may change: pass the value");
    return a == b;
  }
}

template <class T>
std::string static_to_string(const T& value) {
  if constexpr (std::same_as<T, bool>)
    return value ? "true" : "false";
  else if constexpr (std::same_as<T, float> || std::same_as<T, double>)
    return number_to_string(value);
  else if constexpr (std::integral<T> || std::is_enum_v<T>)
    return std::to_string(static_cast<long long>(value));
  else if constexpr (Text<T>)
    return std::string(value);
  else
    return "a static value";
}

template <class T>
struct Fixed final : StaticValue {
  T value;

  explicit Fixed(T held) : value(std::move(held)) {}
  bool equals(const StaticValue& other) const override {
    const auto* same = dynamic_cast<const Fixed*>(&other);
    return same && static_equal(value, same->value);
  }
  std::string to_string() const override { return static_to_string(value); }
  bool is_float() const override { return std::floating_point<T>; }
};

template <class Key>
struct Keys final : StaticValue {
  std::vector<Key> keys;

  bool equals(const StaticValue& other) const override {
    const auto* same = dynamic_cast<const Keys*>(&other);
    return same && keys == same->keys;
  }
  std::string to_string() const override { return "keys"; }
  std::string key(std::size_t child) const override { return static_to_string(keys[child]); }
};

/// Text is held as a copy, since a pointer or a view may outlive its characters.
template <class T>
using FixedFor = Fixed<std::conditional_t<Text<T>, std::string, T>>;

/// Visits a tree depth first. `on_part` gets each part with a function that makes its node, which most walks skip.
template <class Tree>
void walk(Tree& tree, const auto& on_leaf, const auto& on_part) {
  using T = std::remove_const_t<Tree>;
  using Node = Structure::Node;
  using enum Structure::Kind;
  const auto on_node = [&](const auto& make_node) { on_part(tree, make_node); };
  const auto visit = [&](auto&&... child) { (walk(child, on_leaf, on_part), ...); };

  if constexpr (std::same_as<T, Array>) {
    on_node([] { return Node{}; });
    on_leaf(tree);
  } else if constexpr (EigenValue<T>) {
    on_node([] { return Node{}; });
    std::conditional_t<std::is_const_v<Tree>, const Leaf<T>, Leaf<T>> leaf = EigenLeaf<T>::to_array(tree);
    on_leaf(leaf);
    if constexpr (EigenObject<T> && !std::is_const_v<Tree>) {
      if (leaf.defined()) tree = EigenLeaf<T>::from_array(leaf);
    }
  } else if constexpr (ModuleVariable<T>) {
    on_node([&] { return Node{variable, !tree.empty(), nullptr, VariableAccess::label(tree)}; });
    if (!tree.empty()) visit(static_cast<std::conditional_t<std::is_const_v<Tree>, const Array, Array>&>(tree));
  } else if constexpr (Record<T>) {
    auto fields = tree::Fields<T>::of(tree);
    on_node([] { return Node{record, std::tuple_size_v<decltype(fields)>, tree::Fields<T>::names}; });
    std::apply(visit, fields);
  } else if constexpr (TupleLike<T>) {
    on_node([] { return Node{sequence, std::tuple_size_v<T>}; });
    std::apply(visit, tree);
  } else if constexpr (is_instance<T, std::vector> && !std::same_as<T, std::vector<bool>>) {
    on_node([&] { return Node{sequence, static_cast<unsigned>(tree.size())}; });
    for (auto& child : tree) visit(child);
  } else if constexpr (is_instance<T, std::optional>) {
    on_node([&] { return Node{optional, tree.has_value()}; });
    if (tree) visit(*tree);
  } else if constexpr (is_instance<T, std::map>) {
    on_node([&] {
      auto names = std::make_shared<Keys<typename T::key_type>>();
      for (const auto& entry : tree) names->keys.push_back(entry.first);
      return Node{mapping, static_cast<unsigned>(tree.size()), nullptr, std::move(names)};
    });
    for (auto& entry : tree) visit(entry.second);
  } else {
    on_node([&] { return Node{fixed, 0, nullptr, std::make_shared<FixedFor<T>>(decltype(FixedFor<T>::value)(tree))}; });
  }
}

template <class Tree>
void for_each_leaf(Tree& tree, const auto& on_leaf) {
  walk(tree, on_leaf, [](const auto& /*part*/, const auto& /*make_node*/) {});
}

template <class T>
Structure structure_of(const T& tree) {
  Structure structure;
  walk(
      tree, [](const auto& /*leaf*/) {},
      [&](const auto& /*part*/, const auto& make_node) { structure.nodes.push_back(make_node()); });
  return structure;
}

/// The inverse of `walk`: builds a T from the nodes and leaves that the two cursors point to, and advances them.
template <class T, class LeafCursor>
T rebuild(const Structure::Node*& nodes, LeafCursor& leaves) {
  const Structure::Node& node = *nodes++;
  const auto make_from = [&]<class Children, std::size_t... I>(std::type_identity<Children>,
                                                               std::index_sequence<I...>) {
    return T{rebuild<std::remove_cvref_t<std::tuple_element_t<I, Children>>>(nodes, leaves)...};
  };

  if constexpr (std::same_as<T, Array>) {
    return std::move(*leaves++);
  } else if constexpr (EigenValue<T>) {
    static_assert(EigenObject<T>, "a map or an expression cannot be rebuilt: call eval(), or use Eigen::Matrix");
    return EigenLeaf<T>::from_array(*leaves++);
  } else if constexpr (ModuleVariable<T>) {
    T result;
    VariableAccess::restore(result, std::static_pointer_cast<const Label>(node.value),
                            node.children ? rebuild<Leaf<T>>(nodes, leaves) : Leaf<T>());
    return result;
  } else if constexpr (Record<T>) {
    static_assert(std::default_initializable<T>, "a struct in a tree needs a default constructor");
    T result{};
    std::apply([&]<class... Field>(Field&... field) { ((field = rebuild<Field>(nodes, leaves)), ...); },
               tree::Fields<T>::of(result));
    return result;
  } else if constexpr (TupleLike<T>) {
    return make_from(std::type_identity<T>{}, std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (is_instance<T, std::vector> && !std::same_as<T, std::vector<bool>>) {
    T result;
    result.reserve(node.children);
    for (unsigned i = 0; i < node.children; ++i) result.push_back(rebuild<typename T::value_type>(nodes, leaves));
    return result;
  } else if constexpr (is_instance<T, std::optional>) {
    return node.children ? T(std::in_place, rebuild<typename T::value_type>(nodes, leaves)) : T();
  } else if constexpr (is_instance<T, std::map>) {
    T result;
    for (const auto& key : static_cast<const Keys<typename T::key_type>&>(*node.value).keys) {
      result.emplace(key, rebuild<typename T::mapped_type>(nodes, leaves));
    }
    return result;
  } else if constexpr (std::same_as<T, const char*>) {
    return static_cast<const FixedFor<T>&>(*node.value).value.c_str();
  } else {
    return static_cast<const FixedFor<T>&>(*node.value).value;
  }
}

}  // namespace ramie::detail
