#pragma once

#include "compiler/fusion/task.h"

namespace ramie::detail {

/// A kernel being built, from its results back toward its inputs. Each term stands for one element of a value: it is
/// first only asked for, and is defined once the fuser reaches the node that makes the value.
class Group {
 public:
  using Term = size_t;

  /// `order` is its place among the tasks.
  Group(const Shape& shape, size_t order);

  size_t order() const { return order_; }
  const Shape& extents() const { return extents_; }
  /// Those that are, or may yet be, instructions.
  size_t term_count() const { return terms_.size() - aliases_ + extra_terms; }
  const Position& position(Term term) const { return terms_[term].position; }
  Affine zero() const { return {0, Shape(extents_.size(), 0)}; }

  /// Where the loops, counted in order, are in an array with as many elements as they have turns.
  std::optional<Position> cover(const Shape& shape);
  /// Whether the term is that position of its value.
  bool is_covered(Term term, const Shape& shape) const;
  /// Roughly at how many turns the term is an element of its value, rather than beyond a border.
  int64_t turns_within(Term term, const Shape& shape) const;
  /// The element of a view's operand that the term shows.
  std::optional<Position> through_view(Term term, const Operation& view, const Shape& operand, const Shape& result);

  Term ask(Position position);
  /// A term for which no one else will ask.
  Term add(Instruction instruction);
  void define(Term term, Instruction instruction) { terms_[term].instruction = std::move(instruction); }
  void define_as(Term term, Term same) {
    terms_[term].same_as = same;
    ++aliases_;
  }
  /// A load from a stored value of this type. `index`, if given, is a term below `index_limit` that counts in `scale`s.
  Instruction load(Var value, const Type& type, const Affine& address, std::optional<Term> index = {},
                   int64_t index_limit = 0, int64_t scale = 0) const;

  void store(Var value, Term term);
  Mask loops_moving(const Position& position, const Shape& axes) const;
  /// Reduces over the loops that move the given axes of the term. False if other loops are being reduced over.
  bool can_reduce(const Position& position, const Shape& axes) const;
  void store_reduced(Var value, Term term, const attr::Reduce& how);
  /// Stores the running total of the term over the loops that move an axis of it.
  void store_running(Var value, const Shape& shape, Term term, const attr::Cumulative& how);
  /// Combines the `update` into a copy of `initial`, at the `index` along one axis.
  void store_scattered(Var value, Var initial, const Shape& shape, Term update, Term index, const attr::Scatter& how);
  bool is_ordered() const { return ordered_.has_value(); }

  void note(const Node& node);

  /// For a matrix product, which uses each element of its factors many times and has no registers to spare.
  bool only_loads = false;
  bool is_scalar = false;  ///< It goes an element at a time, so long or hard work is better done apart.
  size_t extra_terms = 0;  ///< What its terms count for beyond their number, in the time that they take to compile.

  Task finish() const;

 private:
  struct Entry {
    Position position;
    Instruction instruction = {};  ///< A load's buffer is a `Var` until the group is finished.
    std::optional<Term> same_as = {};
  };
  struct Result {
    Var value;
    Term term;
    std::optional<Primitive> combiner;
  };

  /// How the only result is stored, if its loops run in order.
  struct Ordered {
    Store store;  ///< Its index is a term.
    Term place;   ///< Its position is that in the result.
    Shape shape;
    Var initial = kNoVar;
  };

  void finish_ordered(Task& task, Store& store, size_t index) const;
  template <class Attempt>
  std::optional<Position> splitting_as_needed(const Attempt& attempt);
  void split(LoopSplit how);

  Shape extents_;
  Mask reduced_;
  size_t order_;
  std::vector<Entry> terms_;
  size_t aliases_ = 0;
  std::vector<Result> results_;
  std::optional<Ordered> ordered_;
  std::vector<Primitive> ops_;
  const Node* main_node_ = nullptr;
};

}  // namespace ramie::detail
