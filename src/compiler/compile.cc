#include "compiler/compile.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "compiler/budget/budget.h"
#include "compiler/cpu/generate.h"
#include "compiler/lowering.h"
#include "compiler/packings.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "core/base/error.h"
#include "core/base/settings.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

struct Pass {
  const char* name;
  ProgramPtr (*run)(const Program&, const Target&);
};

template <ProgramPtr (*Run)(const Program&)>
ProgramPtr on_any(const Program& program, const Target& /*target*/) {
  return Run(program);
}

/// A pass that suits a processor's caches and vectors. Beside an accelerator it is for the host regions alone.
template <ProgramPtr (*Run)(const Program&, const Target&)>
ProgramPtr on_cpu(const Program& program, const Target& target) {
  if (!target.accelerator) return Run(program, target);
  return Rewriter::rewrite(program, [&](Rewriter& r, Operation op, const Vars& operands) {
    if (op.primitive == Primitive::compute_on) op.programs[0] = Run(op.program(), target);
    return r.keep(op, operands);
  });
}

ProgramPtr on_accelerator(const Program& program, const Target& target) {
  return target.accelerator ? target.accelerator->prepare(program) : program.shared_from_this();
}

ProgramPtr clean_up(const Program& program) { return prune(*simplify(program)); }

constexpr Pass kCleanUp = {"simplify", on_any<clean_up>};

// Most passes leave views, repeats and dead code behind them, and the next match only what is free of those.
constexpr Pass kPasses[] = {
    // First one flat program, so that nothing stops at the border of a call.
    {"inline_calls", on_any<inline_calls>},
    {"expand_small_matrices", expand_small_matrices},
    kCleanUp,

    // These move work between loops and devices. They look for matmul, all_reduce and move, so those must still be
    // whole.
    {"bucket_reductions", on_any<bucket_reductions>},
    {"fetch_late", on_any<fetch_late>},
    {"gather_products", on_any<gather_products>},

    // Algebra. Small products become sums so that they can be factored, and factoring makes new products.
    {"expand_small_products", on_any<expand_small_products>},
    kCleanUp,
    {"factor_sums", factor_sums},
    {"expand_small_products", on_any<expand_small_products>},

    // The products that are left are final, so each target can choose their form.
    {"pair_halves", on_cpu<pair_halves>},
    {"for_accelerator", on_accelerator},

    // Loops get their order, and lose their invariants, before tiling looks at what they hold.
    {"delay_updates", on_any<delay_updates>},
    {"hoist_invariants", on_any<hoist_invariants>},
    kCleanUp,

    {"batch_steps", on_cpu<batch_steps>},
    kCleanUp,
    // Rounding is settled before anything is repeated, so that every copy of a value has the same bits.
    {"fuse_multiply_adds", on_any<fuse_multiply_adds>},
    {"tile_rows", on_cpu<tile_rows>},
    {"unroll_jacobians", on_cpu<unroll_jacobians>},
    kCleanUp,

    // Layouts depend on the sizes of the tiles. A weight that a tile packs is the same for all, so it is hoisted.
    {"move_long_axes_last", on_cpu<move_long_axes_last>},
    kCleanUp,
    {"expand_convolutions", on_cpu<expand_convolutions>},
    {"pack_factors", on_cpu<pack_factors>},
    {"hoist_invariants", on_any<hoist_invariants>},

    // Only now are all the sums known, the products' too, and how long each is.
    {"block_reductions", block_reductions},
    {"widen_scatters", on_cpu<widen_scatters>},
    kCleanUp,

    // The order is final. Without its barrier, recomputed work would be merged with the original, so that goes last.
    {"update_resources_last", on_any<update_resources_last>},
    {"remove_barriers", on_any<remove_barriers>},
};

/// Each function is for the CPU or for the accelerator.
std::vector<Executable::Function> generate(const std::vector<CodePtr>& codes, const Target& target) {
  const Mask for_cpu =
      mask_of(codes, [](const CodePtr& code) { return !!dynamic_cast<const cpu::Function*>(code.get()); });
  std::vector<Executable::Function> own = cpu::generate(filter(codes, for_cpu), target);
  return target.accelerator ? spread(own, for_cpu, target.accelerator->generate(filter(codes, ~for_cpu))) : own;
}

/// Writes each stage of one compilation into the folder that the setting `dump` names.
class Dump {
 public:
  bool wanted() const { return !folder_.empty(); }

  void write(const char* stage, const std::string& text) {
    const auto path = folder_ / fmt::format("{}-{:04}-{:02}-{}.txt", getpid(), compilation_, stage_++, stage);
    std::error_code ignored;  // The write then fails, and says so.
    std::filesystem::create_directories(folder_, ignored);
    if (!(std::ofstream(path) << text << std::flush)) fail("cannot write the dump {}", path.string());
  }

 private:
  static inline std::atomic<int> compilations = 0;
  std::filesystem::path folder_ = text_setting("dump");
  int compilation_ = compilations++;
  int stage_ = 0;
};

}  // namespace

Lowered plan_program(const Program& program, size_t separate, const Target& whole) {
  Dump dump;
  if (dump.wanted()) dump.write("traced", to_string(program));
  const auto plan = [&](const Program& candidate, int64_t shrinking = 1) {
    Target target = whole;
    target.block_bytes /= shrinking;
    ProgramPtr current;
    for (const Pass& pass : kPasses) {
      current = pass.run(current ? *current : candidate, target);
      if (dump.wanted()) dump.write(pass.name, to_string(*current));
    }
    if (separate > 0) current = separate_results(*current, separate);
    verify(*current);
    const bool saves_memory = program.uses(Primitive::budget) || program.uses(Primitive::checkpoint);
    Lowered made = lower(*current, target, saves_memory);
    if (const Mask packed = packed_inputs(*current); any(packed) && !saves_memory && !target.accelerator) {
      made.executable.optimized = current;
      made.executable.packed_inputs = packed;
    }
    return made;
  };
  Lowered lowered =
      program.uses(Primitive::budget) ? fit_to_budget(clean_up(*inline_calls(program)), plan) : plan(program);
  if (dump.wanted()) dump.write("kernels", lowered.executable.listing);
  return lowered;
}

std::shared_ptr<const Executable> with_code(Lowered lowered, const Target& target) {
  lowered.executable.functions = generate(lowered.codes, target);
  lowered.executable.machine = static_cast<const Machine&>(target);
  return std::make_shared<Executable>(std::move(lowered.executable));
}

}  // namespace ramie::detail
