#pragma once

#include "core/tracing/trace.h"
#include "ramie/least_squares.h"

namespace ramie::detail {

/// A least-squares problem with its functions traced, and without the arrays that a transform may be tracing: the
/// `values` of the unknowns, and the `parameters` of the residuals. A step is one vector over all blocks in turn.
class BlockModel {
 public:
  using List = std::vector<Array>;

  struct Kind {
    int64_t count, width;
    int32_t first_block;
    Closure plus;  ///< With no program, it is a sum.
    Array moves;   ///< For each block, whether it is read and not fixed.
  };
  struct Term {
    std::string name;
    int64_t count;
    /// From what it captured, its blocks and its data, to the residual, its cost, and the root of the loss's slope.
    ProgramPtr program;
    size_t first_parameter, captured, data;
    std::vector<solvers::Read> reads;
    Shape starts;  ///< Of each block in its own step, and then that step's size.
  };
  /// For each residual of a term, with the loss's weight: [count, rows], [count, rows, its own step], and [count].
  struct Linearization {
    Array residuals, jacobians, costs;
    RAMIE_FIELDS(residuals, jacobians, costs);
  };

  /// It appends the parameters.
  BlockModel(const solvers::Problem& problem, List& parameters);

  std::vector<Kind> kinds;
  std::vector<Term> terms;

  int64_t step_size() const;
  /// `residual 7 of "edges" (on blocks 3 and 4)`.
  std::string describe(size_t term, int64_t residual) const;

  List moved(const List& values, const Array& step) const;
  /// `fixed`, with the blocks that move taken from `free`.
  List mixed(const List& free, const List& fixed) const;
  List costs(const List& values, const List& parameters) const;
  Array cost(const List& values, const List& parameters) const;
  std::vector<Linearization> linearize(const List& values, const List& parameters) const;
  /// Of each residual's cost by its own step.
  List hessians(const List& values, const List& parameters) const;

 private:
  /// The program's results for one residual, after its own step, if there is one.
  using Local = std::function<Arrays(const Array& step)>;

  void add_term(const solvers::Residuals& residuals, const solvers::Problem& problem, List& parameters);
  List for_each_residual(const Term& term, const List& values, const List& parameters,
                         FunctionRef<List(const Local&)> f) const;
};

}  // namespace ramie::detail
