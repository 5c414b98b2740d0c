#include "plugins/gpu/render/render.h"

#include "core/base/error.h"
#include "plugins/gpu/render/memory.h"

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kSmallIndex = 1 << 30;  // A GPU divides 64-bit integers many times slower.
constexpr int64_t kStepsPerPoll = 1024;

/// The text of a chain whose groups have rows.
class RowText {
 public:
  RowText(const Chain& chain, Memory memory, const Values& values, const Gpu& gpu, std::string stop)
      : chain_(chain), memory_(std::move(memory)), values_(values), gpu_(gpu), stop_(std::move(stop)) {
    for (const auto& [value, place] : chain.shared) {
      Memory::Place& own = memory_.places[value];
      own.shared = fmt::format("shared + {}", place.offset);
      own.row_bytes = place.row_bytes;
    }
    for (const Var value : chain.replicated) memory_.places[value].is_replicated = true;
  }

  std::string text() {
    std::string start;
    if (std::ranges::any_of(chain_.statements, [](const StatementPtr& each) { return may_not_end(*each); })) {
      start = fmt::format(
          "LOCAL int* const stopped = (LOCAL int*)(shared + {});\nuint steps = 0;\nif (LANE == 0) *stopped = "
          "0;\nBARRIER;\n",
          8 * chain_.threads);
    }
    return start + levels(chain_.levels, false);
  }

 private:
  std::string levels(const Levels& all, bool ends_in_barrier = true) {
    std::string text;
    for (const Block& level : all) {
      int64_t thread = 0;
      for (const StatementPtr& each : level) {
        if (each->is_leaf()) {
          text += leaf_text(*each, chain_, memory_, gpu_, thread);
          thread = (thread + Spread(*each, chain_.items_of(*each), chain_.threads).busy) % chain_.threads;
        } else {
          const auto* loop = std::get_if<Loop>(&each->action);
          text += "{\n" +
                  (!loop                       ? branch(std::get<Branch>(each->action))
                   : loop->condition == kNoVar ? scan(*loop, may_not_end(*each))
                                               : while_loop(*loop)) +
                  "}\n";
        }
      }
      if (&level != &all.back()) text += "BARRIER;\n";
    }
    return text + (ends_in_barrier ? "BARRIER;\n" : "");
  }

  std::string branch(const Branch& branch) {
    const std::string choice = fmt::format("choice{}", names_++);
    std::string text = fmt::format("const int {} = {};\n", choice, memory_.load(branch.index, int32, "0"));
    for (size_t i = 0; i < branch.cases.size(); ++i)
      text += (i + 1 < branch.cases.size() ? fmt::format("if ({} <= {}) ", choice, i) : "") + "{\n" +
              levels(branch.cases[i]) + (i + 1 < branch.cases.size() ? "} else " : "}\n");
    return text;
  }

  /// One thread reads the host's flag, so that all leave the loop together.
  std::string poll() const {
    return fmt::format("if (LANE == 0 && ++steps % {} == 0) *stopped = *(GLOBAL volatile int*){};\n", kStepsPerPoll,
                       stop_);
  }

  std::string while_loop(const Loop& loop) {
    const std::string test = levels(loop.test);
    return fmt::format("#pragma unroll 1\nwhile (true) {{\n{}if (!{} || *stopped) break;\n{}{}}}\n", test,
                       memory_.load(loop.condition, bool_, "0"), levels(loop.body), poll());
  }

  // A step would wait for its slices of the operands, so they come a step early, through registers.
  std::string scan(const Loop& loop, bool polls) {
    if (loop.length == 0) return "";
    const std::string step = fmt::format("step{}", names_++);
    const auto slice_at = [&](const Loop::Slice& slice, const std::string& which) {
      const std::string position = loop.reverse ? fmt::format("{} - ({})", loop.length - 1, which) : which;
      return fmt::format("({} + (long)({}) * {})", memory_.places.at(slice.stack).global, position,
                         values_.bytes(slice.value));
    };
    std::string registers, pointers, first, next, put;
    for (const Loop::Slice& slice : loop.slices) {
      Memory::Place& place = memory_.places[slice.value];
      place.global = fmt::format("slice{}", names_++);
      pointers += fmt::format("GLOBAL char* const {} = {};\n", place.global, slice_at(slice, step));
      if (slice.is_result || place.shared.empty()) continue;
      const auto size = static_cast<int64_t>((place.row_bytes > 0 ? place.row_bytes : values_.bytes(slice.value)) /
                                             itemsize(slice.dtype));
      const int64_t count = ceil_div(size * (place.row_bytes > 0 ? chain_.rows_per_group : 1), chain_.threads);
      const char* word = word_for(slice.dtype);
      const auto for_each = [&](const std::string& statement) {
        return fmt::format(
            "#pragma unroll\nfor (int u = 0; u < {}; ++u) {{ const int at = LANE + u * {}; if (at < {} * {}) {}; }}\n",
            count, chain_.threads, size, place.row_bytes > 0 ? "(last_row - first_row)" : "1", statement);
      };
      const auto fetch = [&](const std::string& which) {
        return for_each(fmt::format("next_{}[u] = ((GLOBAL {}*){})[first_row * {} + at]", place.global, word,
                                    slice_at(slice, which), place.row_bytes > 0 ? size : 0));
      };
      registers += fmt::format("{} next_{}[{}];\n", word, place.global, std::max<int64_t>(count, 1));
      first += fetch("0");
      next += fetch(step + " + 1");
      put += for_each(fmt::format("((LOCAL {}*)({}))[at] = next_{}[u]", word, place.shared, place.global));
    }
    return fmt::format(
        "{0}{1}#pragma unroll 1\nfor ({2} {3} = 0; {3} < {4}{5}; ++{3}) {{\n{6}{7}{8}{9}}}\n", registers, first,
        loop.length < kSmallIndex ? "int" : "long", step, loop.length, polls ? " && !*stopped" : "", pointers,
        put.empty() ? "" : fmt::format("{}if ({} + 1 < {}) {{\n{}}}\nBARRIER;\n", put, step, loop.length, next),
        levels(loop.body), polls ? poll() + "BARRIER;\n" : "");
  }

