#pragma once

#include "compiler/fusion/task.h"
#include "compiler/memory/arena.h"

namespace ramie::detail {

/// How a plan's outputs relate to its caller's memory.
struct Interface {
  /// At the top, an output that is an input or another output needs no memory of its own.
  bool shares_results = false;
  /// In a loop's body, the first outputs are written over these inputs.
  size_t first_carry = 0;
  size_t carries = 0;
  /// The inputs from here on, a scan's slices or a region's operands, may be overwritten if the caller chooses.
  std::optional<size_t> first_slice = {};
};

/// Gives every stored value a buffer. `sizes` has one for each value; the planner adds values and copies where it must.
class MemoryPlanner {
 public:
  MemoryPlanner(const Vars& inputs, Schedule& schedule, std::vector<Footprint> sizes, const Interface& interface);

  /// All but the steps and the cost.
  Plan plan;
  /// The argument that holds each of the schedule's outputs.
  std::vector<size_t> results;
  /// Pairs of such an input and an output that may be written over it.
  std::vector<std::pair<size_t, size_t>> slices_in_place;

  size_t buffer_of(Var value) const { return buffers_[leader(value)]; }
  Footprint size_of(Var value) const { return sizes_[value]; }
  /// The values in one arena when it is fullest.
  Vars live_at_peak(MemoryKind memory) const;

 private:
  Var leader(Var value) const { return leaders_[value]; }
  Var add_copy(Var source, bool at_start);
  void choose_outputs();
  void measure_lifetimes();
  void share_in_place();
  bool can_take_over(Var output, Var input) const;
  void place_arguments();
  void list_donors();
  void list_slices_in_place();
  void place_temporaries();

  const Vars& inputs_;
  std::vector<Task>& tasks_;
  Vars requested_;
  Interface interface_;
  std::vector<Footprint> sizes_;
  Vars outputs_;
  std::vector<Lifetime> lifetimes_;
  std::vector<Var> leaders_;        ///< The first of the values that share a buffer.
  std::vector<Vars> overwritable_;  ///< For each value, those that its task may write it over.
  std::vector<size_t> buffers_;
};

}  // namespace ramie::detail
