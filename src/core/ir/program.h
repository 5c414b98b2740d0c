#pragma once

#include <bitset>
#include <memory>
#include <string>
#include <vector>

#include "core/base/cache.h"
#include "core/base/mask.h"
#include "core/ir/operation.h"
#include "ramie/error.h"

namespace ramie::detail {

/// A value of a program: an input, or a result of one node.
using Var = std::uint32_t;
using Vars = SmallVector<Var, 4>;
inline constexpr Var kNoVar = UINT32_MAX;

struct Node {
  Operation op;
  Vars inputs;
  Vars outputs;
  SourceLocation where;
};

/// Passes and the runtime recurse, so programs nest only so deep. A loop or a branch counts as four calls.
inline constexpr int kDeepestNesting = 1000;
[[noreturn]] void fail_too_deep();

/// A typed, immutable function in SSA form. It is closed: whatever it reads is an input.
class Program : public std::enable_shared_from_this<Program> {
 public:
  Program(std::vector<Type> types, Vars inputs, std::vector<Node> nodes, Vars outputs);

  const Vars& inputs() const { return inputs_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Vars& outputs() const { return outputs_; }
  size_t var_count() const { return types_.size(); }
  const Type& type(Var var) const { return types_[var]; }
  Types types(const Vars& vars) const;
  Types input_types() const { return types(inputs_); }
  Types output_types() const { return types(outputs_); }

  /// Whether the primitive occurs here or in a sub-program that may run.
  bool uses(Primitive primitive) const { return used_[static_cast<int>(primitive)]; }
  bool has_effects() const { return uses(Primitive::print) || uses(Primitive::check) || uses(Primitive::io_callback); }
  /// Whether anything in it is in host memory, or says where it runs.
  bool has_places() const { return has_places_; }
  bool communicates() const { return communicates_; }
  bool updates_resources() const { return updates_resources_; }
  /// The largest mesh that its nodes or types name, or null.
  const MeshData* mesh() const { return mesh_; }
  size_t hash() const { return hash_; }

  /// The result of `make()`, remembered under `key` while this program lives. It must not own this program.
  template <class Make>
  auto derived(const std::string& key, const Make& make) const {
    using Result = decltype(make());
    return *std::static_pointer_cast<const Result>(
        derived_.get(key, [&] { return std::shared_ptr<const void>(std::make_shared<Result>(make())); }));
  }

  /// Whether the two compute the same, node for node.
  friend bool operator==(const Program& a, const Program& b);

 private:
  std::vector<Type> types_;
  Vars inputs_;
  std::vector<Node> nodes_;
  Vars outputs_;
  std::bitset<kPrimitiveCount> used_;
  bool has_places_ = false;
  bool communicates_ = false;
  bool updates_resources_ = false;
  const MeshData* mesh_ = nullptr;
  size_t hash_ = 0;
  int depth_ = 0;
  mutable Cache<std::string, std::shared_ptr<const void>> derived_{32};
};

struct SameProgram {
  bool operator()(const ProgramPtr& a, const ProgramPtr& b) const { return a == b || *a == *b; }
};

/// Builds a program node by node, working out each type.
class ProgramBuilder {
 public:
  Var input(Type type);
  Vars add(Operation op, Vars inputs, SourceLocation where);
  /// Adds a node of another program, whose values `renamed` maps to this one's, and enters its results there.
  void copy(const Node& node, std::vector<Var>& renamed);
  /// Makes an input for each of another program's, and returns the map from its values to this one's.
  std::vector<Var> inputs_like(const Program& other);

  const Type& type(Var var) const { return types_[var]; }
  const std::vector<Node>& nodes() const { return nodes_; }
  /// The node that makes `var`, or null for an input. Adding a node invalidates it.
  const Node* producer(Var var) const { return producers_[var] < 0 ? nullptr : &nodes_[producers_[var]]; }

  /// Ends the building, with the inputs in the order in which they were made, or else in the given one.
  ProgramPtr finish(Vars outputs);
  ProgramPtr finish(Vars inputs, Vars outputs);

 private:
  std::vector<Type> types_;
  std::vector<int64_t> producers_;
  Vars inputs_;
  std::vector<Node> nodes_;
};

/// `table[var]` for each of `vars`.
template <class Result = Vars, class Table>
Result look_up(const Table& table, const Vars& vars) {
  Result found;
  for (const Var var : vars) found.push_back(table[var]);
  return found;
}

/// `table[vars[i]] = values[i]` for each i.
template <class Table, class Values>
void enter(Table& table, const Vars& vars, const Values& values) {
  for (size_t i = 0; i < vars.size(); ++i) table[vars[i]] = values[i];
}

/// For each value, whether it is computed from one of the marked inputs. A node's results depend on all its operands.
Mask dependents(const Program& program, const Mask& inputs);

/// The position of `var` among the inputs, or -1.
int64_t input_position(const Program& program, Var var);

/// For each output, the position of the input that it is, or -1.
Shape passed_inputs(const Program& program);

/// An operation that returns its operands. No pass sees through it, so what follows it is neither merged with nor moved
/// before what comes earlier.
Operation barrier_for(const Types& types);

/// The program as text.
std::string to_string(const Program& program);

/// Throws an `InternalError` unless each value is defined once, before its uses, with the type that its node gives.
void verify(const Program& program);

}  // namespace ramie::detail
