#include "core/transforms/residuals.h"

#include "runtime/memory_report.h"

namespace ramie::detail {
namespace {

/// Follows a value back through names, moves and calls. Returns the input that it is, or else fills in its source.
int64_t find_source(const Program& program, Var var, StoredValue& value) {
  for (size_t i = program.nodes().size(); i-- > 0;) {
    const Node& node = program.nodes()[i];
    const Var* result = std::ranges::find(node.outputs, var);
    if (result == node.outputs.end()) continue;
    const Primitive primitive = node.op.primitive;
    if (primitive == Primitive::tag && value.name.empty()) value.name = node.op.as<attr::Tag>().name;
    int64_t operand = primitive == Primitive::tag || primitive == Primitive::move ? 0 : -1;
    if (is_call(primitive) || primitive == Primitive::scan)
      operand = find_source(node.op.program(), node.op.program().outputs()[result - node.outputs.begin()], value);
    if (operand < 0 || primitive == Primitive::scan) {
      if (value.source.empty()) value.source = describe_value(program.type(var), &node).source;
      return -1;
    }
    var = node.inputs[operand];
  }
  return input_position(program, var);
}

}  // namespace

std::vector<StoredValue> describe_residuals(const Split& halves, const std::vector<std::string>& inputs) {
  std::vector<StoredValue> values;
  for (const Var residual : tail(halves.known->outputs(), halves.known_outputs())) {
    StoredValue& value = values.emplace_back(describe_value(halves.known->type(residual), nullptr));
    if (const int64_t input = find_source(*halves.known, residual, value); input >= 0) value.source = inputs[input];
  }
  return values;
}

}  // namespace ramie::detail
