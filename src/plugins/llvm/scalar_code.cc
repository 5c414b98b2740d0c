#include "plugins/llvm/scalar_code.h"

#include <numeric>

#include "core/base/error.h"
#include "core/ir/scalar/formulas.h"
#include "plugins/llvm/memory_access.h"

namespace ramie::detail::cpu {
namespace {

using scalar::Opcode;

/// A lane at a time, through the stack. The last operand says which lanes need it.
Value call_on_lanes(const char* function, std::span<const Value> operands) {
  const Value first = operands.front(), is_needed = operands.back();
  if (LLVMIsNull(is_needed.ir)) return first;
  Builder& builder = *first.builder;
  const auto call_each = [&]() -> Builder::State {
    std::vector<LLVMValueRef> slots;
    for (const Value& operand : operands) {
      const Value stored = operand.dtype == bool_ ? to_bits(operand) : operand;
      LLVMBuildStore(builder, stored.ir, slots.emplace_back(builder.stack_slot(LLVMTypeOf(stored.ir))));
    }
    builder.loop(
        builder.int64_constant(0), builder.int64_constant(first.lanes), {}, [&](LLVMValueRef lane, const auto&) {
          const auto at = [&](size_t i) { return Access{slots[i], operands[i].dtype, lane}; };
          return builder.when(builder.to_scalar(emit_load(builder, at(slots.size() - 1))), {}, [&] {
            std::vector<LLVMValueRef> arguments;
            for (size_t i = 0; i + 1 < slots.size(); ++i)
              arguments.push_back(builder.to_scalar(emit_load(builder, at(i))));
            const std::string name = std::string(function) + (first.dtype == float32 ? "f" : "");
            emit_store(at(0),
                       builder.from_scalar(builder.call(name, arguments, LLVMTypeOf(arguments[0])), first.dtype));
            return Builder::State();
          });
        });
    return {first.with(LLVMBuildLoad2(builder, LLVMTypeOf(first.ir), slots[0], ""))};
  };
  return (LLVMIsConstant(is_needed.ir) ? call_each()
                                       : builder.when(any_lane(is_needed), {first}, call_each, Builder::rarely))[0];
}

Value emit_arithmetic(const scalar::Instruction& instruction, std::span<const Value> operands) {
  const Value a = operands.front(), b = operands[operands.size() > 1];
  switch (instruction.opcode) {
    case Opcode::add: return a + b;
    case Opcode::subtract: return a - b;
    case Opcode::multiply: return a * b;
    case Opcode::divide: return a / b;
    case Opcode::remainder: return a % b;
    case Opcode::bit_and: return LLVMIsNull(a.ir) ? a : LLVMIsNull(b.ir) ? b : a & b;  // It may save a call.
    case Opcode::bit_or: return a | b;
    case Opcode::bit_xor: return a ^ b;
    case Opcode::shift_left: return a << b;
    case Opcode::shift_right: return a >> b;
    case Opcode::equal: return a == b;
    case Opcode::not_equal: return a != b;
    case Opcode::less: return a < b;
    case Opcode::less_equal: return a <= b;
    case Opcode::select: return select(a, b, operands[2]);
    case Opcode::convert: return convert(a, instruction.dtype);
    case Opcode::bitcast: return a.dtype == instruction.dtype ? a : bitcast(a, instruction.dtype);
    case Opcode::negate: return -a;
    case Opcode::abs: return apply("llvm.fabs", a);
    case Opcode::floor: return apply("llvm.floor", a);
    case Opcode::ceil: return apply("llvm.ceil", a);
    case Opcode::round: return apply("llvm.nearbyint", a);
    case Opcode::sqrt: return apply("llvm.sqrt", a);
    case Opcode::copysign: return apply("llvm.copysign", a, b);
    case Opcode::fma: return apply("llvm.fma", a, b, operands[2]);
    case Opcode::multiply_add: return multiply_add(a, b, operands[2]);
    case Opcode::call: return call_on_lanes(instruction.function, operands);
    default: internal_error("an instruction has no form in LLVM");
  }
}

class ScalarEmitter {
 public:
  ScalarEmitter(const scalar::Code& code, std::span<const Value> parameters, std::span<const LLVMValueRef> buffers = {})
      : builder_(*parameters[0].builder),
        code_(code),
        buffers_(buffers),
        values_(parameters.begin(), parameters.end()) {
    values_.resize(code.size());
    emit(parameters.size());
  }

  Value result() const { return values_.back(); }

