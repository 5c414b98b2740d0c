#include "core/tracing/dispatch.h"

#include "core/tracing/callable.h"
#include "core/tracing/eager.h"
#include "core/tracing/eager_control_flow.h"
#include "core/tracing/nans.h"
#include "core/tracing/places.h"
#include "core/tracing/sharded.h"
#include "core/tracing/trace.h"
#include "core/tracing/varying.h"
#include "core/tracing/weak_floats.h"

namespace ramie::detail {
namespace {

/// The ways that an operation can go.
enum class Route : unsigned char { resource, trace, compiled, mesh, control_flow, eager };

Route route_for(const Operation& op, std::span<const Array> operands) {
  if (std::ranges::any_of(operands, is_handle)) return Route::resource;
  if (Trace::current()) return Route::trace;
  if (std::holds_alternative<attr::Callback>(op.attributes) || op.uses(Primitive::extension)) return Route::compiled;
  if (op.mesh() || std::ranges::any_of(operands, is_sharded)) return Route::mesh;
  return is_higher_order(op.primitive) ? Route::control_flow : Route::eager;
}

Arrays bind_with_handles(const Operation& op, std::span<const Array> operands) {
  const Type& handle = type_of(*std::ranges::find_if(operands, is_handle));
  if (Array meant = handle.resource->apply(op, operands); meant.defined()) return {std::move(meant)};
  if (is_effect(op.primitive)) fail_not_array(handle);
  return Trace::current() ? Trace::current()->record(op, operands) : run_compiled(op, operands);
}

}  // namespace

Arrays bind_all(const Operation& op, std::span<const Array> operands) {
  switch (route_for(op, operands)) {
    case Route::resource: return bind_with_handles(op, operands);
    case Route::trace: return Trace::current()->record(op, operands);
    case Route::compiled: return run_compiled(op, operands);
    case Route::mesh: return run_on_mesh(op, operands);
    case Route::control_flow: return run_higher_order(op, Arrays(operands.begin(), operands.end()));
    case Route::eager: break;
  }
  Array result = run_first_order(op, operands);
  return result.defined() ? Arrays{std::move(result)} : Arrays();
}

Array bind(const Operation& op, std::initializer_list<Array> operands) {
  Array result =
      route_for(op, operands) == Route::eager ? run_first_order(op, operands) : std::move(bind_all(op, operands)[0]);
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
    const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
    enter(values, node.outputs, bind_all(node.op, look_up<Arrays>(values, node.inputs)));
    for (const Var input : node.inputs) {
      if (last_use[input] == &node) values[input] = {};
    }
  }
  return look_up<Arrays>(values, program.outputs());
}

Array filled(const Type& type, Scalar value) {
  if (type.resource && value.as<double>() != 0) fail_not_array(type);
  Array element = type.resource ? type.resource->zero() : make_literal(value, type.dtype, type.weak);
  element = moved(varied(element, type.varying()), type.placement.memory);
  if (type.shape.empty()) return element;
  check_size(type);
  return bind({Primitive::broadcast, attr::NewShape{type.shape}}, {element});
}

Array convert(const Array& x, WeakDType to) {
  const ArrayData& data = data_of(x);
  if (data.type.dtype == to.dtype && data.type.weak == to.weak) return x;
  // A plain zero is what fills and pads.
  if (to.dtype == prng_key && data.type.dtype != prng_key && !(data.literal && data.literal->element.bits == 0))
    fail("{} cannot be converted to keys; use random::key or wrap_key_data", type_name(x));
  if (data.literal) return make_literal(data.literal->exact, to.dtype, to.weak);
  if (const Array exact = real_dtype(to.dtype) == float64 ? recomputed_in_float64(x) : Array(); exact.defined())
    return convert(exact, to);
  return bind({Primitive::convert, attr::Cast{to.dtype, to.weak}}, {x});
}

void widen_numbers(Arrays& arrays, const Arrays& others) {
  const auto is_wide = [](const Array& x) { return real_dtype(x.dtype()) == float64 && !is_handle(x); };
  for (Array& x : arrays) {
    if (!(data_of(x).literal || data_of(x).recipe) || !x.weak() || real_dtype(x.dtype()) != float32) continue;
    if (std::ranges::none_of(arrays, is_wide) && std::ranges::none_of(others, is_wide)) return;
    x = convert(x, {is_complex(x.dtype()) ? complex128 : float64, true});
  }
}

}  // namespace ramie::detail
