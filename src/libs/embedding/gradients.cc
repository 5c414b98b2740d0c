#include "core/tracing/dispatch.h"
#include "libs/embedding/tables/operation.h"

// The arithmetic of the tables' sparse gradients.

namespace ramie::detail {
namespace {

/// `factor` times the sum of the gradients, of which there may be none, or stacks.
Array combined(const TablesData& tables, const Array& factor, const Arrays& gradients) {
  const OnTables how{.tables = &tables, .factor_varies = !!type_of(factor).varying()};
  return bind_all(how.as(OnTables::combine), concat(Arrays{convert(factor, {float32, false})}, gradients))[0];
}

}  // namespace

Array TablesData::zero() const { return combined(*this, 1, {}); }

Array TablesData::apply(const Operation& op, std::span<const Array> operands) const {
  using enum Primitive;
  const Array& first = operands.front();
  const Array& last = operands.back();
  if (op.primitive == reduce && op.as<attr::Reduce>().combiner == add && first.ndim() > 0 &&
      std::ssize(op.as<attr::Reduce>().axes) == first.ndim())
    return combined(*this, 1, {first});
  if (!is_arithmetic(op.primitive) || first.ndim() > 0 || last.ndim() > 0) return {};
  const bool are_both = is_handle(first) && is_handle(last);
  if (op.primitive == negative) return combined(*this, -1, {first});
  if (are_both && (op.primitive == add || op.primitive == subtract))
    return combined(*this, 1, {first, op.primitive == add ? last : bind({negative}, {last})});
  if (!are_both && op.primitive == multiply)
    return is_handle(first) ? combined(*this, last, {first}) : combined(*this, first, {last});
  if (!is_handle(last) && op.primitive == divide)
    return combined(*this, bind(op, {make_literal(Scalar::of(1), last.dtype(), false), last}), {first});
  // Python's sum starts from a plain 0.
  const auto is_zero = [](const Array& x) { return data_of(x).literal && data_of(x).literal->exact.as<double>() == 0; };
  return op.primitive != add ? Array() : is_zero(first) ? last : is_zero(last) ? first : Array();
}

Array TablesData::norm(const Array& cotangent) const {
  if (cotangent.ndim() > 0) fail_not_array(type_of(cotangent));
  return bind(OnTables{this}.as(OnTables::norm), {cotangent});
}

Operation TablesData::reduction_over_devices(const Operation& all_reduce) const {
  const auto& how = all_reduce.as<attr::Collective>();
  if (how.combiner != Primitive::add && how.combiner != Primitive::select) fail_not_array(handle());
  OnTables sum{this};
  for (int64_t device = 0; device < devices(); ++device)
    sum.summed.append(head(how.peers.of(device), how.combiner == Primitive::select ? 1 : how.peers.size()));
  return sum.as(OnTables::sum);
}

}  // namespace ramie::detail
