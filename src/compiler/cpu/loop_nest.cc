#include "compiler/cpu/loop_nest.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kChunkCost = 1 << 14;
constexpr int64_t kMostTiledCost = 20;
constexpr int64_t kMostUnrolledCost = 100;
constexpr int64_t kLeastUnrolledTurns = 1 << 14;

constexpr int64_t kOperationsPerUnit = 4;  // The pool counts in eager operations, each a pass through memory.
constexpr int64_t kMostRows = 8;

constexpr int64_t kLargestUnrolled = 600;  // Instructions: beyond that, loops cost little and compile sooner.
constexpr int64_t kTypicalLanes = 8;
constexpr int64_t kLeastScatteredChunk = 64;  // Elements, so that threads seldom share a line of the cache.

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
  if (kernel.is_ordered() || kernel.reduced[nest.vector_loop] || kernel.cost() > kMostTiledCost ||
      !std::ranges::all_of(kernel.stores, [](const Store& store) { return store.combiner.has_value(); }))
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

/// Whether what the rows of a tile share is too much to keep in cache, unless it is used up a part at a time.
bool shares_much(const Kernel& kernel, int64_t tile_loop, const Machine& machine) {
  return std::ranges::any_of(kernel.body, [&](const Instruction& load) {
    if (load.kind != Instruction::load || load.address.steps[tile_loop] != 0) return false;
    auto bytes = static_cast<int64_t>(itemsize(load.dtype));
    for (int64_t loop = tile_loop; loop < std::ssize(kernel.extents); ++loop)
      bytes *= load.address.steps[loop] == 0 ? 1 : kernel.extents[loop];
    return bytes >= machine.l2_bytes / 4;
  });
}

void choose_tile(const Kernel& kernel, const Machine& machine, int64_t register_lanes, LoopNest& nest) {
  const int64_t loop = loop_to_tile(kernel, nest);
  if (loop < 0) return;
  const int64_t widest = machine.tile_bytes() / machine.vector_bytes;
  const auto all_lanes = static_cast<int64_t>(std::bit_ceil(static_cast<size_t>(kernel.extents[nest.vector_loop])));
  const int64_t lanes = std::min(all_lanes, register_lanes * std::max<int64_t>(widest / std::ssize(kernel.stores), 1));
  // A longer body needs more of the registers for itself.
  const int64_t accumulators = (kernel.cost() <= 6 ? 6 : 4) * widest;
  const int64_t most =
      std::min(kMostRows, accumulators / (ceil_div(lanes, register_lanes) * std::ssize(kernel.stores)));
  if (most < 2) return;
  const int64_t extent = kernel.extents[loop];
  nest.tile_loop = loop;
  nest.rows = static_cast<int>(ceil_div(extent, ceil_div(extent, most)));
  nest.lanes = static_cast<int>(lanes);
  nest.tiles_first = shares_much(kernel, loop, machine);
}

int64_t register_lanes_for(const Kernel& kernel, int64_t vector_bytes) {
  return vector_bytes / (std::ranges::count(kernel.body, float64, &Instruction::dtype) > 0 ? 8 : 4);
}

int64_t best_vector_loop(const Kernel& kernel, int64_t lanes) {
  int64_t best = std::ssize(kernel.extents) - 1;
  for (int64_t loop = 0; loop < std::ssize(kernel.extents); ++loop) {
    if (cost_along(kernel, loop, lanes) < cost_along(kernel, best, lanes)) best = loop;
  }
  return best;
}

/// Where loops run in order, only rows that lie together and share their index can go in vectors. Otherwise the last
/// loop that is kept, if any is, stands in with one lane.
void choose_ordered(const Kernel& kernel, int64_t register_lanes, LoopNest& nest) {
  const Shape kept = filter(range(0, std::ssize(kernel.extents)), ~kernel.reduced);
  const int64_t loop = nest.vector_loop = kept.empty() ? std::ssize(kernel.extents) - 1 : kept.back();
  const Store& store = kernel.stores[0];
  const bool index_varies = store.order == Store::scattered && kernel.dependences()[store.index][loop];
  const bool has_rows = !kept.empty() && store.address.steps[loop] == 1 && !index_varies;
  nest.lanes = has_rows ? static_cast<int>(lanes_along(kernel, loop, register_lanes)) : 1;
}

}  // namespace

int64_t looped_size(const Kernel& kernel, const LoopNest& nest, const Machine& machine) {
  constexpr int64_t kSizeOfALoop = 15;
  const bool has_tail = nest.vector_loop >= 0 && kernel.extents[nest.vector_loop] % nest.lanes != 0;
  const int64_t vectors = ceil_div(nest.lanes, register_lanes_for(kernel, machine.vector_bytes));
  return kernel.cost() * vectors * nest.rows * (nest.unroll + has_tail) + kSizeOfALoop * std::ssize(kernel.extents);
}

