#include "libs/solvers/block_model.h"

#include <fmt/ranges.h>

#include "core/ops/promotion.h"
#include "core/tracing/dispatch.h"
#include "ramie/autodiff.h"
#include "ramie/vmap.h"

namespace ramie::detail {
namespace {

Type slice_type(const Array& x, DType dtype) { return {dtype, part(x.shape(), 1)}; }

/// As `close_over`, for a function that will be differentiated once more than what is now traced.
Closure close_for_jacobians(FunctionRef<Arrays(const Arrays&)> f, const Types& types) {
  const Trace derivative(Trace::Purpose::derivative);
  return close_over(f, types);
}

Closure close_plus(const solvers::Manifold& manifold, const Type& block) {
  if (manifold.tangent_size < 1 || !manifold.plus) fail("a manifold needs a positive tangent size, and plus");
  const auto plus = [&](const Arrays& x) {
    const Array moved = manifold.plus(x[0], x[1]);
    if (moved.shape() != block.shape)
      fail("a manifold's plus must give {}, not {}", to_string(block), type_name(moved));
    return Arrays{astype(moved, float64)};
  };
  Closure closure = close_for_jacobians(plus, {block, {float64, {manifold.tangent_size}}});
  if (std::ranges::any_of(closure.captured, is_tracer)) fail("a manifold's plus cannot capture a traced array");
  return closure;
}

Array stepped(const BlockModel::Kind& kind, const Array& block, const Array& step) {
  if (!kind.plus.program) return block + reshape(step, block.shape());
  return evaluate(*kind.plus.program, concat(kind.plus.captured, Arrays{block, step}))[0];
}

Array where_moving(const BlockModel::Kind& kind, const Array& a, const Array& b) {
  return where(reshape(kind.moves, with_entry(Shape(a.ndim(), 1), 0, kind.count)), a, b);
}

}  // namespace

BlockModel::BlockModel(const solvers::Problem& problem, List& parameters) {
  int64_t blocks = 0;
  for (const auto& [values, manifold, fixed] : problem.unknowns) {
    if (values.ndim() == 0 || is_complex(values.dtype()) || product(part(values.shape(), 1)) == 0)
      fail("unknowns {} must be real blocks along a first axis, not {}", kinds.size(), type_name(values));
    const Type block = slice_type(values, float64);
    kinds.push_back({values.shape(0), manifold ? manifold->tangent_size : block.size(), static_cast<int32_t>(blocks),
                     manifold ? close_plus(*manifold, block) : Closure()});
    blocks += values.shape(0);
  }
  if (step_size() > INT32_MAX) fail("{} unknowns are more than int32 can count", step_size());
  for (const solvers::Residuals& residuals : problem.residuals) add_term(residuals, problem, parameters);

  for (size_t k = 0; k < kinds.size(); ++k) {
    std::vector<bool> moves(kinds[k].count);
    for (const Term& term : terms) {
      for (const auto& [unknowns, read] : term.reads) {
        for (const int32_t block : read.span<int32_t>().first(unknowns == k ? term.count : 0)) moves[block] = true;
      }
    }
    for (const int64_t block : problem.unknowns[k].fixed) {
      if (block < 0 || block >= kinds[k].count)
        fail<IndexError>("block {} is fixed, but unknowns {} have {}", block, k, kinds[k].count);
      moves[block] = false;
    }
    kinds[k].moves = array(std::move(moves));
  }
}

void BlockModel::add_term(const solvers::Residuals& residuals, const solvers::Problem& problem, List& parameters) {
  Term term{residuals.name.empty() ? fmt::format("residuals {}", &residuals - problem.residuals.data())
                                   : fmt::format("{:?}", residuals.name)};
  if (residuals.reads.empty()) fail("{} must read a block", term.name);
  std::optional<int64_t> count;
  const auto count_with = [&](const Array& x) {
    if (x.ndim() == 0)
      fail("the data of {} need a first axis, unlike {}; capture what all share", term.name, type_name(x));
    if (count.value_or(x.shape(0)) != x.shape(0))
      fail("{} has {} residuals, and also {}", term.name, *count, type_name(x));
    count = x.shape(0);
  };
  std::ranges::for_each(residuals.data, count_with);
  for (const auto& [unknowns, blocks] : residuals.reads) {
    if (unknowns >= kinds.size()) fail<IndexError>("{} reads unknowns {}, of {}", term.name, unknowns, kinds.size());
    if (!is_integer(blocks.dtype()) || blocks.ndim() > 1)
      fail("{} must read a vector of integers, not {}", term.name, type_name(blocks));
    if (blocks.ndim() == 1) count_with(blocks);
  }
  term.count = count.value_or(1);
  if (term.count == 0) return;

  Types types;
  term.starts = {0};
  for (const auto& [unknowns, blocks] : residuals.reads) {
    if (!Trace::has_value(blocks))
      fail<TracerError>("the blocks that {} reads decide the matrix's layout; make them outside jit", term.name);
    const std::vector<int64_t> given = blocks.to_vector<int64_t>();
    std::vector<int32_t> own(term.count);
    for (int64_t i = 0; i < term.count; ++i) {
      const int64_t block = given[blocks.ndim() == 0 ? 0 : i];
      if (block < 0 || block >= kinds[unknowns].count) {
        fail<IndexError>("residual {} of {} reads block {}, but unknowns {} have {}", i, term.name, block, unknowns,
                         kinds[unknowns].count);
      }
      own[i] = static_cast<int32_t>(block);
    }
    term.reads.push_back({unknowns, array(std::move(own))});
    term.starts.push_back(term.starts.back() + kinds[unknowns].width);
    types.push_back(slice_type(problem.unknowns[unknowns].blocks, float64));
  }
  for (const Array& x : residuals.data) types.push_back(slice_type(x, x.dtype()));

  const auto one = [&](const Arrays& x) {
    const auto call = [&](const Tree& given) { return Tree::leaf(residuals.function(concat(List(), given.leaves))); };
    const Array given = trace_branches(call, flatten(concat(List(), x))).leaves[0];
    if (is_complex(given.dtype())) fail("{} must be real, not {}", term.name, type_name(given));
    const Array residual = ravel(astype(given, float64)), squared = sum(square(residual));
    if (!residuals.loss) return Arrays{residual, squared / 2, astype(1, float64)};
    const auto [loss, slope] = ramie::value_and_grad(residuals.loss)(squared);
    return Arrays{residual, loss / 2, sqrt(slope)};
  };
  const Closure closure = close_for_jacobians(one, types);
  term.program = closure.program;
  term.first_parameter = parameters.size(), term.captured = closure.captured.size(), term.data = residuals.data.size();
  parameters = concat(parameters, closure.captured, residuals.data);
  terms.push_back(std::move(term));
}

int64_t BlockModel::step_size() const {
  int64_t size = 0;
  for (const Kind& kind : kinds) size += kind.count * kind.width;
  return size;
}

std::string BlockModel::describe(size_t term, int64_t residual) const {
  std::vector<std::string> blocks;
  for (const auto& [unknowns, read] : terms[term].reads)
    blocks.push_back(fmt::format("block {} of unknowns {}", read.span<int32_t>()[residual], unknowns));
  return fmt::format("residual {} of {} (on {})", residual, terms[term].name, fmt::join(blocks, " and "));
}

BlockModel::List BlockModel::moved(const List& values, const Array& step) const {
  List all;
  for (int64_t start = 0; const Kind& kind : kinds) {
    const int64_t first = std::exchange(start, start + kind.count * kind.width);
    const auto plus = [&](const Array& block, const Array& own) { return stepped(kind, block, own); };
    all.push_back(ramie::vmap(plus)(values[all.size()], reshape(step[Slice{first, start}], {kind.count, kind.width})));
  }
  return mixed(all, values);
}

BlockModel::List BlockModel::mixed(const List& free, const List& fixed) const {
  List all;
  for (size_t k = 0; k < kinds.size(); ++k) all.push_back(where_moving(kinds[k], free[k], fixed[k]));
  return all;
}

BlockModel::List BlockModel::for_each_residual(const Term& term, const List& values, const List& parameters,
                                               FunctionRef<List(const Local&)> f) const {
  const List own = tail(parameters, term.first_parameter);
  List rows;
  for (const auto& [unknowns, blocks] : term.reads) rows.push_back(values[unknowns][blocks]);
  const auto one = [&](const List& row) {
    return f([&](const Array& step) {
      List at = row;
      for (size_t i = 0; step.defined() && i < term.reads.size(); ++i)
        at[i] = stepped(kinds[term.reads[i].unknowns], row[i], step[Slice{term.starts[i], term.starts[i + 1]}]);
      return evaluate(*term.program, concat(Arrays(), head(own, term.captured), at));
    });
  };
  return ramie::vmap(one)(concat(rows, head(tail(own, term.captured), term.data)));
}

BlockModel::List BlockModel::costs(const List& values, const List& parameters) const {
  List all;
  for (const Term& term : terms)
    all.push_back(for_each_residual(term, values, parameters, [](const Local& at) { return List{at({})[1]}; })[0]);
  return all;
}

Array BlockModel::cost(const List& values, const List& parameters) const {
  Array total = astype(0, float64);
  for (const Array& each : costs(values, parameters)) total += sum(each);
  return total;
}

std::vector<BlockModel::Linearization> BlockModel::linearize(const List& values, const List& parameters) const {
  std::vector<Linearization> all;
  for (const Term& term : terms) {
    const bool is_wide = term.program->type(term.program->outputs()[0]).size() < term.starts.back();
    const bool reverses = term.program->uses(Primitive::while_loop) ? false : is_wide;
    const List parts = for_each_residual(term, values, parameters, [&](const Local& at) {
      const Array origin = zeros({term.starts.back()}, float64);
      const auto residual = [&](const Array& step) { return at(step)[0]; };
      const Arrays here = at(origin);
      return List{here[2] * here[0], here[2] * (reverses ? jacrev(residual)(origin) : jacfwd(residual)(origin)),
                  here[1]};
    });
    all.push_back({parts[0], parts[1], parts[2]});
  }
  return all;
}

BlockModel::List BlockModel::hessians(const List& values, const List& parameters) const {
  List all;
  for (const Term& term : terms) {
    all.push_back(for_each_residual(term, values, parameters, [&](const Local& at) {
      return List{hessian([&](const Array& step) { return at(step)[1]; })(zeros({term.starts.back()}, float64))};
    })[0]);
  }
  return all;
}

}  // namespace ramie::detail
