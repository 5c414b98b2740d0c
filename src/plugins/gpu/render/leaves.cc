#include "plugins/gpu/render/nest_code.h"
#include "plugins/gpu/render/render.h"

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kMostEarlyLoads = 16;  // Each takes a register.
constexpr int64_t kMostUnrolledCost = 256;
constexpr int64_t kFanIn = 16;

/// The text of a nest for one group, whose items go from `begin` up to `end`.
class NestText {
 public:
  NestText(const Statement& leaf, const Chain& chain, const Memory& memory, const Gpu& gpu)
      : leaf_(leaf),
        code_(leaf, memory),
        threads_(chain.threads),
        warp_(gpu.warp),
        spread_(leaf, chain.items_of(leaf), chain.threads) {}

  std::string text() const {
    if (std::ranges::none_of(code_.kernel.stores, [](const Store& store) { return store.combiner.has_value(); }))
      return turns("item", code_.kept, "begin + lane", "end", threads_, spread_.passes);
    if (leaf_.is_ordered()) return ordered_text(code_.kernel.stores[0]);
    const int64_t slots = threads_ / spread_.lanes;
    std::string starts, ends;
    for (const Store& store : code_.kernel.stores) {
      if (!store.combiner) continue;
      const DType dtype = code_.dtype(store.value);
      starts += fmt::format("{} total{} = {};\n", type_name(dtype), store.buffer,
                            constant(identity_of(*store.combiner, dtype)));
      ends += combine_lanes(store) + "if (item < end && part == 0) " +
              code_.store(store, fmt::format("total{}", store.buffer));
    }
    return fmt::format(R"(const int slot = lane {0}, part = lane {1};
#pragma unroll 1
for (index pass = 0; pass < {2}; ++pass) {{
const index item = begin + pass * {3} + slot;
{4}{5}if (item < end) {{
{6}}}
{7}}}
)",
                       spread_.are_adjacent ? fmt::format("/ {}", spread_.lanes) : fmt::format("% {}", slots),
                       spread_.are_adjacent ? fmt::format("% {}", spread_.lanes) : fmt::format("/ {}", slots),
                       spread_.passes, slots, code_.counters(code_.kept, "item"), starts,
                       turns("turn", code_.reduced, "part", std::to_string(leaf_.turns), spread_.lanes, spread_.turns),
                       ends);
  }

 private:
  /// A thread has all the turns of an item.
  std::string ordered_text(const Store& store) const {
    const DType dtype = code_.dtype(store.value);
    const std::string start = store.order == Store::running
                                  ? fmt::format("{} total{} = {};\n", type_name(dtype), store.buffer,
                                                constant(identity_of(*store.combiner, dtype)))
                                  : "";
    return fmt::format("for (index item = begin + lane; item < end; item += {}) {{\n{}{}{}}}\n", threads_,
                       code_.counters(code_.kept, "item"), start,
                       turns("turn", code_.reduced, "0", std::to_string(leaf_.turns), 1, leaf_.turns));
  }

  bool is_early(size_t instruction) const {
    const Instruction& own = code_.kernel.body[instruction];
    return own.kind == Instruction::load && own.operands.empty();
  }

  /// A thread's loop, of at most `count` turns. Several turns issue their loads before any stores, which the compiler
  /// cannot do itself, since a result may be written over an operand.
  std::string turns(const char* name, const Shape& loops, std::string_view first, std::string_view last, int64_t stride,
                    int64_t count) const {
    const Shape early = filter(range(0, std::ssize(code_.kernel.body)),
                               mask_of(range(0, std::ssize(code_.kernel.body)), [&](size_t i) { return is_early(i); }));
    const int64_t most = std::clamp<int64_t>(
        std::min(kMostEarlyLoads / std::max<int64_t>(std::ssize(early), 1), kMostUnrolledCost / leaf_.cost), 1,
        std::min<int64_t>(threads_, 8));
    const int64_t rounds = ceil_div(count, most),
                  together = ceil_div(std::max<int64_t>(count, 1), std::max<int64_t>(rounds, 1));
    const auto each_turn = [&](const std::string& body) {
      return fmt::format(
          "#pragma unroll\nfor (int u = 0; u < {0}; ++u) {{\nconst index {1} = {2} + (trip * {0} + u) * {3};\nif ({1} "
          "< {4}) {{\n{5}{6}}}\n}}\n",
          together, name, first, stride, last, code_.counters(loops, name), body);
    };
    std::string registers, loads, rest;
    for (size_t i = 0; i < code_.kernel.body.size(); ++i) {
      if (together > 1 && is_early(i)) {
        registers += fmt::format("{} early{}[{}];\n", type_name(code_.dtype(i)), i, together);
        loads += fmt::format("early{}[u] = {};\n", i, code_.expression(i));
        rest += code_.definition(i, fmt::format("early{}[u]", i));
      } else {
        rest += code_.definition(i);
      }
    }
    for (const Store& store : code_.kernel.stores)
      rest += store.combiner ? accumulate(store) : code_.store(store, fmt::format("v{}", store.value));
    return fmt::format("#pragma unroll 1\nfor (index trip = 0; trip < {}; ++trip) {{\n{}{}{}}}\n", rounds, registers,
                       loads.empty() ? "" : each_turn(loads), each_turn(rest));
  }

  std::string combine(const Store& store, const std::string& term) const {
    const DType dtype = code_.dtype(store.value);
    const std::string total = fmt::format("total{}", store.buffer);
    return fmt::format("{{ const {} term = {}; {} = {}; }}\n", type_name(dtype), term, total,
                       compute(*store.combiner, dtype, dtype, {total, "term"}));
  }

  std::string accumulate(const Store& store) const {
    if (store.order == Store::scattered) return code_.scatter(store);
    if (store.order == Store::running)
      return combine(store, fmt::format("v{}", store.value)) + code_.store(store, fmt::format("total{}", store.buffer));
    const Instruction& term = code_.kernel.body[store.value];
    if (!leaf_.nest()->is_product || !is_floating(term.dtype)) return combine(store, fmt::format("v{}", store.value));
    return fmt::format("total{0} = fma(v{1}, v{2}, total{0});\n", store.buffer, term.operands[0], term.operands[1]);
  }

  /// Leaves the total with an item's first lane. Within a warp lanes exchange registers, and beyond it use memory.
  std::string combine_lanes(const Store& store) const {
    int64_t distance = spread_.are_adjacent ? 1 : threads_ / spread_.lanes;
    const int64_t nearest = distance, span = distance * spread_.lanes;
    std::string text;
    for (; distance < std::min(span, warp_); distance *= 2)
      text += combine(store, fmt::format("SHUFFLE(total{}, {})", store.buffer, distance));
    const std::string scratch = fmt::format("((LOCAL {}*)shared)", type_name(code_.dtype(store.value)));
    for (; distance < span; distance *= kFanIn) {
      const int64_t reach = std::min(span, distance * kFanIn);
      text += fmt::format(
          "if (part % {0} == 0) {1}[lane] = total{2};\nBARRIER;\nif (part % {3} == 0) for (int other = {4}; other < "
          "{5}; other += {4}) {6}BARRIER;\n",
          distance / nearest, scratch, store.buffer, reach / nearest, distance, reach,
          combine(store, scratch + "[lane + other]"));
    }
    return text;
  }

  const Statement& leaf_;
  NestCode code_;
  int64_t threads_, warp_;
  Spread spread_;
};

