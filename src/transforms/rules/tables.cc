#include "transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// A lookup is linear in the tables, and in the weights.
Array table_tangent(const Operation& op, const Arrays& x, const Array& /*y*/, const Arrays& dx) {
  if (op.primitive != P::table_lookup)
    fail("of the operations on embedding tables only a lookup has a derivative, and only a first");
  const Array by_tables = dx[0].defined() ? bind(op, {dx[0], x[1], x[2], x[3]}) : Array();
  return add_tangents(by_tables, dx[3].defined() ? bind(op, {x[0], x[1], x[2], dx[3]}) : Array());
}

Arrays table_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  if (op.primitive != P::table_lookup || is_linear(x[0]) == is_linear(x[3])) fail_not_linear();
  if (is_linear(x[0])) return {bind({P::table_gradient, op.attributes}, {cotangents[0], x[1], x[2], x[3]}), {}, {}, {}};
  return {{}, {}, {}, bind({P::table_dots, op.attributes}, {x[0], x[1], x[2], 1.0f, cotangents[0]})};
}

}  // namespace

Rules table_rules() { return {jvp_from<table_tangent>, batch_by_loop, table_transposed}; }

}  // namespace ramie::detail
