#pragma once

#include "trees.h"

// How a function of the type-erased layer is bound.

namespace ramie::python {

/// A Python callable as a `Function`. The caller keeps it alive.
struct Callback {
  nb::handle f;

  Tree operator()(const Tree& arguments) const {
    const Gil gil;
    return unless_ended([&] { return flatten(f(*unflatten_children(arguments))); });
  }
};

inline nb::object to_python(const Tree& tree) { return unflatten(tree); }
nb::object to_python(const detail::ValueAndDerivative& both);
/// The value, a function of the residuals and a tree, and the residuals.
nb::object to_python(const std::pair<Tree, detail::LinearMap>& both);
nb::object to_python(const auto& value) { return nb::cast(value, nb::rv_policy::copy); }

inline int axis_from(nb::handle object) {
  const auto axis = from_python<std::int64_t>(object, {});
  if (!std::in_range<int>(axis)) throw IndexError("no array has an axis " + std::to_string(axis));
  return static_cast<int>(axis);
}

template <class T>
T argument(nb::handle object) {
  if constexpr (std::same_as<T, Tree>)
    return flatten(object);
  else if constexpr (std::same_as<T, Callback>)
    return {object};
  else if constexpr (std::same_as<T, MappedAxes> || std::same_as<T, Specs>) {
    if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) {
      if constexpr (std::same_as<T, Specs>)
        return object.is_none() ? P() : from_python<PartitionSpec>(object, {});
      else
        return object.is_none() ? T(std::nullopt) : T(axis_from(object));
    }
    T each;
    for (each.children.emplace(); const nb::handle child : object) each.children->push_back(argument<T>(child));
    return each;
  } else if constexpr (std::same_as<T, std::vector<Callback>> || std::same_as<T, std::vector<Tree>>) {
    T all;
    for (const nb::handle item : object) all.push_back(argument<typename T::value_type>(item));
    return all;
  } else
    return from_python<T>(object, user_line());
}

/// Only this package calls these, always with the right number of arguments.
template <class Result, class... Parameters>
void define_transform(nb::module_& module, const char* name, Result (*function)(SourceLocation, Parameters...)) {
  module.def(name, [function](const nb::args& args) {
    auto next = [&, i = std::size_t{0}]() mutable { return args[i++]; };
    const std::tuple<SourceLocation, std::decay_t<Parameters>...> converted{
        user_line(), argument<std::decay_t<Parameters>>(next())...};
    return to_python(released([&] { return std::apply(function, converted); }));
  });
}

}  // namespace ramie::python
