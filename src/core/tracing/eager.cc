#include "core/tracing/eager.h"

#include "core/eager/kernels.h"
#include "core/ir/type_rules.h"
#include "core/tracing/callable.h"
#include "core/tracing/complex/lowering.h"
#include "core/tracing/devices.h"
#include "core/tracing/nans.h"
#include "core/tracing/places.h"
#include "runtime/job.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

/// `data` has the addresses of the tensors that lack one.
void run_kernel(const Operation& op, DeviceState& place, Tensors& tensors, void* const* data, int queue_id) {
  for (Tensor& tensor : tensors) {
    if (!tensor.data) tensor.data = *data++;
  }
  launch(op.name(), place.memory(), queue_id, [&] { cpu::run_eagerly(op, tensors); });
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

/// Its formula takes the interpreter many passes.
bool is_transcendental(Primitive p) { return is_for_floats(p) && p != Primitive::divide; }

bool is_worth_compiling(const OperandTypes& types) {
  return std::ranges::any_of(types, [](const Type* type) { return type->size() >= kLeastCompiledSize; });
}

}  // namespace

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
  if (keeps_bytes(op.primitive) || (op.primitive == Primitive::convert && types[0]->dtype == result.dtype)) {
    StoragePtr shared = site.fetch(operands[0]);
    shared->memory();  // Throws if it was donated.
    return finished(std::move(shared));
  }
  const bool needs_parts = computes_on_complex(op, types, result);
  // An accelerator has no precompiled kernels.
  if (site.device->is_accelerator() || (needs_parts && result.on_host()) ||
      ((needs_parts || is_transcendental(op.primitive)) && is_worth_compiling(types))) {
    const Arrays results = run_compiled(op, operands);
    return results.empty() ? Array() : finished(storage_of(results[0]));
  }

  if (needs_parts) {
    const auto run = [&] { return Arrays{run_on_parts(op, operands, result)}; };
    return finished(site.fetch((watches_for_nans() ? watched_from_outside(operands, run) : run())[0]));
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

}  // namespace ramie::detail
