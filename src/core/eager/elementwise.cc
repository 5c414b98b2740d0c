#include <deque>

#include "core/base/error.h"
#include "core/base/thread_pool.h"
#include "core/eager/kernels.h"
#include "core/eager/opcodes.h"
#include "core/ir/scalar/formulas.h"

// An eager operation runs the formula that the compiler would, so the two give the same bits. It goes an instruction at
// a time over a chunk of elements, whose intermediate values stay in the first cache.

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kChunk = 256;
constexpr size_t kMostRegisters = 24;

struct alignas(64) Chunk {
  void fill(Scalar value, int64_t count) {
    visit_width(value.dtype, [&]<class Word>() {
      std::fill_n(reinterpret_cast<Word*>(bytes), count, static_cast<Word>(value.bits));
    });
  }

  std::byte bytes[kChunk * sizeof(double)];
};

/// A formula's slots are its operands, its result, its registers, and then its constants.
class Interpreter {
 public:
  explicit Interpreter(scalar::Signature signature) : operand_count_(signature.operand_count()) {
    const scalar::Code code = scalar::formula_of(signature);
    std::vector<size_t> last_use(code.size());
    for (size_t i = 0; i < code.size(); ++i) {
      last_use[i] = i;
      for (const size_t operand : code[i].operands) last_use[operand] = i;
    }
    std::vector<size_t> slots(code.size());
    for (size_t i = 0; i < code.size(); ++i) {
      if (i < operand_count_ || code[i].opcode == scalar::Opcode::constant) {
        slots[i] = i < operand_count_ ? i : slot_of(code[i].value);
        continue;
      }
      const auto& operands = code[i].operands;
      const size_t typical = code[i].opcode == scalar::Opcode::select ? operands[1] : operands[0];
      ArrayInstruction& own = instructions_.emplace_back(array_instruction(code[i], code[typical].dtype));
      for (size_t k = 0; k < operands.size(); ++k) own.operands[k] = slots[operands[k]];
      own.result = slots[i] = i + 1 == code.size() ? operand_count_ : free_register(i, last_use[i]);
      cost += own.function ? 16 : 1;
    }
  }

  void run(std::span<const Tensor> operands, const Tensor& result, int64_t begin, int64_t end) const {
    std::array<Chunk, 3> repeated;
    std::array<Chunk, kMostRegisters> registers;
    SmallVector<void*, 96> slots(operand_count_ + 1);
    for (size_t i = 0; i < busy_until_.size(); ++i) slots.push_back(&registers[i]);
    slots.resize(constant_slots_.empty() ? slots.size() : first_constant());
    slots.append(constant_slots_);
    bool needs_chunks = instructions_.size() > 1 || !constants_.empty();
    for (size_t i = 0; i < operand_count_; ++i) {
      if (!operands[i].shape().empty()) continue;
      repeated[i].fill(Scalar::load(operands[i].dtype(), operands[i].data), std::min(kChunk, end - begin));
      slots[i] = &repeated[i];
      needs_chunks = true;
    }
    const int64_t chunk = needs_chunks ? kChunk : end - begin;
    for (int64_t first = begin; first < end; first += chunk) {
      const auto from_first = [&](const Tensor& x) { return x.as<std::byte>() + first * itemsize(x.dtype()); };
      for (size_t i = 0; i < operand_count_; ++i) {
        if (!operands[i].shape().empty()) slots[i] = from_first(operands[i]);
      }
      slots[operand_count_] = from_first(result);
      for (const ArrayInstruction& each : instructions_) each.run(each, slots.data(), std::min(chunk, end - first));
    }
  }

  int64_t cost = 0;

 private:
  size_t first_constant() const { return operand_count_ + 1 + kMostRegisters; }

  size_t slot_of(Scalar constant) {
    const size_t known = std::ranges::find(values_, constant) - values_.begin();
    if (known == values_.size()) {
      values_.push_back(constant);
      constants_.emplace_back().fill(constant, kChunk);
      constant_slots_.push_back(&constants_.back());
    }
    return first_constant() + known;
  }

  size_t free_register(size_t now, size_t until) {
    const size_t i = std::ranges::find_if(busy_until_, [&](size_t busy) { return busy < now; }) - busy_until_.begin();
    ensure(i < kMostRegisters, "a formula keeps too many values");
    busy_until_.resize(std::max(busy_until_.size(), i + 1));
    busy_until_[i] = until;
    return operand_count_ + 1 + i;
  }

  size_t operand_count_;
  std::vector<ArrayInstruction> instructions_;
  std::vector<size_t> busy_until_;  ///< For each register, the last instruction to use what it holds.
  std::vector<Scalar> values_;
  std::deque<Chunk> constants_;
  std::vector<void*> constant_slots_;
};

}  // namespace

void elementwise(Primitive primitive, std::span<const Tensor> operands, const Tensor& result) {
  const Interpreter& formula = scalar::made_once<Interpreter>({primitive, operands.back().dtype(), result.dtype()});
  parallel_for(result.type->size(), ceil_div(formula.cost, 2),
               [&](int64_t begin, int64_t end) { formula.run(operands, result, begin, end); });
}

}  // namespace ramie::detail::cpu
