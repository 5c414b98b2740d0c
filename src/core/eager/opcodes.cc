#include "core/eager/opcodes.h"

#include <cmath>
#include <functional>

#include "core/eager/kernels.h"
#include "runtime/cpu/combine.h"
#include "runtime/machine.h"
#include "runtime/machine_code.h"

namespace ramie::detail::cpu {
namespace {

using scalar::Opcode;
using Loop = decltype(ArrayInstruction::run);
using Flag = std::uint8_t;  // A bool, as the type that vectorises.

template <class Function, class Result, class... Operands>
[[gnu::always_inline]] inline void each_element(const ArrayInstruction& self, void* const* slots, int64_t count) {
  [&]<size_t... K>(std::index_sequence<K...>) __attribute__((always_inline)) {
    const std::tuple operands{static_cast<const Operands*>(slots[self.operands[K]])...};
    auto* result = static_cast<Result*>(slots[self.result]);
    for (int64_t i = 0; i < count; ++i) result[i] = static_cast<Result>(Function()(std::get<K>(operands)[i]...));
  }(std::index_sequence_for<Operands...>());
}

#ifdef __x86_64__
template <class... Types>
[[gnu::target("avx2,fma")]] void each_element_in_avx2(const ArrayInstruction& self, void* const* slots, int64_t count) {
  each_element<Types...>(self, slots, count);
}
#endif

template <class Result, class... Operands, class Function>
Loop loop_of(Function /*function*/) {
#ifdef __x86_64__  // Its baseline has no fused multiply-add.
  if constexpr (((sizeof(Operands) >= 4) || ...)) {
    if (Machine::host().vector_bytes >= 32) return each_element_in_avx2<Function, Result, Operands...>;
  }
#endif
  return [](const ArrayInstruction& self, void* const* slots, int64_t count) {
    each_element<Function, Result, Operands...>(self, slots, count);
  };
}

template <class T, class... Second>
void call_each(const ArrayInstruction& self, void* const* slots, int64_t count) {
  const auto function = reinterpret_cast<T (*)(T, Second...)>(self.function);
  const auto* first = static_cast<const T*>(slots[self.operands[0]]);
  const auto* is_needed = static_cast<const Flag*>(slots[self.operands[1 + sizeof...(Second)]]);
  auto* result = static_cast<T*>(slots[self.result]);
  if (!std::memchr(is_needed, 1, count)) return void(std::memmove(result, first, count * sizeof(T)));
  for (int64_t i = 0; i < count; ++i)
    result[i] = is_needed[i] ? function(first[i], static_cast<const Second*>(slots[self.operands[1]])[i]...) : first[i];
}

template <class T>
Loop loop_on_floats(const scalar::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::negate: return loop_of<T, T>(std::negate());
    case Opcode::abs: return loop_of<T, T>([](T x) { return std::fabs(x); });
    case Opcode::floor: return loop_of<T, T>([](T x) { return std::floor(x); });
    case Opcode::ceil: return loop_of<T, T>([](T x) { return std::ceil(x); });
    case Opcode::round: return loop_of<T, T>([](T x) { return std::nearbyint(x); });
    case Opcode::sqrt: return loop_of<T, T>([](T x) { return std::sqrt(x); });
    case Opcode::copysign: return loop_of<T, T, T>([](T a, T b) { return std::copysign(a, b); });
    case Opcode::call: return instruction.operands.size() == 2 ? call_each<T> : call_each<T, T>;
    default: return loop_of<T, T, T, T>([](T a, T b, T c) { return std::fma(a, b, c); });
  }
}

template <class T>
Loop loop_on_integers(Opcode opcode) {
  switch (opcode) {
    case Opcode::remainder: return loop_of<T, T, T>(std::modulus());
    case Opcode::bit_and: return loop_of<T, T, T>(std::bit_and());
    case Opcode::bit_or: return loop_of<T, T, T>(std::bit_or());
    case Opcode::bit_xor: return loop_of<T, T, T>(std::bit_xor());
    case Opcode::shift_left: return loop_of<T, T, T>([](T a, T b) { return wrapping(a) << b; });
    default: return loop_of<T, T, T>([](T a, T b) { return a >> b; });
  }
}

template <class T>
Loop loop_on_numbers(const scalar::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::add: return loop_of<T, T, T>([](T a, T b) { return plus(a, b); });
    case Opcode::subtract: return loop_of<T, T, T>([](T a, T b) { return wrapping(a) - wrapping(b); });
    case Opcode::multiply: return loop_of<T, T, T>([](T a, T b) { return times(a, b); });
    case Opcode::divide: return loop_of<T, T, T>(std::divides());
    case Opcode::equal: return loop_of<Flag, T, T>(std::equal_to());
    case Opcode::not_equal: return loop_of<Flag, T, T>(std::not_equal_to());
    case Opcode::less: return loop_of<Flag, T, T>(std::less());
    case Opcode::less_equal: return loop_of<Flag, T, T>(std::less_equal());
    default:
      if constexpr (std::floating_point<T>)
        return loop_on_floats<T>(instruction);
      else
        return loop_on_integers<T>(instruction.opcode);
  }
}

Loop conversion(DType from, DType to) {
  return visit_dtype(from, [&]<class From>() {
    return visit_dtype(to, []<class To>() -> Loop {
      return [](const ArrayInstruction& self, void* const* slots, int64_t count) {
        const auto* x = static_cast<const From*>(slots[self.operands[0]]);
        auto* result = static_cast<To*>(slots[self.result]);
        for (int64_t i = 0; i < count; ++i) result[i] = convert_element<To>(x[i]);
      };
    });
  });
}

Loop loop_for(const scalar::Instruction& instruction, DType from) {
  if (instruction.opcode == Opcode::convert) return conversion(from, instruction.dtype);
  Loop loop = nullptr;
  if (instruction.opcode == Opcode::bitcast || instruction.opcode == Opcode::select) {
    visit_width(from, [&]<class Word>() {
      loop = instruction.opcode == Opcode::bitcast
                 ? loop_of<Word, Word>(std::identity())
                 : loop_of<Word, Flag, Word, Word>([](Flag first, Word a, Word b) { return first ? a : b; });
    });
  } else {
    visit_dtype(from == bool_ ? uint8 : from, [&]<class T>() {
      if constexpr (!Half<T> && !std::same_as<T, bool>) loop = loop_on_numbers<T>(instruction);
    });
  }
  return loop;
}

}  // namespace

ArrayInstruction array_instruction(const scalar::Instruction& instruction, DType from) {
  const char* name = instruction.function;
  return {.run = loop_for(instruction, from),
          .function = name ? import_function(std::string(name) + (from == float32 ? "f" : "")) : nullptr};
}

}  // namespace ramie::detail::cpu
