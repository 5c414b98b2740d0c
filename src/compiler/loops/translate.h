#pragma once

#include <list>

#include "compiler/fusion/fusion.h"
#include "compiler/loops/loop_ir.h"

namespace ramie::detail {
struct Interface;
}

namespace ramie::detail::loops {

/// What a scheduler is to put into launches: a statement, or else a task that stays as it is.
struct Work {
  StatementPtr statement;
  Task task = {};  ///< For a statement, only its `ops` and what may be done `in_place`.
  std::vector<Access> accesses = {};
};

class Translator;

/// The choices that a kind of target makes on the way to the loop IR.
class Policy {
 public:
  /// Adds a first-order node of which the fuser made no kernel, or leaves it to the runtime.
  virtual void add_node(Task task, Translator& into) = 0;
  /// How to fuse within an outermost loop or branch, unless it cannot be one statement.
  virtual std::optional<FusionLimits> limits_within(const Task& control) = 0;
  /// Whether that statement beats having the runtime drive it.
  virtual bool keeps_whole(const StatementPtr& control) = 0;
  virtual Levels arrange(const Block& body) const = 0;
  /// Whether an outermost copy is left to the runtime, whose own costs nothing where the two have been made one.
  virtual bool leaves_copy(size_t bytes, bool is_updated) const = 0;

 protected:
  ~Policy() = default;
};

/// Turns the tasks of one program into statements: the outermost, or the body of a loop or a branch.
class Translator {
 public:
  Translator(Values& all, Policy& policy) : values(all), policy_(policy) {}

  void add(Task task);
  /// Statements that do a part of the task.
  void add(const Block& block, const Task& task);
  void add_copy(Var source, Var target, DType dtype, bool is_updated = false);
  void leave(Task task);
  bool is_outermost() const { return is_outermost_; }

  Values& values;
  std::list<Work> work;

 private:
  void add_kernel(Task task);
  void add_concatenate(const Task& task);
  void add_control(Task task);
  Levels levels_of(const Program& program, const Interface& interface, Vars arguments) const;
  StatementPtr branch_of(const Task& task) const;
  StatementPtr loop_of(const Task& task) const;

  Policy& policy_;
  bool is_outermost_ = true;
  FusionLimits limits_;
};

/// Whether a loop or a branch holds only kernels, more of its like, and nodes that the target `has_code` for.
bool can_be_statement(const Operation& control, FunctionRef<bool(const Program&, const Node&)> has_code);

}  // namespace ramie::detail::loops
