#include "core/tracing/places.h"
#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

Array move_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  return bind_all(op, operands.values)[0];
}

Arrays moved_back(const Operation& /*op*/, const Arrays& x, const Arrays& cotangents) {
  return {moved(cotangents[0], type_of(x[0]).placement.memory)};
}

}  // namespace

Rules move_rules() { return {jvp_from<linear_tangent>, batch_from<move_batched>, moved_back}; }

}  // namespace ramie::detail
