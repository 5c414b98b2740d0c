#include "core/ir/type_rules.h"
#include "core/transforms/propagate.h"
#include "core/transforms/rules.h"

namespace ramie::detail {

Array batched_value(const Marked& operands, size_t i, int64_t size) {
  const Array& x = operands.values[i];
  return operands.marked[i] ? x : broadcast_to(x, with_inserted(x.shape(), 0, size));
}

Arrays batched_values(const Marked& operands, const Mask& wanted, int64_t size) {
  Arrays values = operands.values;
  for (size_t i = 0; i < values.size(); ++i) {
    if (wanted[i]) values[i] = batched_value(operands, i, size);
  }
  return values;
}

Marked evaluate_batched(const Program& program, const Marked& inputs, int64_t size) {
  return propagate(program, inputs, [&](const Operation& op, const Marked& operands) {
    return rules_for(op.primitive).batch(op, operands, size);
  });
}

Derived batch_program(const Program& program, const Mask& batched, int64_t size, const Mask& forced) {
  return program.derived(fmt::format("batch {} {} {}", to_string(batched), size, to_string(forced)), [&] {
    Types types = program.input_types();
    for (size_t i = 0; i < types.size(); ++i) {
      if (batched[i]) types[i] = stacked(types[i], size);
    }
    Derived derived;
    derived.program = trace_program(types, [&](const Arrays& inputs) {
      const Marked outputs = evaluate_batched(program, {inputs, batched}, size);
      derived.outputs = outputs.marked | forced;
      return batched_values(outputs, forced, size);
    });
    return derived;
  });
}

}  // namespace ramie::detail
