#include "array/dispatch.h"

#include "array/devices.h"
#include "array/eager_control_flow.h"
#include "array/execute.h"
#include "array/nans.h"
#include "array/places.h"
#include "array/sharded.h"
#include "array/sparse.h"
#include "array/trace.h"
#include "array/varying.h"
#include "array/weak_floats.h"
#include "ir/type_rules.h"
#include "runtime/job.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

/// Whether the result has the very bytes of the operand.
bool keeps_bytes(Primitive primitive, const Type& operand, const Type& result) {
  return primitive == Primitive::reshape || primitive == Primitive::stop_gradient || primitive == Primitive::bitcast ||
         primitive == Primitive::tag || primitive == Primitive::budget ||
         (primitive == Primitive::convert && operand.dtype == result.dtype);
}

/// `data` has the addresses of the tensors that lack one.
void run_kernel(const Operation& op, DeviceState& place, Tensors& tensors, void* const* data, int queue_id) {
  for (Tensor& tensor : tensors) {
    if (!tensor.data) tensor.data = *data++;
  }
  launch({&op.primitive, 1}, place.memory(), queue_id, [&] { place.backend().run(op, tensors, queue_id); });
}

/// A kernel that owns copies of the types and literals that the tensors point to.
std::function<Job::Signature> detached_kernel(const Operation& op, DeviceState& place, const Tensors& tensors) {
  std::vector<std::pair<Type, std::optional<Scalar>>> owned;
  for (const Tensor& tensor : tensors) {
    owned.emplace_back(*tensor.type,
                       tensor.data ? std::optional(Scalar::load(tensor.dtype(), tensor.data)) : std::nullopt);
  }
  return [op, &place, owned](void* const* data, int queue_id) mutable {
    Tensors held;
    for (auto& [type, literal] : owned) held.push_back({literal ? &literal->bits : nullptr, &type});
    run_kernel(op, place, held, data, queue_id);
  };
}

/// The result, or no array for an effect.
Array run_first_order(const Operation& op, std::span<const Array> operands) {
  OperandTypes types;
  for (const Array& operand : operands) types.push_back(&type_of(operand));
  Type result = is_effect(op.primitive) ? Type() : infer_type(op, types);
  if (op.primitive == Primitive::constant)
    return make_literal(op.as<attr::Constant>().value, result.dtype, result.weak);

  if (op.primitive != Primitive::move && !is_effect(op.primitive) && std::ranges::any_of(types, &Type::on_host))
    result.placement.memory = place_for(operands);
  const Site site = Site(operands).in(result.placement.memory);
  if (op.primitive == Primitive::move) return make_stored(std::move(result), site.copy_of(operands[0]));
  const auto finished = [&](StoragePtr storage) {
    Array array = make_stored(std::move(result), std::move(storage));
    inherit_following(array, operands);
    return array;
  };
  if (!operands.empty() && keeps_bytes(op.primitive, *types[0], result)) {
    StoragePtr shared = site.fetch(operands[0]);
    shared->memory();  // Throws if it was donated.
    return finished(std::move(shared));
  }
  if (site.device->is_accelerator()) {  // It has no precompiled kernels.
    const Arrays results = run_compiled(op, operands);
    return results.empty() ? Array() : finished(storage_of(results[0]));
  }

  Job job;
  Tensors tensors;
  SmallVector<StoragePtr, 1> copies;
  for (const Array& operand : operands) {
    const ArrayData& data = data_of(operand);
    tensors.push_back({data.literal ? const_cast<std::uint64_t*>(&data.literal->element.bits) : nullptr, &data.type});
    if (!data.literal) job.storages.push_back(site.reach(operand, copies));
  }
  job.inputs = job.storages.size();
  job.has_effects = is_effect(op.primitive);
  StoragePtr output = job.has_effects ? nullptr : site.allocate(result.bytes());
  if (output) {
    tensors.push_back({nullptr, &result});
    job.storages.push_back(output.get());
  }
  job.cost = estimate_cost(op, tensors);

  DeviceState& place = *site.device;
  Queue& queue = place.queue();
  if (!job.try_at_once(queue, [&](void* const* data, int id) { run_kernel(op, place, tensors, data, id); }))
    job.enqueue(queue, detached_kernel(op, place, tensors));
  if (!output) return {};
  Array made = finished(std::move(output));
  if (watches_for_nans()) require_no_new_nan(op, operands, {&made, 1});
  return made;
}

/// Whether it takes more than a precompiled kernel on one device.
bool is_special(const Operation& op, std::span<const Array> operands) {
  return (op.primitive >= Primitive::vary && !is_effect(op.primitive)) ||
         std::ranges::any_of(operands, [](const Array& x) { return is_sharded(x) || is_handle(x); });
}

}  // namespace

Arrays bind_all(const Operation& op, std::span<const Array> operands) {
  const bool has_handles = std::ranges::any_of(operands, is_handle);
  if (Array meant = has_handles ? on_gradients(op, operands) : Array(); meant.defined()) return {std::move(meant)};
  if (has_handles && is_effect(op.primitive)) fail_not_dense(type_of(*std::ranges::find_if(operands, is_handle)));
  if (Trace* trace = Trace::current()) return trace->record(op, operands);
  if (has_handles || op.uses_tables() || op.primitive == Primitive::callback) return run_compiled(op, operands);
  if (op.mesh() || std::ranges::any_of(operands, is_sharded)) return run_on_mesh(op, operands);
  if (is_higher_order(op.primitive)) return run_higher_order(op, Arrays(operands.begin(), operands.end()));
  Array result = run_first_order(op, operands);
  return result.defined() ? Arrays{std::move(result)} : Arrays();
}

Array bind(const Operation& op, std::initializer_list<Array> operands) {
  Array result = Trace::current() || is_special(op, operands) ? std::move(bind_all(op, operands)[0])
                                                              : run_first_order(op, operands);
  if (result.defined() && result.weak() && result.dtype() == float32) note_recipe(result, op, operands);
  return result;
}

Arrays evaluate(const Program& program, const Arrays& inputs) {
  if (watches_for_nans()) return watched(program, inputs, [&] { return evaluate(program, inputs); });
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
  if (type.tables && value.as<double>() != 0) fail_not_dense(type);
  Array element = type.tables ? combine_gradients(*type.tables, 1) : make_literal(value, type.dtype, type.weak);
  element = moved(varied(element, type.varying()), type.placement.memory);
  if (type.shape.empty()) return element;
  check_size(type);
  return bind({Primitive::broadcast, attr::NewShape{type.shape}}, {element});
}

Array convert(const Array& x, WeakDType to) {
  const ArrayData& data = data_of(x);
  if (data.type.dtype == to.dtype && data.type.weak == to.weak) return x;
  if (data.literal) return make_literal(data.literal->exact, to.dtype, to.weak);
  if (const Array exact = to.dtype == float64 ? recomputed_in_float64(x) : Array(); exact.defined())
    return convert(exact, to);
  return bind({Primitive::convert, attr::Cast{to.dtype, to.weak}}, {x});
}

void widen_numbers(Arrays& arrays, const Arrays& others) {
  const auto is_wide = [](const Array& x) { return x.dtype() == float64 && !is_handle(x); };
  for (Array& x : arrays) {
    if (!(data_of(x).literal || data_of(x).recipe) || !x.weak() || x.dtype() != float32) continue;
    if (std::ranges::none_of(arrays, is_wide) && std::ranges::none_of(others, is_wide)) return;
    x = convert(x, {float64, true});
  }
}

}  // namespace ramie::detail