std::string walk_text(const Statement& leaf, const Chain& chain, const Memory& memory) {
  const scalar::Code& code = std::get<Walk>(leaf.action).code;
  const auto access = [&](const scalar::Instruction& own, const std::vector<std::string>& operands) {
    const Var value = leaf.accesses[own.buffer].value;
    return own.opcode == scalar::Opcode::load ? memory.load(value, own.dtype, operands[0])
                                              : memory.store(value, own.dtype, operands[0], operands[1]);
  };
  return fmt::format("for ({} s0 = begin + lane; s0 < end; s0 += {}) {{\n{}}}\n", type_name(code[0].dtype),
                     chain.threads, statements_of(code, access));
}

}  // namespace

std::string leaf_text(const Statement& leaf, const Chain& chain, const Memory& memory, const Gpu& gpu,
                      int64_t first_thread) {
  const std::string range = chain.is_replicated(leaf)
                                ? fmt::format("begin = 0, end = {}", leaf.items)
                                : fmt::format("begin = first_row * {0}, end = last_row * {0}", leaf.items / chain.rows);
  const std::string body = leaf.nest() ? NestText(leaf, chain, memory, gpu).text() : walk_text(leaf, chain, memory);
  return fmt::format("{{\nconst int lane = (uint)(LANE + {}) % {};\nconst index {};\n{}}}\n",
                     (chain.threads - first_thread) % chain.threads, chain.threads, range, body);
}

}  // namespace ramie::detail::gpu
