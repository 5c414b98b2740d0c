#include "compiler/loops/kernel.h"

#include <fmt/ranges.h>

#include <map>

namespace ramie::detail {
namespace {

std::string describe(const Instruction& instruction) {
  const std::string operands = fmt::format("v{}", fmt::join(instruction.operands, ", v"));
  switch (instruction.kind) {
    case Instruction::constant:
      return fmt::format("{} (0x{:x})", instruction.value.to_string(), instruction.value.bits);
    case Instruction::counter: return instruction.address.to_string();
    case Instruction::compute: return fmt::format("{} {}", name_of(instruction.primitive), operands);

    case Instruction::load: break;
  }
  return fmt::format("b{}[{}{}]{}", instruction.buffer, instruction.address.to_string(),
                     instruction.operands.empty() ? "" : fmt::format(" + {}*{}", instruction.scale, operands),
                     instruction.bound == 0 ? "" : fmt::format(" within {}", instruction.bound));
}

std::string describe(const Store& store) {
  const std::string place = fmt::format("    b{}[{}", store.buffer, store.address.to_string());
  if (!store.combiner) return fmt::format("{}] = v{}\n", place, store.value);
  const char* combiner = name_of(*store.combiner);
  if (store.order != Store::scattered)
    return fmt::format("{}] = {} of all v{}{}\n", place, combiner, store.value, store.order ? " so far" : "");
  return fmt::format("{} + {}*v{} below {}] {} with v{}\n", place, store.scale, store.index, store.index_limit,
                     combiner, store.value);
}

}  // namespace

const Affine* margin_of(const Kernel& kernel, const Instruction& test) {
  if (test.kind != Instruction::compute || test.primitive != Primitive::less_equal) return nullptr;
  const Instruction& zero = kernel.body[test.operands[0]];
  const Instruction& margin = kernel.body[test.operands[1]];
  return zero.kind == Instruction::constant && zero.value.bits == 0 && margin.kind == Instruction::counter
             ? &margin.address
             : nullptr;
}

int64_t cost_of(Primitive primitive) {
  using enum Primitive;
  if (primitive == threefry) return 100;
  if (primitive == divide || primitive == sqrt || primitive == rsqrt) return 4;
  if (primitive == polygamma) return 400;
  const bool is_hard = primitive == pow || primitive == fmod || primitive == truncate_divide;
  return is_hard || is_for_floats(primitive) ? 20 : 1;
}

std::vector<Mask> Kernel::dependences() const {
  std::vector<Mask> all;
  for (const Instruction& instruction : body) {
    Mask own = mask_of(instruction.address.steps, [](int64_t step) { return step != 0; });
    own.resize(extents.size());
    for (const size_t operand : instruction.operands) own = own | all[operand];
    all.push_back(std::move(own));
  }
  return all;
}

int64_t Kernel::cost() const {
  auto total = std::ssize(stores);
  for (const Instruction& instruction : body) {
    if (instruction.kind != Instruction::constant) total += cost_of(instruction.primitive);
  }
  return total;
}

double Kernel::operations() const {
  int64_t each = std::ranges::count_if(stores, [](const Store& store) { return store.combiner.has_value(); });
  for (const Instruction& own : body) each += own.kind == Instruction::compute ? cost_of(own.primitive) : 0;
  return static_cast<double>(each) * static_cast<double>(product(extents));
}

double Kernel::bytes() const {
  const std::vector<Mask> moving = dependences();
  std::map<size_t, int64_t> by_buffer;
  const auto touch = [&](size_t buffer, DType dtype, const Affine& address, int64_t reach, const Mask& loops) {
    const int64_t span = address.greatest(extents) - address.least(extents) + std::abs(reach) + 1;
    by_buffer[buffer] =
        std::max<int64_t>(by_buffer[buffer], std::min(span, product(filter(extents, loops))) * itemsize(dtype));
  };
  for (size_t i = 0; i < body.size(); ++i) {
    const Instruction& own = body[i];
    if (own.kind == Instruction::load)
      touch(own.buffer, own.dtype, own.address, own.scale * own.index_limit, moving[i]);
  }
  for (const Store& store : stores)
    touch(store.buffer, body[store.value].dtype, store.address, store.scale * store.index_limit,
          Mask(extents.size(), true));
  double total = 0;
  for (const auto& [buffer, touched] : by_buffer) total += static_cast<double>(touched);
  return total;
}

void Kernel::merge_loops() {
  for (size_t inner = extents.size(); inner-- > 1;) {
    bool as_one = reduced[inner - 1] == reduced[inner];
    for_each_address(
        [&](const Affine& a) { as_one = as_one && a.steps[inner - 1] == a.steps[inner] * extents[inner]; });
    if (!as_one) continue;
    for_each_address([&](Affine& a) { a.steps.erase(a.steps.begin() + inner - 1); });
    extents[inner] *= extents[inner - 1];
    extents.erase(extents.begin() + inner - 1);
    reduced.erase(reduced.begin() + static_cast<int64_t>(inner));
  }
}

std::string Kernel::to_string() const {
  std::string text;
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    text += fmt::format("  {} i{} < {}\n", reduced[loop] ? "reduce" : "for", loop, extents[loop]);
  }
  for (size_t i = 0; i < body.size(); ++i)
    text += fmt::format("    v{}: {} = {}\n", i, short_name(body[i].dtype), describe(body[i]));
  for (const Store& store : stores) text += describe(store);
  return text;
}

}  // namespace ramie::detail
