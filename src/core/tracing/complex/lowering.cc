#include "core/tracing/complex/lowering.h"

#include "core/tracing/complex/parts.h"
#include "core/tracing/devices.h"
#include "core/tracing/trace.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

bool is_library_call(Primitive p) {
  using enum Primitive;
  return p == fft || p == factorize || p == triangular_solve || p == callback || is_effect(p);
}

bool is_packed(const Type& type) { return is_complex(type.dtype) || type.dtype == prng_key; }

bool needs_lowering(const Program& program) {
  for (Var var = 0; var < program.var_count(); ++var) {
    if (is_packed(program.type(var))) return true;
  }
  return std::ranges::any_of(program.nodes(), [](const Node& node) {
    return std::ranges::any_of(node.op.executed_programs(),
                               [](const ProgramPtr& inner) { return needs_lowering(*inner); });
  });
}

/// With words in the place of keys.
Operation without_keys(Operation op) {
  const auto replace = [](DType& dtype) { dtype = dtype == prng_key ? uint64 : dtype; };
  if (auto* cast = std::get_if<attr::Cast>(&op.attributes)) replace(cast->dtype);
  if (auto* constant = std::get_if<attr::Constant>(&op.attributes)) replace(constant->value.dtype);
  return op;
}

class ComplexLowering {
 public:
  explicit ComplexLowering(bool without_fft) : without_fft_(without_fft) {}

  ProgramPtr run(const Program& program) {
    Values inputs;
    for (const Type& type : program.input_types()) inputs.push_back(add_value(builder_.input(packed(type)), type));
    Vars outputs;
    for (const size_t output : splice(program, inputs)) outputs.push_back(whole(output));
    return builder_.finish(std::move(outputs));
  }

 private:
  /// A complex value has either form or both, each made when it is first needed. Any other is only whole.
  struct Value {
    Var whole = kNoVar;
    Vars parts = {};
    bool is_complex = true;
  };
  using Values = std::vector<size_t>;

  size_t add_value(Value value) {
    values_.push_back(std::move(value));
    return values_.size() - 1;
  }
  size_t add_value(Var var, const Type& type) { return add_value({var, {}, is_complex(type.dtype)}); }

  /// Adds what `f` does with real arrays.
  Vars emit(const Vars& operands, FunctionRef<Arrays(const Arrays&)> f) {
    Types types;
    for (const Var var : operands) types.push_back({builder_.type(var).dtype, builder_.type(var).shape});
    const ProgramPtr program = trace_program(types, f);
    std::vector<Var> renamed(program->var_count());
    enter(renamed, program->inputs(), operands);
    for (const Node& node : program->nodes()) builder_.copy(node, renamed);
    return look_up(renamed, program->outputs());
  }

  Var whole(size_t i) {
    Value& value = values_[i];
    if (value.whole == kNoVar)
      value.whole = emit(value.parts, [](const Arrays& z) { return Arrays{pack({z[0], z[1]})}; })[0];
    return value.whole;
  }

  Vars parts(size_t i) {
    Value& value = values_[i];
    if (!value.is_complex) return {value.whole};
    if (value.parts.empty()) value.parts = emit({value.whole}, [](const Arrays& x) { return listed(unpack(x[0])); });
    return value.parts;
  }

  static Arrays listed(const Parts& z) { return z.im.defined() ? Arrays{z.re, z.im} : Arrays{z.re}; }

  Values splice(const Program& program, const Values& inputs) {
    Values renamed(program.var_count());
    enter(renamed, program.inputs(), inputs);
    for (const Node& node : program.nodes()) {
      const Scope scope(node.op.name(), node.where, Scope::Kind::replay);
      enter(renamed, node.outputs, lowered(program, node, look_up<Values>(renamed, node.inputs)));
    }
    return look_up<Values>(renamed, program.outputs());
  }

