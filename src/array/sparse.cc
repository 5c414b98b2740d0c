#include "array/sparse.h"

#include "array/dispatch.h"
#include "ir/type_rules.h"

namespace ramie::detail {

Array combine_gradients(const TablesData& tables, const Array& factor, const Arrays& gradients) {
  const attr::OnTables how{.tables = &tables, .factor_varies = !!type_of(factor).varying()};
  return bind_all({Primitive::table_combine, how}, concat(Arrays{convert(factor, {float32, false})}, gradients))[0];
}

Array on_gradients(const Operation& op, std::span<const Array> operands) {
  using enum Primitive;
  const Array& first = operands.front();
  const Array& last = operands.back();
  const TablesData* tables = type_of(is_handle(first) ? first : last).tables;
  if (op.primitive == reduce && op.as<attr::Reduce>().combiner == add && first.ndim() > 0 &&
      std::ssize(op.as<attr::Reduce>().axes) == first.ndim())
    return combine_gradients(*tables, 1, {first});
  if (!is_arithmetic(op.primitive) || first.ndim() > 0 || last.ndim() > 0) return {};
  const bool are_both = is_handle(first) && is_handle(last);
  if (op.primitive == negative) return combine_gradients(*tables, -1, {first});
  if (are_both && (op.primitive == add || op.primitive == subtract))
    return combine_gradients(*tables, 1, {first, op.primitive == add ? last : bind({negative}, {last})});
  if (!are_both && op.primitive == multiply)
    return is_handle(first) ? combine_gradients(*tables, last, {first}) : combine_gradients(*tables, first, {last});
  if (!is_handle(last) && op.primitive == divide)
    return combine_gradients(*tables, bind(op, {make_literal(Scalar::of(1), last.dtype(), false), last}), {first});
  // Python's sum starts from a plain 0.
  const auto is_zero = [](const Array& x) { return data_of(x).literal && data_of(x).literal->exact.as<double>() == 0; };
  return op.primitive != add ? Array() : is_zero(first) ? last : is_zero(last) ? first : Array();
}

Array gradient_norm(const Array& gradient) {
  if (gradient.ndim() > 0) fail_not_dense(type_of(gradient));
  return bind({Primitive::table_norm, attr::OnTables{type_of(gradient).tables}}, {gradient});
}

}  // namespace ramie::detail
