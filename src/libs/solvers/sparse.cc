#include "ramie/sparse.h"

#include "core/ir/prune.h"
#include "core/ops/promotion.h"
#include "core/tracing/dispatch.h"
#include "libs/solvers/pattern.h"
#include "ramie/autodiff.h"
#include "ramie/ravel.h"
#include "ramie/vmap.h"

// Columns that share no row are found by one jvp, and rows that share no column by one vjp.

namespace ramie {
namespace detail {
namespace {

/// Rows longer than this are left to reverse mode. That takes a pass for each at worst, and the others as many as the
/// longest has entries at best.
size_t longest_forward_row(const Pattern& rows, size_t columns) {
  std::vector<size_t> lengths = {0}, heights(columns + 1);
  for (size_t row = 0; row < rows.size(); ++row) lengths.push_back(rows[row].size());
  for (const int32_t column : rows.items) ++heights[column];
  std::ranges::sort(lengths, std::greater());
  const size_t tallest = std::ranges::max(heights);
  const auto passes = [&](size_t reversed) {
    return 2 * (reversed == rows.size() ? tallest : reversed) + lengths[reversed];
  };
  size_t best = 0;
  for (size_t reversed = 1; reversed <= rows.size(); ++reversed)
    best = passes(reversed) < passes(best) ? reversed : best;
  return lengths[best];
}

/// `linear` of the sum of the unit vectors of each colour, one after another. The colour -1 is left out.
Array compressed(const auto& linear, const std::vector<int32_t>& colours, DType dtype) {
  const Array seeds = array(colours) == iota(int32, std::ranges::max(colours) + 1, 1);
  return ravel(ramie::vmap(linear)(astype(seeds, dtype)));
}

/// `f` takes the other arguments' floats, and then a vector.
CompressedRows jacobian_of(FunctionRef<Array(const Arrays&, const Array&)> f, const Arrays& others, const Array& x) {
  const auto at = [&](const Arrays& given) { return [&f, given](const Array& v) { return f(given, v); }; };
  const auto push = [&](const Arrays& in) {
    return Arrays{ramie::jvp(at(head(in, others.size())), in[others.size()], in.back()).second};
  };
  const Closure tangent = close_over(push, types_of(concat(others, Arrays{x, x})));
  const ProgramPtr program = prune(*tangent.program, Effects::drop);
  const Type& result = program->type(program->outputs()[0]);
  if (!is_floating(result.dtype)) fail("the result must be real, not {}", to_string(result));
  if (std::max(x.size(), result.size()) >= INT32_MAX) fail("the matrix has too many rows or columns for int32");

  Arrays known = tangent.captured;
  for (Array& value : known) value = is_tracer(value) ? Array() : value;
  const Pattern rows = find_pattern(*program, concat(known, Arrays(others.size() + 1)));
  const size_t columns = x.size();
  const size_t longest = program->uses(Primitive::while_loop) ? columns : longest_forward_row(rows, columns);
  Pattern forward, reverse;
  for (size_t row = 0; row < rows.size(); ++row) {
    const bool is_long = rows[row].size() > longest;
    (is_long ? reverse : forward).add(rows[row]);
    (is_long ? forward : reverse).add({});
  }
  const std::vector<int32_t> column_colours = colour_columns(forward, columns);
  std::vector<int32_t> row_colours = colour_columns(reverse.transposed(columns), rows.size());
  for (size_t row = 0; row < rows.size(); ++row) row_colours[row] = reverse[row].empty() ? -1 : row_colours[row];

  Array entries = zeros({0}, result.dtype);
  if (!forward.items.empty()) {
    const auto along = [&](const Array& dx) {
      return evaluate(*tangent.program, concat(tangent.captured, others, Arrays{x, dx}))[0];
    };
    entries = compressed(along, column_colours, x.dtype());
  }
  const auto pushed = static_cast<size_t>(entries.size());
  if (!reverse.items.empty()) {
    const auto pull = ramie::vjp(at(others), x).second;
    entries = concatenate({entries, compressed([&](const Array& dy) { return pull(dy); }, row_colours, result.dtype)});
  }

  std::vector<int64_t> places;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const int32_t column : forward[row]) places.push_back(column_colours[column] * rows.size() + row);
    for (const int32_t column : reverse[row]) places.push_back(pushed + row_colours[row] * columns + column);
  }
  return {take(entries, array(std::move(places))),
          array(rows.items),
          array(std::vector<int32_t>(rows.starts.begin(), rows.starts.end())),
          {result.size(), x.size()}};
}

}  // namespace

CompressedRows sparse_derivative(Function f, const Tree& arguments, int order, SourceLocation where) {
  const Scope scope(order == 1 ? "sparse_jacobian" : "sparse_hessian", where);
  const std::vector<Tree> parts = arguments.children();
  if (parts.empty() || parts[0].leaves.empty()) fail("the first argument has no arrays to differentiate by");
  for (const Array& leaf : parts[0].leaves) {
    if (!is_floating(leaf.dtype())) fail("can only differentiate by floats, not by {}", type_name(leaf));
  }
  Arrays leaves = arguments.leaves;
  widen_numbers(leaves);
  const auto point = ravel_leaves(concat(std::vector<Array>(), head(leaves, parts[0].leaves.size())), where);
  const Arrays rest = tail(leaves, parts[0].leaves.size());
  const Mask varies = mask_of(rest, [](const Array& x) { return is_inexact(x.dtype()); });

  const auto flat = [&](const Arrays& others, const Array& x) {
    const Arrays all = concat(Arrays(), unravel_leaves(x, point.second), spread(others, varies, filter(rest, ~varies)));
    const Tree result = call_user(f, {arguments.structure, all});
    if (order == 2 && result.structure != Structure::leaf())
      fail("the function must return one scalar, not {}", result.structure.to_string());
    return order == 2 ? result.leaves[0] : ravel_leaves(concat(std::vector<Array>(), result.leaves), where).first;
  };
  const auto differentiated = [&](const Arrays& others, const Array& x) {
    return order == 1 ? flat(others, x) : grad([&](const Array& v) { return flat(others, v); }, where)(x);
  };
  return jacobian_of(differentiated, filter(rest, varies), point.first);
}

}  // namespace detail

Array to_dense(const CompressedRows& matrix, SourceLocation where) {
  const detail::Scope scope("to_dense", where);
  const Array ends = zeros({matrix.data.size()}, int32).at(matrix.indptr[Slice{1}]).add(1);
  return zeros(matrix.shape, matrix.data.dtype()).at({cumsum(ends), matrix.indices}).add(matrix.data);
}

}  // namespace ramie
