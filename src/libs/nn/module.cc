#include "ramie/nn/module.h"

#include <set>

#include "core/ops/promotion.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "libs/nn/choose.h"
#include "ramie/random.h"

namespace ramie::detail {
namespace {

constexpr std::string_view kIntermediates = "intermediates";

const Label& label_of(const Variable& x) { return *VariableAccess::label(x); }

/// A key for each whole path, which differs from that of any other.
Array key_for_path(Array key, std::string_view path) {
  key = random::fold_in(key, static_cast<std::uint32_t>(path.size()));
  for (size_t at = 0; at < path.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t word = 0;
    path.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    key = random::fold_in(key, word);
  }
  return key;
}

void require_distinct_keys(const std::vector<Array>& keys, const std::string& path) {
  std::set<std::vector<std::uint32_t>> values;
  std::set<const ArrayData*> tracers;
  for (const Array& key : keys) {
    if (Trace::has_value(key) ? !values.insert(key.to_vector<std::uint32_t>()).second
                              : !tracers.insert(&data_of(key)).second)
      fail("two of the modules have one key at {}, so they would draw the same numbers; fork a stream for each", path);
  }
}

}  // namespace

std::vector<std::string> variable_paths(const Structure& structure) {
  return filter(structure.node_paths(), mask_of(structure.nodes, std::mem_fn(&Structure::Node::label)));
}

Mask choose_variables(const Structure& structure, const nn::Filter& filter, const char* name, SourceLocation where) {
  const Scope scope(name, where);
  const std::vector<std::string> paths = structure.node_paths();
  Mask chosen;
  for (size_t i = 0; i < paths.size(); ++i) {
    if (const Label* label = structure.nodes[i].label())
      chosen.push_back(filter.matches(label->role, label->collection, paths[i]));
  }
  return require_chosen(chosen, filter);
}

LabelPtr with_flag(const Label& label, bool Label::* flag, bool value, std::string path) {
  auto changed = std::make_shared<Label>(label);
  (*changed).*flag = value;
  changed->path = value ? std::move(path) : "";
  return changed;
}

void set_frozen(const Structure& structure, const std::vector<Variable*>& variables, const nn::Filter& filter,
                bool frozen, SourceLocation where) {
  const Mask chosen = choose_variables(structure, filter, frozen ? "nn::freeze" : "nn::unfreeze", where);
  const std::vector<std::string> paths = variable_paths(structure);
  for (size_t i = 0; i < variables.size(); ++i) {
    if (chosen[i])
      VariableAccess::relabel(*variables[i], with_flag(label_of(*variables[i]), &Label::frozen, frozen, paths[i]));
  }
}

Tree chosen_part(const Tree& module, const nn::Filter& filter) {
  Slots slots = slots_of(module);
  const Mask chosen = choose(slots, module.structure, filter);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].label && !chosen[i]) slots[i].value = {};
  }
  return refilled(module.structure, slots);
}

NamedArrays chosen_arrays(const Tree& module, const nn::Filter& filter, SourceLocation where) {
  const Scope scope("nn::arrays", where);
  const Slots slots = slots_of(module);
  NamedArrays named = by_path(module);
  for (const std::string& path :
       paths_of(detail::filter(slots, ~choose(slots, module.structure, filter)), module.structure))
    named.erase(path);
  return named;
}

Tree merge(const Tree& first, const Tree& second, SourceLocation where) {
  const Scope scope("nn::merge", where);
  return merged(first, second);
}

Tree stack_modules(const std::vector<Tree>& modules, const nn::Filter& once, SourceLocation where) {
  const Scope scope("nn::stack", where);
  if (modules.empty()) fail("needs at least one module");
  const Structure& structure = modules[0].structure;
  for (const Tree& module : modules) require_same_structure(module.structure, "one module", structure, "the first");
  Slots slots = slots_of(modules[0]);
  const Mask is_once = choose(slots, structure, once);
  const Mask is_key = stream_keys(slots);
  const std::vector<std::string> paths = paths_of(slots, structure);
  for (size_t i = 0, leaf = 0; i < slots.size(); leaf += slots[i++].value.defined()) {
    if (is_once[i] || !slots[i].value.defined()) continue;
    std::vector<Array> each;
    for (const Tree& module : modules) {
      each.push_back(module.leaves[leaf]);
      if (compatible(type_of(each.back()), type_of(each[0]))) continue;
      fail("the modules differ at {}: {} against {}", paths[i], type_name(each.back()), type_name(each[0]));
    }
    if (is_key[i]) require_distinct_keys(each, paths[i]);
    slots[i].value = ramie::stack(each);
  }
  return refilled(structure, slots);
}

Tree reseeded(const Tree& module, const Operand& seed) {
  const Scope scope("nn::reseed", seed.where);
  const Array root = stream_key(seed);
  Slots slots = slots_of(module);
  const Mask is_key = stream_keys(slots);
  const std::vector<std::string> paths = paths_of(slots, module.structure);
  for (size_t i = 0; i < slots.size(); ++i) {
    Array& value = slots[i].value;
    if (slots[i].role() != nn::Role::rng || !value.defined()) continue;
    value = is_key[i] ? random::split(key_for_path(root, paths[i]), value.size() / 2).reshape(value.shape())
                      : zeros_like(value);
  }
  return refilled(module.structure, slots);
}

Array with_sown(const Label& label, const Array& sown, const Operand& value) {
  const Scope scope("nn::sow", value.where);
  if (label.collection != kIntermediates)
    fail(R"(needs a variable made by nn::intermediate(), not one in "{}")", label.collection);
  if (!label.collecting) return {};
  return sown.defined() ? concatenate({sown, expand_dims(value, 0)}) : expand_dims(value, 0);
}

Collector::Collector(const Structure& structure, const std::vector<Variable*>& variables) {
  const std::vector<std::string> paths = variable_paths(structure);
  for (size_t i = 0; i < variables.size(); ++i) {
    if (!variables[i] || variables[i]->collection() != kIntermediates) continue;
    asked_.emplace_back(variables[i], *variables[i]);
    *variables[i] = Variable(with_flag(label_of(*variables[i]), &Label::collecting, true, paths[i]));
  }
}

Collector::~Collector() {
  for (auto& [variable, before] : asked_) *variable = std::move(before);
}

NamedArrays Collector::sown() const {
  NamedArrays named;
  for (const auto& [variable, before] : asked_) {
    if (!variable->empty()) named.emplace(label_of(*variable).path, *variable);
  }
  return named;
}

}  // namespace ramie::detail

void ramie::nn::sow(State& intermediate, const Operand& value) {
  const Array sown = detail::with_sown(detail::label_of(intermediate), intermediate, value);
  if (sown.defined()) intermediate = Operand(sown, value.where);
}
