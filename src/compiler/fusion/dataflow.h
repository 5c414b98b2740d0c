#pragma once

#include "compiler/loops/affine.h"
#include "ramie/detail/function_ref.h"

namespace ramie::detail {

/// Whether a node's result can be computed an element at a time, inside another's loops.
bool is_fusible(const Node& node);

/// The first and the count of the operands that a scatter or a loop copies into its first results, and then updates.
std::pair<size_t, size_t> carried_operands(const Node& node);

/// The elements of one value that another shows: the one at an index is at `offset + dot(index, strides)`.
struct StridedView {
  Var source;
  int64_t offset;
  Shape strides;
};

/// What the fuser needs to know of the values before the one that it is deciding on.
class Dataflow {
 public:
  explicit Dataflow(const Program& program);

  const Program& program() const { return program_; }
  const Node* producer(Var var) const { return producers_[var]; }
  size_t use_count(Var var) const { return use_counts_[var]; }

  /// Whether computing the value again costs no more than reading it back would.
  bool is_cheap(Var var) const { return recipes_[var].is_cheap; }

  /// The elements of stored values that using all of this one reads.
  int64_t elements_read(Var var) const {
    return is_cheap(var) ? recipes_[var].elements_read : program_.type(var).size();
  }

  /// The value with the very same bytes, before any reshapes.
  Var unreshaped(Var var) const;

  /// What is added up to give `sum`, looking through the additions that nothing else uses.
  Vars terms_of(Var sum) const;

  /// `var` as a view of the earliest value for which the strides are acceptable. Its own always are.
  StridedView view_of(Var var, FunctionRef<bool(const Shape& strides)> acceptable) const;

 private:
  /// What it takes to compute a value from stored ones.
  struct Recipe {
    int64_t operations = 0;
    int64_t elements_read = 0;
    bool is_cheap = false;
  };
  Recipe recipe_for(const Node& node) const;

  const Program& program_;
  std::vector<const Node*> producers_;
  std::vector<size_t> use_counts_;
  std::vector<Recipe> recipes_;
};

/// Whether a reduction is a product of matrices, rather than with a vector, and large enough to go in register tiles.
bool is_tiled_product(const Dataflow& flow, const Node& reduction);

}  // namespace ramie::detail
