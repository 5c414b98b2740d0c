#include "compiler/loops/split_at_borders.h"

#include <set>

namespace ramie::detail {
namespace {

constexpr size_t kMostPieces = 8;  // Along one loop.

/// The turns of a loop at which a test that depends on it alone changes, and the loop's ends.
std::set<int64_t> borders_along(const Kernel& kernel, size_t loop) {
  std::set<int64_t> borders = {0, kernel.extents[loop]};
  for (const Instruction& instruction : kernel.body) {
    const Affine* margin = margin_of(kernel, instruction);
    if (!margin || margin->steps[loop] == 0 || std::ranges::count(margin->steps, 0) + 1 != std::ssize(margin->steps))
      continue;
    const int64_t step = margin->steps[loop];
    borders.insert(std::clamp<int64_t>(step > 0 ? ceil_div(-margin->offset, step) : margin->offset / -step + 1, 0,
                                       kernel.extents[loop]));
  }
  return borders;
}

/// Replaces the selections whose test no longer changes by what they select, and drops what is then unused.
void drop_settled_tests(Kernel& kernel) {
  const std::vector<Instruction> body = kernel.body;
  std::vector<size_t> placed(body.size(), SIZE_MAX);
  std::vector<Instruction> kept;
  const auto place = [&](const auto& self, size_t i) -> size_t {
    if (placed[i] != SIZE_MAX) return placed[i];
    Instruction instruction = body[i];
    if (instruction.kind == Instruction::compute && instruction.primitive == Primitive::select) {
      const Affine* margin = margin_of(kernel, body[instruction.operands[0]]);
      if (margin && margin->least(kernel.extents) >= 0) return placed[i] = self(self, instruction.operands[1]);
      if (margin && margin->greatest(kernel.extents) < 0) return placed[i] = self(self, instruction.operands[2]);
    }
    if (instruction.bound != 0 && instruction.operands.empty() && instruction.address.least(kernel.extents) >= 0 &&
        instruction.address.greatest(kernel.extents) < instruction.bound)
      instruction.bound = 0;
    for (size_t& operand : instruction.operands) operand = self(self, operand);
    kept.push_back(std::move(instruction));
    return placed[i] = kept.size() - 1;
  };
  for (Store& store : kernel.stores) {
    store.value = place(place, store.value);
    if (store.order == Store::scattered) store.index = place(place, store.index);
  }
  kernel.body = std::move(kept);
}

Kernel restricted(Kernel kernel, size_t loop, int64_t begin, int64_t end) {
  kernel.extents[loop] = end - begin;
  kernel.for_each_address([&](Affine& address) {
    address.offset += begin * address.steps[loop];
    if (end - begin == 1) address.steps.erase(address.steps.begin() + loop);
  });
  if (end - begin == 1) {
    kernel.extents.erase(kernel.extents.begin() + loop);
    kernel.reduced.erase(kernel.reduced.begin() + static_cast<int64_t>(loop));
  }
  drop_settled_tests(kernel);
  return kernel;
}

void split(const Kernel& kernel, int64_t least_turns, std::vector<Kernel>& pieces) {
  for (size_t loop = 0; loop < kernel.extents.size() && product(kernel.extents) >= least_turns; ++loop) {
    const std::set<int64_t> borders = borders_along(kernel, loop);
    if (kernel.reduced[loop] || borders.size() == 2 || borders.size() > kMostPieces + 1) continue;
    for (auto end = std::next(borders.begin()); end != borders.end(); ++end)
      split(restricted(kernel, loop, *std::prev(end), *end), least_turns, pieces);
    return;
  }
  pieces.push_back(kernel);
}

}  // namespace

std::vector<Kernel> split_at_borders(const Kernel& kernel, int64_t least_turns) {
  std::vector<Kernel> pieces;
  // A thin border is not worth cutting further.
  split(kernel, std::max(least_turns, product(kernel.extents) / 3), pieces);
  return pieces;
}

}  // namespace ramie::detail
