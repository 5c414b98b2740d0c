#pragma once

#include <map>

#include <functional>
#include <memory>
#include <variant>

#include "compiler/loops/kernel.h"
#include "compiler/memory/arena.h"
#include "core/ir/scalar/code.h"

// The loop IR: statements on values in memory, with loops and branches around them. A statement without either is a
// *leaf*, and is made of *items* that are independent of each other. Nothing here says which thread takes an item.

namespace ramie::detail::loops {

struct Statement;
using StatementPtr = std::shared_ptr<const Statement>;
using Block = std::vector<StatementPtr>;
/// The statements of one level are independent, and each level comes after the last.
using Levels = std::vector<Block>;

struct Access {
  enum Mode : unsigned char {
    read,
    write,
    part,  ///< Writes elements that no other such access does.
  };
  Var value;
  Mode mode;
  /// If the items and the value are both cut into so many equal runs, or a divisor of that, each run of items keeps to
  /// its own run of the value.
  int64_t rows = 1;
};

/// A kernel of the fuser, with an item for each turn of the loops that are not reduced. Its buffers are the accesses.
struct Nest {
  Kernel kernel;
  bool is_product = false;  ///< It only sums its last instruction, which multiplies.
  int64_t splits = 1;       ///< A product's sum is cut into so many, whose results lie one after another.
};

/// Work that is sequential within an item. The code's parameter is the item, and its buffers are the accesses.
struct Walk {
  scalar::Code code;
};

/// A value that a loop or a branch overwrites, and that outlasts it.
struct Carry {
  Var value;
  DType dtype;
};

/// A scan or, with a test, a while_loop. The body overwrites its carries.
struct Loop {
  /// In each step, `value` is that step's part of the stack.
  struct Slice {
    Var value, stack;
    DType dtype;
    bool is_result;
  };
  Levels body;
  std::vector<Carry> carries = {};
  int64_t length = 0;
  bool reverse = false;
  std::vector<Slice> slices = {};
  Levels test = {};
  Var condition = kNoVar;  ///< What the test writes.
};

struct Branch {
  Var index;
  std::vector<Levels> cases;
  std::vector<Carry> results = {};
};

struct Statement {
  std::variant<Nest, Walk, Loop, Branch> action;
  std::vector<Access> accesses = {};  ///< Of a loop or a branch: also all those within it.
  int64_t items = 0;
  int64_t turns = 1;  ///< Of each item.
  int64_t cost = 1;   ///< Of each turn, in simple operations.
  int64_t size = 1;   ///< Of its code, likewise.

  bool is_leaf() const { return action.index() < 2; }
  const Nest* nest() const { return std::get_if<Nest>(&action); }
  bool is_ordered() const { return nest() && nest()->kernel.is_ordered(); }
  bool reduces() const { return nest() && any(nest()->kernel.reduced); }
};

/// The values of one program, and of the loops and branches within it.
class Values {
 public:
  explicit Values(std::vector<Footprint>& sizes) : sizes_(sizes) {}

  /// Where a temporary of a body can be, if the statements run one after another.
  struct InArena {
    Var arena;
    size_t offset;
  };

  Var add(size_t bytes, std::optional<InArena> place = {});
  std::optional<InArena> place_of(Var value) const {
    return places_.contains(value) ? std::optional(places_.at(value)) : std::nullopt;
  }
  size_t bytes(Var value) const { return sizes_[value].bytes; }
  size_t count() const { return sizes_.size(); }

 private:
  std::vector<Footprint>& sizes_;
  std::map<Var, InArena> places_;
};

StatementPtr make_nest(Nest nest, const Vars& buffers, const Values& values, Access::Mode stores = Access::write);
/// `turns` are roughly those of an item.
StatementPtr make_walk(scalar::Code code, std::vector<Access> accesses, int64_t items, int64_t turns);
StatementPtr make_copy(Var source, Var target, DType dtype, const Values& values);
StatementPtr make_control(std::variant<Nest, Walk, Loop, Branch> loop_or_branch);

/// What a loop or a branch runs.
std::vector<const Levels*> bodies_of(const Statement& statement);
/// Visits the statement and all those within it.
void for_each_within(const Statement& statement, const std::function<void(const Statement&)>& visit);

/// Puts each statement in the first level that it can be in.
Levels in_levels(const Block& block);
bool conflict(const Access& a, const Access& b);

/// The turns of each loop, from `first` up to `last`.
struct Box {
  Shape first, last;
};
/// For each instruction, a box outside which a border keeps its value from being used.
std::vector<Box> boxes_of_use(const Kernel& kernel);

}  // namespace ramie::detail::loops
