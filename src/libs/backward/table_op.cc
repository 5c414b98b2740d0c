#include "libs/backward/table_op.h"

#include <cmath>

#include "core/ops/promotion.h"
#include "core/tracing/buffers.h"

namespace ramie::detail {

std::vector<const TableOp*> backward_table() {
  std::vector<const TableOp*> all;
  for (const TableOp& op : table()) all.push_back(&op);
  return all;
}

const TableOp& backward_op(std::string_view name) {
  const auto found = std::ranges::find(table(), name, &TableOp::name);
  ensure(found != table().end(), "a backward op is not in the table");
  return *found;
}

const char* name_of(const TableOp& op) { return op.name; }
std::span<const OpSlot> slots_of(const TableOp& op) { return op.slots; }

backward::Gradients call_backward(const TableOp& op, const ArrayOrBuffer& grad, BackwardArguments& arguments,
                                  const backward::Options& options, SourceLocation where) {
  SmallVector<bool, 4> constant;
  for (const OpSlot& slot : op.slots) {
    const double fallback = slot.fallback.value_or(NAN);
    if (slot.kind == OpSlot::fixed) {
      if (!arguments.fixed.list && !std::isnan(fallback)) arguments.fixed = static_cast<int64_t>(fallback);
      continue;
    }
    if (arguments.values.size() == constant.size()) arguments.values.emplace_back(fallback);
    // 2 and 2.5 are values of one parameter, and share its program.
    ArrayOrBuffer& value = arguments.values[constant.size()];
    if (BufferAccess::is_number(value) && !is_inexact(value.dtype())) value = BufferAccess::held(value).item<double>();
    constant.push_back(slot.kind == OpSlot::constant);
  }
  // Half types compute in float32, and are rounded once.
  const auto forward = [&](const Arrays& values, const Axes& fixed) {
    const Scope scope(op.name, where);
    Arrays wide;
    for (const Array& value : values) wide.push_back(is_floating(value.dtype()) ? widened(value) : value);
    return op.forward(wide, fixed);
  };
  return op.cache->call(op.name, forward, grad, arguments, constant, options, where);
}

}  // namespace ramie::detail
