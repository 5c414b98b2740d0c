#include "backends/cpu/codegen/loop_nest.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kChunkCost = 1 << 14;

/// The loads and stores that must go a lane at a time if `loop` is the vector loop.
int64_t scattered_accesses(const Kernel& kernel, int64_t loop) {
  Mask varies;
  int64_t count = 0;
  for (const Instruction& instruction : kernel.body) {
    const bool by_operand =
        std::ranges::any_of(instruction.operands, [&](size_t operand) -> bool { return varies[operand]; });
    const int64_t step = instruction.address.steps.empty() ? 0 : instruction.address.steps[loop];
    varies.push_back(by_operand || step != 0);
    count += instruction.kind == Instruction::load && (by_operand || (step != 0 && step != 1));
  }
  for (const Store& store : kernel.stores) count += !store.combiner && store.address.steps[loop] > 1 ? 2 : 0;
  return count;
}

/// The estimated operations for each turn of the nest, with `loop` as the vector loop.
double cost_along(const Kernel& kernel, int64_t loop, int64_t lanes) {
  const int64_t extent = kernel.extents[loop];
  const double filled = static_cast<double>(extent) / static_cast<double>(ceil_div(extent, lanes));
  const auto reduced = static_cast<double>(product(filter(kernel.extents, kernel.reduced)));
  double cost =
      static_cast<double>(kernel.cost()) / filled + 2.0 * static_cast<double>(scattered_accesses(kernel, loop));
  for (const Store& store : kernel.stores) {
    if (store.combiner) cost += (kernel.reduced[loop] ? 8.0 : store.address.steps[loop] > 1 ? 2.0 : 0.0) / reduced;
  }
  return cost;
}

/// Several registers to a vector give the processor independent work, where the body is short enough to repeat.
int64_t lanes_along(const Kernel& kernel, int64_t loop, int64_t register_lanes) {
  const int64_t extent = kernel.extents[loop];
  const int64_t cost = kernel.cost();
  const int64_t registers = scattered_accesses(kernel, loop) > 0 || cost > 100 ? 1
                            : any(kernel.reduced) && cost <= 16                ? 4
                                                                               : 2;
  int64_t lanes = registers * register_lanes;
  while (lanes > register_lanes && extent % lanes != 0 && extent < 8 * lanes) lanes /= 2;
  return std::min(lanes, static_cast<int64_t>(std::bit_ceil(static_cast<size_t>(extent))));
}

/// The outer loop, if any, along which a short reduction would load the same vectors again, as a matrix product does.
int64_t loop_to_tile(const Kernel& kernel, const LoopNest& nest) {
  if (kernel.reduced[nest.vector_loop] || kernel.stores.size() != 1 || !kernel.stores[0].combiner || kernel.cost() > 6)
    return -1;
  for (size_t i = nest.outer.size(); i-- > 0;) {
    const auto is_shared = [&](const Instruction& load) {
      return load.kind == Instruction::load && load.address.steps[nest.outer[i]] == 0 &&
             load.address.steps[nest.vector_loop] == 1;
    };
    if (std::ranges::any_of(kernel.body, is_shared)) return nest.outer[i];
  }
  return -1;
}

/// Six rows fill the registers. Fewer are better where the last tile would repeat much of the one before.
int rows_in_tile(int64_t extent) {
  const auto work = [&](int64_t rows) {
    return static_cast<double>(ceil_div(extent, rows)) * (static_cast<double>(rows) + 0.5);
  };
  return static_cast<int>(std::min(extent, std::ranges::min({int64_t{6}, int64_t{5}, int64_t{4}}, {}, work)));
}

}  // namespace

LoopNest choose_loop_nest(const Kernel& kernel, int vector_bytes) {
  LoopNest nest;
  if (kernel.extents.empty()) return nest;
  const bool has_doubles = std::ranges::count(kernel.body, float64, &Instruction::dtype) > 0;
  const int64_t register_lanes = vector_bytes / (has_doubles ? 8 : 4);
  const Shape loops = range(0, std::ssize(kernel.extents));
  int64_t& vector = nest.vector_loop = loops.back();
  for (const int64_t loop : loops) {
    if (cost_along(kernel, loop, register_lanes) < cost_along(kernel, vector, register_lanes)) vector = loop;
  }
  nest.lanes = static_cast<int>(lanes_along(kernel, vector, register_lanes));

  for (const int64_t loop : loops) {
    if (loop != vector) (kernel.reduced[loop] ? nest.inner : nest.outer).push_back(loop);
  }
  nest.tile_loop = loop_to_tile(kernel, nest);
  if (nest.tile_loop >= 0) {
    nest.rows = rows_in_tile(kernel.extents[nest.tile_loop]);
    nest.lanes = static_cast<int>(std::min<int64_t>(nest.lanes, register_lanes * (vector_bytes == 64 ? 4 : 2)));
  }
  // A tile does several rows in about the time that one would take alone.
  const int64_t lane_cost = (nest.tile_loop < 0 ? kernel.cost() : 1) * product(pick(kernel.extents, nest.inner));
  const int64_t vectors = kernel.extents[vector] / nest.lanes;
  nest.inner.insert(kernel.reduced[vector] ? nest.inner.end() : nest.inner.begin(), vector);
  nest.vectors_per_chunk =
      kernel.reduced[vector] ? vectors : std::min(vectors, ceil_div(kChunkCost, lane_cost * nest.lanes));
  nest.chunks = vectors == 0 ? 1 : ceil_div(vectors, nest.vectors_per_chunk);
  nest.tasks = nest.chunks;
  for (const int64_t loop : nest.outer) nest.tasks *= nest.turns(kernel, loop);
  nest.task_cost = lane_cost * kernel.extents[vector] / nest.chunks;
  return nest;
}

}  // namespace ramie::detail::cpu