int64_t unrolled_size(const Kernel& kernel) {
  const std::vector<Mask> dependences = kernel.dependences();
  const auto points = [&](size_t i) { return product(filter(kernel.extents, dependences[i])); };
  const int64_t turns = product(kernel.extents);
  // An element takes instructions of its own unless whole rows are indexed.
  const auto indexing = [&](size_t index) { return 3 * std::max(points(index), ceil_div(turns, kTypicalLanes)); };
  int64_t size = 0;
  for (size_t i = 0; i < kernel.body.size(); ++i) {
    const Instruction& own = kernel.body[i];
    if (own.kind == Instruction::load && !own.operands.empty())
      size += indexing(own.operands[0]);
    else if (own.kind == Instruction::compute && !margin_of(kernel, own))
      size += ceil_div(points(i), kTypicalLanes) * cost_of(own.primitive);
  }
  for (const Store& store : kernel.stores) {
    const int64_t steps = store.order == Store::running ? product(filter(kernel.extents, kernel.reduced)) : 1;
    size += store.order == Store::scattered
                ? indexing(store.index)
                : (store.combiner ? 3 : 1) * std::max(steps, ceil_div(turns, kTypicalLanes));
  }
  return size;
}

bool is_unrolled(const Kernel& kernel, int64_t longest, const Machine& machine) {
  const int64_t turns = product(kernel.extents);
  if (turns <= kTypicalLanes) return true;
  if (turns > kMostUnrolledTurns || unrolled_size(kernel) > kLargestUnrolled) return false;
  const LoopNest nest = choose_loop_nest(kernel, machine);
  const bool has_whole_vectors = nest.lanes >= kTypicalLanes && kernel.extents[nest.vector_loop] % nest.lanes == 0;
  return (has_whole_vectors && !any(kernel.reduced) ? turns : kernel.extents[nest.vector_loop]) <= longest ||
         nest.lanes == 1 || scattered_accesses(kernel, nest.vector_loop) > 0;
}

LoopNest choose_loop_nest(const Kernel& kernel, const Machine& machine) {
  LoopNest nest;
  if (kernel.extents.empty()) return nest;
  const int64_t register_lanes = register_lanes_for(kernel, machine.vector_bytes);
  if (kernel.is_ordered()) {
    choose_ordered(kernel, register_lanes, nest);
  } else {
    nest.vector_loop = best_vector_loop(kernel, register_lanes);
    nest.lanes = static_cast<int>(lanes_along(kernel, nest.vector_loop, register_lanes));
  }
  const int64_t vector = nest.vector_loop;
  for (const int64_t loop : other_axes(std::ssize(kernel.extents), Shape{vector}))
    (kernel.reduced[loop] ? nest.inner : nest.outer).push_back(loop);
  choose_tile(kernel, machine, register_lanes, nest);
  if (!nest.inner.empty() && !kernel.reduced[vector] && !kernel.is_ordered() &&
      product(kernel.extents) >= kLeastUnrolledTurns) {
    nest.unroll = std::clamp<int64_t>(kMostUnrolledCost / (kernel.cost() * nest.rows), 1, 4);
    while (kernel.extents[nest.inner.back()] % nest.unroll != 0) --nest.unroll;
  }
  // A tile runs that much nearer the processor's peak.
  const int64_t lane_cost = (nest.tile_loop < 0 ? kernel.cost() : kernel.cost() * nest.rows / 8 + 1) *
                            product(pick(kernel.extents, nest.inner));
  const int64_t vectors = kernel.extents[vector] / nest.lanes;
  const bool scatters_rows = kernel.stores[0].order == Store::scattered && nest.lanes > 1;
  nest.inner.insert(kernel.reduced[vector] || scatters_rows ? nest.inner.end() : nest.inner.begin(), vector);
  int64_t chunk = nest.tiles_first ? 1 : ceil_div(kChunkCost, lane_cost * nest.lanes);
  if (scatters_rows) chunk = std::max(chunk, ceil_div(kLeastScatteredChunk, nest.lanes));
  nest.vectors_per_chunk = kernel.reduced[vector] ? vectors : std::min(vectors, chunk);
  nest.chunks = vectors == 0 ? 1 : ceil_div(vectors, nest.vectors_per_chunk);
  int64_t turn_bytes = 0;
  for (const Store& store : kernel.stores) turn_bytes += store.combiner ? 0 : itemsize(kernel.body[store.value].dtype);
  nest.streams = turn_bytes * product(kernel.extents) >= machine.l3_bytes;
  nest.tasks = nest.chunks;
  for (const int64_t loop : nest.outer) nest.tasks *= nest.turns(kernel, loop);
  nest.task_cost = ceil_div(lane_cost * kernel.extents[vector] / nest.chunks, kOperationsPerUnit);
  return nest;
}

}  // namespace ramie::detail::cpu
