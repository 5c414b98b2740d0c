#include "compiler/passes/loop_matrices.h"

namespace ramie::detail::looped {
namespace {

using P = Primitive;

/// With rows of whole vectors. A stack of many has its vectors across the matrices.
Stack with_whole_rows(const Stack& a) {
  constexpr int64_t kLanes = 16;
  const int64_t rest = a.columns() % kLanes;
  return a.count() > 1 || a.columns() == 1 || rest == 0 ? a : a.widened(kLanes - rest);
}

}  // namespace

Stacks iterate(const Stacks& constants, const Stacks& carries, int64_t steps, bool reverse,
               FunctionRef<Stacks(const Stacks&, const Step&)> body) {
  Rewriter& r = carries[0].rewriter();
  Vars operands;
  Types types;
  for (const Stack& each : concat(constants, carries)) {
    operands.push_back(each.var());
    types.push_back(r.type(each.var()));
  }
  operands.push_back(r.emit({P::iota, attr::Iota{int32, steps}}, {}));
  types.push_back({int32});
  const ProgramPtr step = r.subprogram(types, [&](Rewriter& inner, const Vars& inputs) {
    Stacks given;
    for (const Var input : head(inputs, inputs.size() - 1)) given.emplace_back(inner, input);
    Vars next;
    for (const Stack& each : body(given, {inputs.back(), given[0].number(inputs.back())})) next.push_back(each.var());
    return next;
  });
  Stacks results;
  for (Var each : r.keep({P::scan, attr::Scan{constants.size(), carries.size(), steps, reverse}, {step}}, operands)) {
    if (results.size() >= carries.size()) {
      const Shape shape = r.type(each).shape;
      const int64_t rank = std::ssize(shape) - 1;
      each = r.reshape(each, with_entry(part(shape, 0, rank), rank - 1, shape.back()));
      each = r.transpose(each, with_inserted(range(1, rank), rank - 2, 0));
    }
    results.emplace_back(r, each);
  }
  return results;
}

Stack substituted(const Stack& triangle, const Stack& b, const attr::Triangular& how) {
  const auto step = [&](const Stacks& given, const Step& k) -> Stacks {
    const Stack column = given[0].row_at(k.index), row = given[1].row_at(k.index);
    const Stack solved = how.unit_diagonal ? row : row / column.column_at(k.index);
    return {given[1] - column.transposed() * solved, solved};
  };
  const Stack columns = how.transposed ? triangle : triangle.transposed();
  return iterate({columns}, {with_whole_rows(b)}, b.rows(), how.lower == how.transposed, step)[1].column(0,
                                                                                                         b.columns());
}

Stack upper_cholesky(const Stack& a) {
  const auto step = [&](const Stacks& given, const Step& k) -> Stacks {
    const Stack row = given[0].row_at(k.index), scaled = row / row.column_at(k.index).with(P::sqrt);
    return {given[0] - scaled.column(0, a.rows()).transposed() * scaled, scaled};
  };
  return iterate({}, {with_whole_rows(a.transposed())}, a.rows(), false, step)[1].column(0, a.columns());
}

Stacks lu(const Stack& a) {
  const auto step = [](const Stacks& given, const Step& k) -> Stacks {
    const Stack &m = given[0], &order = given[1];
    const Stack i = order.positions(), j = m.positions();
    const Stack column = m.column_at(k.index).transposed(), size = column.with(P::abs);
    const Stack merit = select(i < k.number, m.like(-2), select(size.equals(size), size, m.like(-1)));
    const Stack chosen = select(merit.equals(merit.reduced(P::maximum)), i, m.like(HUGE_VAL)).reduced(P::minimum);
    const Stack top = m.row_at(chosen), pivot = column.column_at(chosen), is_chosen = i.equals(chosen);
    const Stack below = select(is_chosen, column.column_at(k.index), column);
    const Stack factors = (below / select(pivot.equals(0), m.like(1), pivot)).transposed();
    // The product is rounded before it is taken away, so that equal rows leave a pivot of exactly zero.
    const Stack reduced = m.with_row(chosen, m.row_at(k.index)) - select(j < k.number, m.like(0), factors * top);
    return {select(j.equals(k.number), factors, reduced),
            select(i.equals(k.number), order.column_at(chosen), select(is_chosen, order.column_at(k.index), order)),
            top, chosen};
  };
  const int64_t count = std::min(a.rows(), a.columns());
  const Stacks done = iterate({}, {with_whole_rows(a), a.transposed().positions()}, count, false, step);
  const Stack rows =
      count == a.rows() ? done[2] : Stack::above_each_other({done[2], done[0].row(count, a.rows() - count)});
  return {rows.column(0, a.columns()), done[3], done[1]};
}

}  // namespace ramie::detail::looped
