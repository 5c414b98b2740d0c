#include "ramie/detail/interop.h"

#include "core/ops/promotion.h"
#include "core/tracing/trace.h"

namespace ramie::detail {

bool is_traced(const Array& x) { return is_tracer(x); }
bool has_derivative(const Array& x) { return Trace::has_derivative(x); }

std::pair<DType, bool> result_type(const std::vector<Array>& arrays) {
  if (arrays.empty()) fail("a result type needs at least one array or dtype");
  const WeakDType common = common_dtype(arrays);
  return {common.dtype, common.weak};
}

Array with_dtype(const Operand& x, DType dtype, bool weak) {
  const Scope scope("astype", x.where);
  return convert(promote_to(x, {dtype, weak}), {dtype, weak});
}

Array threefry(const Operand& key, const Operand& counter) {
  const Scope scope("threefry", key.where);
  return arithmetic(Primitive::threefry, key, counter);
}

std::vector<Array> behind_barrier(const std::vector<Array>& values) {
  const Arrays results = bind_all(barrier_for(types_of(values)), values);
  return {results.begin(), results.end()};
}

void print_with(std::function<void(const std::vector<HostView>&)> printer, const std::vector<Array>& values,
                SourceLocation where) {
  const Scope scope("debug::print", where);
  bind_all({Primitive::print, attr::Message{.printer = std::make_shared<attr::Message::Printer>(std::move(printer))}},
           values);
}

}  // namespace ramie::detail
