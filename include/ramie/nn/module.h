#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ramie/detail/function.h"
#include "ramie/nn/filter.h"
#include "ramie/nn/variables.h"

// What can be done to any module, or to any tree of modules.

namespace ramie::detail {

/// The paths of the variables, in order.
std::vector<std::string> variable_paths(const Structure& structure);
/// Which of the variables a filter chooses. Throws if none.
std::vector<bool> choose_variables(const Structure& structure, const nn::Filter& filter, const char* name,
                                   SourceLocation where);
/// A copy of the label with a flag changed.
LabelPtr with_flag(const Label& label, bool Label::* flag, bool value, std::string path);

NamedArrays chosen_arrays(const Tree& module, const nn::Filter& filter, SourceLocation where);
Tree chosen_part(const Tree& module, const nn::Filter& filter);
Tree merge(const Tree& first, const Tree& second, SourceLocation where);
Tree stack_modules(const std::vector<Tree>& modules, const nn::Filter& once, SourceLocation where);
Tree reseeded(const Tree& module, const Operand& seed);
/// `sown`, which may have no value, with one more.
Array with_sown(const Label& label, const Array& sown, const Operand& value);
std::string summary(const Tree& module);

template <class M>
std::vector<Variable*> variables_in(M& module) {
  std::vector<Variable*> found;
  walk(
      module, [](const auto& /*leaf*/) {},
      [&]<class T>(T& part, const auto& /*make_node*/) {
        if constexpr (ModuleVariable<T>) {
          if constexpr (std::is_const_v<T>)
            found.push_back(nullptr);
          else
            found.push_back(&part);
        }
      });
  return found;
}

void set_frozen(const Structure& structure, const std::vector<Variable*>& variables, const nn::Filter& filter,
                bool frozen, SourceLocation where);

/// While it lives, `sow` writes to these variables.
class Collector {
 public:
  Collector(const Structure& structure, const std::vector<Variable*>& variables);
  ~Collector();
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;

  NamedArrays sown() const;

 private:
  std::vector<std::pair<Variable*, Variable>> asked_;  ///< Each with what it was before.
};

}  // namespace ramie::detail

namespace ramie::nn {

/// Calls `f` on each part of the module that is a T, such as each layer of one type.
template <class T, class M, class F>
void for_each(M& module, F&& f) {
  detail::walk(
      module, [](const auto& /*leaf*/) {},
      [&]<class Part>(Part& part, const auto& /*make_node*/) {
        if constexpr (std::same_as<std::remove_const_t<Part>, T>) f(part);
      });
}

/// Sets every `Mode` in the module.
template <class M>
void train(M& module) {
  for_each<Mode>(module, [](Mode& mode) { mode = Mode::train; });
}
template <class M>
void eval(M& module) {
  for_each<Mode>(module, [](Mode& mode) { mode = Mode::eval; });
}

/// The chosen arrays by their paths.
template <class M>
NamedArrays arrays(const M& module, const Filter& filter = everything(), SourceLocation where = {}) {
  return detail::chosen_arrays(detail::flatten(module), filter, where);
}

/// Makes the chosen variables read-only: writing one is an error, and a `Param` has no gradient. Throws if the filter
/// chooses none.
template <class M>
void freeze(M& module, const Filter& filter, SourceLocation where = {}) {
  detail::set_frozen(detail::structure_of(module), detail::variables_in(module), filter, true, where);
}
template <class M>
void unfreeze(M& module, const Filter& filter = everything(), SourceLocation where = {}) {
  detail::set_frozen(detail::structure_of(module), detail::variables_in(module), filter, false, where);
}

/// Two copies: one in which all but the chosen variables are empty, and the reverse. Both keep the bare arrays.
template <class M>
std::pair<M, M> split(const M& module, const Filter& filter) {
  const detail::Tree whole = detail::flatten(module);
  return {detail::unflatten<M>(detail::chosen_part(whole, filter)),
          detail::unflatten<M>(detail::chosen_part(whole, ~filter))};
}

/// `first`, with its empty variables filled from `second`.
template <class M>
M merge(const M& first, const M& second, SourceLocation where = {}) {
  return detail::unflatten<M>(detail::merge(detail::flatten(first), detail::flatten(second), where));
}

/// One module whose arrays are those of all, along a new first axis. What `once` chooses is the first's alone.
template <class M>
M stack(const std::vector<M>& modules, const Filter& once = {}, SourceLocation where = {}) {
  return detail::unflatten<M>(detail::stack_modules(detail::flatten(modules).children(), once, where));
}

/// Starts each stream anew, with a key that follows from the seed and its path.
template <class M>
void reseed(M& module, const Operand& seed) {
  module = detail::unflatten<M>(detail::reseeded(detail::flatten(module), seed));
}

/// Under `collect`, adds a value to an `intermediate()`. Otherwise it does nothing.
void sow(State& intermediate, const Operand& value);

/// The pair of what `call()` returns and what the module sows meanwhile, by path. The first axis of each array counts
/// the times that it was sown.
template <class M, class F>
auto collect(M& module, F&& call) {
  const detail::Collector collector(detail::structure_of(module), detail::variables_in(module));
  auto result = call();
  return std::pair{std::move(result), collector.sown()};
}

/// A table of the arrays: path, collection, type and size, with totals.
template <class M>
std::string summary(const M& module) {
  return detail::summary(detail::flatten(module));
}

}  // namespace ramie::nn