  Values lowered(const Program& program, const Node& node, const Values& operands) {
    const Primitive primitive = node.op.primitive;
    if (primitive == Primitive::call || runs_first(primitive)) return splice(node.op.program(), operands);
    if (primitive == Primitive::fft && without_fft_ && program.type(node.outputs[0]).size() > 0) {
      const Type& x = program.type(node.inputs[0]);
      const auto expand = [&](const Arrays& own) { return Arrays{fft_by_products(node.op.as<attr::Fft>(), own[0])}; };
      return splice(*trace_program({Type{x.dtype, x.shape}}, expand), operands);
    }
    const Types types = program.types(concat(node.inputs, node.outputs));
    const bool has_complex = std::ranges::any_of(types, is_complex, &Type::dtype);
    if (has_complex && is_collective(primitive)) return {on_each_part(node, operands)};
    if (has_complex && has_one_result(primitive) && !is_library_call(primitive) && primitive != Primitive::move)
      return {on_parts(node.op, operands)};

    Operation op = without_keys(node.op);
    if (is_library_call(primitive) && std::ranges::any_of(types, is_packed))
      std::ranges::transform(types, std::back_inserter(op.packs), &Type::dtype);
    for (size_t i = 0; i < op.executed_programs().size(); ++i)
      op.programs[i] = lower_complex(op.programs[i], without_fft_);
    Vars inputs;
    for (const size_t operand : operands) inputs.push_back(whole(operand));
    Values results;
    for (const Var var : builder_.add(std::move(op), std::move(inputs), node.where))
      results.push_back(add_value(var, program.type(node.outputs[results.size()])));
    return results;
  }

  size_t on_parts(const Operation& op, const Values& operands) {
    Vars inputs;
    for (const size_t operand : operands) inputs.append(parts(operand));
    const Vars results = emit(inputs, [&](const Arrays& arrays) {
      std::vector<Parts> own;
      for (const Array* next = arrays.begin(); const size_t operand : operands)
        own.push_back({*next++, values_[operand].is_complex ? *next++ : Array()});
      return listed(apply_to_parts(op, own));
    });
    return add_value(results.size() == 1 ? Value{results[0], {}, false} : Value{kNoVar, results});
  }

  /// A collective, whose first operand is the complex one.
  size_t on_each_part(const Node& node, const Values& operands) {
    const Primitive combiner = node.op.as<attr::Collective>().combiner;
    if (combiner == Primitive::maximum || combiner == Primitive::minimum) fail("needs real numbers");
    Value result;
    for (const Var part : parts(operands[0])) {
      Vars inputs = {part};
      for (const size_t other : tail(operands, 1)) inputs.push_back(whole(other));
      result.parts.append(builder_.add(node.op, std::move(inputs), node.where));
    }
    return add_value(std::move(result));
  }

  bool without_fft_;
  ProgramBuilder builder_;
  std::vector<Value> values_;
};

Parts parts_of(const Array& x) {
  if (!is_complex(x.dtype())) return {convert(x, {x.dtype(), false})};
  if (const auto& literal = data_of(x).literal)
    return apply_to_parts({Primitive::constant, attr::Constant{literal->element}}, {});
  Type type = packed(type_of(x));
  type.weak = false;
  return unpack(make_stored(std::move(type), storage_of(x)));
}

}  // namespace

ProgramPtr lower_complex(const ProgramPtr& program, bool without_fft) {
  return needs_lowering(*program) ? ComplexLowering(without_fft).run(*program) : program;
}

bool computes_on_complex(const Operation& op, const OperandTypes& operands, const Type& result) {
  using enum Primitive;
  if (!is_complex(result.dtype) && std::ranges::none_of(operands, is_complex, &Type::dtype)) return false;
  const Primitive p = op.primitive;
  return !is_view(p) && p != pad && p != concatenate && p != gather && !is_library_call(p);
}

Array run_on_parts(const Operation& op, std::span<const Array> operands, const Type& result) {
  std::vector<Parts> own;
  std::ranges::transform(operands, std::back_inserter(own), parts_of);
  const auto [re, im] = apply_to_parts(op, own);
  const auto spread = [&](const Array& x) { return broadcast_to(x, result.shape); };
  return im.defined() ? pack({spread(re), spread(im)}) : spread(re);
}

}  // namespace ramie::detail
