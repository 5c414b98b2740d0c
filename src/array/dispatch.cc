#include "array/dispatch.h"

#include "array/devices.h"
#include "array/eager_control_flow.h"
#include "array/trace.h"
#include "ir/type_rules.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

/// Whether the result has the very bytes of the operand.
bool keeps_bytes(Primitive primitive, const Type& operand, const Type& result) {
  return primitive == Primitive::reshape || primitive == Primitive::stop_gradient || primitive == Primitive::bitcast ||
         (primitive == Primitive::convert && operand.dtype == result.dtype);
}

void run_kernel(const Operation& op, Backend& backend, Tensors tensors, void* const* data, int queue_id) {
  for (Tensor& tensor : tensors) tensor.data = *data++;
  launch({&op.primitive, 1}, queue_id, [&] { backend.run(op, tensors); });
}

Tensors describe(const auto& types) {
  Tensors tensors;
  for (const Type* type : types) tensors.push_back({nullptr, type});
  return tensors;
}

Arrays run_first_order(const Operation& op, std::span<const Array> operands) {
  OperandTypes types;
  for (const Array& operand : operands) types.push_back(&type_of(operand));
  Types results = infer_types(op, types);
  if (op.primitive == Primitive::constant) {
    return {make_literal(op.as<attr::Constant>().value, results[0].dtype, results[0].weak)};
  }

  const Site site(operands);
  SmallVector<StoragePtr, 4> storages;
  for (const Array& operand : operands) storages.push_back(site.fetch(operand));
  if (operands.size() == 1 && !results.empty() && keeps_bytes(op.primitive, *types[0], results[0])) {
    storages[0]->memory();  // Throws if it was donated.
    return {make_stored(std::move(results[0]), std::move(storages[0]))};
  }
  for (const Type& result : results) {
    types.push_back(&result);
    storages.push_back(site.allocate(result.bytes()));
  }

  Job job{
      .inputs = operands.size(), .cost = estimate_cost(op, describe(types)), .has_effects = is_effect(op.primitive)};
  for (const StoragePtr& storage : storages) job.storages.push_back(storage.get());
  Backend& backend = site.device->backend();
  Queue& queue = site.device->queue();
  if (job.runs_at_once(queue)) {
    run_kernel(op, backend, describe(types), job.pointers().data(), queue.id());
  } else {
    std::vector<Type> owned;
    for (const Type* type : types) owned.push_back(*type);
    job.enqueue(queue, [op, &backend, owned](void* const* data, int queue_id) {
      OperandTypes held;
      for (const Type& type : owned) held.push_back(&type);
      run_kernel(op, backend, describe(held), data, queue_id);
    });
  }
  Arrays arrays;
  for (Type& result : results) arrays.push_back(make_stored(std::move(result), std::move(storages.back())));
  return arrays;
}

}  // namespace

Arrays bind_all(const Operation& op, std::span<const Array> operands) {
  if (Trace* trace = Trace::current()) return trace->record(op, operands);
  if (is_higher_order(op.primitive)) return run_higher_order(op, Arrays(operands.begin(), operands.end()));
  return run_first_order(op, operands);
}

Arrays evaluate(const Program& program, const Arrays& inputs) {
  std::vector<const Node*> last_use(program.var_count());
  for (const Node& node : program.nodes()) {
    for (const Var input : node.inputs) last_use[input] = &node;
  }
  for (const Var output : program.outputs()) last_use[output] = nullptr;

  std::vector<Array> values(program.var_count());
  enter(values, program.inputs(), inputs);
  for (const Node& node : program.nodes()) {
    const Scope scope(name_of(node.op.primitive), node.where, Scope::Kind::replay);
    enter(values, node.outputs, bind_all(node.op, look_up<Arrays>(values, node.inputs)));
    for (const Var input : node.inputs) {
      if (last_use[input] == &node) values[input] = {};
    }
  }
  return look_up<Arrays>(values, program.outputs());
}

Array filled(const Type& type, Scalar value) {
  Array element = make_literal(value, type.dtype, type.weak);
  if (type.shape.empty()) return element;
  check_size(type);
  return bind({Primitive::broadcast, attr::NewShape{type.shape}}, {element});
}

Array convert(const Array& x, WeakDType to) {
  const ArrayData& data = data_of(x);
  if (data.type.dtype == to.dtype && data.type.weak == to.weak) return x;
  if (data.literal) return make_literal(data.literal->exact, to.dtype, to.weak);
  return bind({Primitive::convert, attr::Cast{to.dtype, to.weak}}, {x});
}

void widen_numbers(Arrays& arrays) {
  for (Array& x : arrays) {
    if (!data_of(x).literal || !x.weak() || x.dtype() != float32) continue;
    if (std::ranges::find(arrays, float64, &Array::dtype) == arrays.end()) return;
    x = convert(x, {float64, true});
  }
}

}  // namespace ramie::detail