 private:
  /// Goes on to the first marker that is not nested, and gives its place.
  size_t emit(size_t i) {
    for (; i < code_.size(); ++i) {
      const scalar::Instruction& own = code_[i];
      SmallVector<Value, 3> operands;
      for (const size_t operand : own.operands) operands.push_back(values_[operand]);
      const auto place = [&] {
        return Access{buffers_[own.buffer], own.dtype, builder_.to_scalar(convert(operands[0], int64))};
      };
      switch (own.opcode) {
        case Opcode::loop_while:
        case Opcode::end: return i;
        case Opcode::when:
        case Opcode::loop: i = emit_block(i); break;
        case Opcode::constant: values_[i] = builder_.constant(own.value, values_[0].lanes); break;
        case Opcode::load: values_[i] = emit_load(builder_, place()); break;
        case Opcode::store: emit_store(place(), operands[1]); break;
        case Opcode::variable: values_[i] = operands[0]; break;
        case Opcode::assign: values_[own.operands[0]] = operands[1]; break;
        default: values_[i] = emit_arithmetic(own, operands);
      }
    }
    return i;
  }

  /// The variables from outside that it assigns become LLVM's phis.
  size_t emit_block(size_t start) {
    std::vector<size_t> changed;
    size_t end = start;
    for (int depth = 1; depth > 0;) {
      const scalar::Instruction& own = code_[++end];
      depth += (own.opcode == Opcode::when || own.opcode == Opcode::loop) - (own.opcode == Opcode::end);
      if (own.opcode == Opcode::assign && own.operands[0] < start && std::ranges::count(changed, own.operands[0]) == 0)
        changed.push_back(own.operands[0]);
    }
    const auto state = [&] {
      Builder::State all;
      for (const size_t variable : changed) all.push_back(values_[variable]);
      return all;
    };
    const auto restore = [&](const Builder::State& all) {
      for (size_t i = 0; i < changed.size(); ++i) values_[changed[i]] = all[i];
    };
    size_t test = start;
    const auto holds = [&] { return builder_.to_scalar(values_[code_[test].operands[0]]); };
    const auto body = [&] {
      emit(test + 1);
      return state();
    };
    const auto condition = [&](const Builder::State& now) {
      restore(now);
      test = emit(start + 1);
      return holds();
    };
    restore(code_[start].opcode == Opcode::when
                ? builder_.when(holds(), state(), body)
                : builder_.repeat(state(), condition, [&](const Builder::State& /*now*/) { return body(); }));
    return end;
  }

  Builder& builder_;
  const scalar::Code& code_;
  std::span<const LLVMValueRef> buffers_;
  std::vector<Value> values_;
};

struct Formula {
  explicit Formula(scalar::Signature signature) : code(formula_of(signature)) {}
  scalar::Code code;
};

}  // namespace

Value emit_elementwise(Primitive primitive, DType dtype, std::span<const Value> operands) {
  return ScalarEmitter(scalar::made_once<Formula>({primitive, operands.back().dtype, dtype}).code, operands).result();
}

void emit_walk(Builder& builder, const scalar::Code& code, std::span<const LLVMValueRef> buffers, LLVMValueRef begin,
               LLVMValueRef end) {
  builder.loop(begin, end, {}, [&](LLVMValueRef item, const Builder::State& none) {
    const ScalarEmitter walk(code, std::array{builder.from_scalar(item, int64)}, buffers);
    return none;
  });
}

Value add_pair_products(Value a, Value b, Value sum) {
  constexpr int kLanes = 16;
  if (sum.lanes < kLanes) return sum + emit_elementwise(Primitive::multiply_pairs, float32, std::array{a, b});
  Builder& builder = *sum.builder;
  if (sum.lanes == kLanes) {
    LLVMTypeRef halves = LLVMVectorType(LLVMBFloatTypeInContext(builder.context()), 2 * kLanes);
    return sum.with(builder.intrinsic(
        "llvm.x86.avx512bf16.dpbf16ps.512", {},
        {sum.ir, LLVMBuildBitCast(builder, a.ir, halves, ""), LLVMBuildBitCast(builder, b.ir, halves, "")}));
  }
  const auto half_from = [&, count = sum.lanes / 2](int first) {
    return add_pair_products(lanes_of(a, first, count), lanes_of(b, first, count), lanes_of(sum, first, count));
  };
  std::vector<int> all(sum.lanes);
  std::iota(all.begin(), all.end(), 0);
  return pick_lanes(half_from(0), half_from(sum.lanes / 2), all);
}

}  // namespace ramie::detail::cpu