  const Chain& chain_;
  Memory memory_;
  const Values& values_;
  const Gpu& gpu_;
  std::string stop_;
  int names_ = 0;
};

/// The largest number that the statement's indices reach.
int64_t reach_of(const Statement& statement, const Values& values) {
  int64_t reach = std::max(statement.items, statement.turns);
  for (const Access& access : statement.accesses)
    reach = std::max(reach, static_cast<int64_t>(values.bytes(access.value)));
  if (const Nest* nest = statement.nest()) {
    Kernel(nest->kernel).for_each_address([&](const Affine& address) {
      reach = std::max({reach, address.greatest(nest->kernel.extents), -address.least(nest->kernel.extents)});
    });
  }
  return reach;
}

}  // namespace

std::shared_ptr<const Grid> grid_of(const std::vector<Chain>& chains, const Vars& buffers, const Values& values,
                                    const Gpu& gpu) {
  auto grid = std::make_shared<Grid>();
  Source& source = grid->source;
  int64_t reach = 0;
  for (const Chain& chain : chains) {
    Memory memory;
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (chain.global.contains(buffers[i])) memory.places[buffers[i]].global = fmt::format("b{}", i);
    }
    for (const StatementPtr& statement : chain.statements) {
      grid->may_not_end = grid->may_not_end || may_not_end(*statement);
      for_each_within(*statement, [&](const Statement& each) {
        reach = std::max(reach, reach_of(each, values));
        const auto* loop = std::get_if<Loop>(&each.action);
        grid->cost += static_cast<double>(loop ? std::max<int64_t>(loop->length, 1000) * each.size : each.items) *
                      static_cast<double>(each.turns * each.cost);
      });
    }
    // The count of rows is an argument where that lets one kernel serve any length.
    const bool is_plain = chains.size() == 1 && chain.statements.size() == 1 && chain.statements[0]->is_leaf();
    if (is_plain) grid->rows = chain.rows;
    const std::string first =
        chain.groups == 1 && !is_plain ? "0" : fmt::format("(index)group * {}", chain.rows_per_group);
    const std::string last = !is_plain && chain.rows % chain.rows_per_group == 0
                                 ? fmt::format("first_row + {}", chain.rows_per_group)
                                 : fmt::format("min(first_row + {}, (index){})", chain.rows_per_group,
                                               is_plain ? "rows" : std::to_string(chain.rows));
    const std::string text = chain.tile
                                 ? tile_text(chain, memory)
                                 : fmt::format("const index first_row = {}, last_row = {};\n", first, last) +
                                       RowText(chain, memory, values, gpu, fmt::format("b{}", buffers.size())).text();
    const bool is_last = &chain == &chains.back();
    source.body += fmt::format("{}{{\nconst uint group = GROUP - {};\n{}}}{}",
                               is_last ? "" : fmt::format("if (GROUP < {}) ", grid->groups + chain.groups),
                               grid->groups, text, is_last ? "\n" : " else ");
    grid->groups += chain.groups;
    source.shared_bytes = std::max(source.shared_bytes, chain.shared_bytes);
  }
  if (grid->groups > INT32_MAX)
    fail(R"(this work is too large for one launch on a GPU; split it, or use compute_on("host"))");
  if (!gpu.has_float64 && source.body.find("double") != std::string::npos)
    fail(R"(this device has no float64; use float32, or compute_on("host"))");
  source.body.insert(0,
                     fmt::format("typedef {0} index;\ntypedef u{0} uindex;\n", reach < kSmallIndex ? "int" : "long"));
  source.buffers = buffers.size() + grid->may_not_end;
  source.threads = chains[0].threads;
  grid->text =
      fmt::format("  {} groups of {} threads, {} rows, {} buffers and {} shared bytes, for about {:.0f} cycles\n{}",
                  grid->groups, source.threads, grid->rows, source.buffers, source.shared_bytes,
                  std::ranges::max(chains, {}, &Chain::time).time, source.body);
  return grid;
}

std::shared_ptr<const Grid> grid_of(const Gemm& gemm) {
  auto grid = std::make_shared<Grid>();
  grid->gemm = gemm;
  grid->cost = static_cast<double>(gemm.batch * gemm.m * gemm.n) * static_cast<double>(gemm.k) / kProductGain;
  grid->text = fmt::format("  {} products of {} by {} by {}, {} to {}{}", gemm.batch, gemm.m, gemm.k, gemm.n,
                           short_name(gemm.factors), short_name(gemm.result), gemm.tensorfloat32 ? " in TF32" : "");
  for (const Gemm::Factor& factor : {gemm.a, gemm.b})
    grid->text += fmt::format("; at {} by {} and {}{}", factor.offset, factor.batch_stride, factor.leading,
                              factor.is_transposed ? ", transposed" : "");
  grid->text += "\n";
  return grid;
}

}  // namespace ramie::detail::gpu
