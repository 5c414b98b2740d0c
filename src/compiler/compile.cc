#include "compiler/compile.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "base/settings.h"
#include "compiler/budget/budget.h"
#include "compiler/lowering.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rewriter.h"
#include "ir/prune.h"

namespace ramie::detail {
namespace {

struct Pass {
  const char* name;
  ProgramPtr (*run)(const Program&, const Machine&);
};

template <ProgramPtr (*Run)(const Program&)>
ProgramPtr on_any(const Program& program, const Machine& /*machine*/) {
  return Run(program);
}

/// A pass that suits a processor's caches and vectors. Beside an accelerator it is for the host regions alone.
template <ProgramPtr (*Run)(const Program&, const Machine&)>
ProgramPtr on_cpu(const Program& program, const Machine& machine) {
  if (!machine.accelerator) return Run(program, machine);
  return Rewriter::rewrite(program, [&](Rewriter& r, Operation op, const Vars& operands) {
    if (op.primitive == Primitive::compute_on) op.programs[0] = Run(op.program(), machine);
    return r.keep(op, operands);
  });
}

ProgramPtr on_accelerator(const Program& program, const Machine& machine) {
  return machine.accelerator ? machine.accelerator->prepare(program) : program.shared_from_this();
}

ProgramPtr clean_up(const Program& program) { return prune(*simplify(program)); }

// clang-format off
constexpr Pass kPasses[] = {
    {"inline_calls", on_any<inline_calls>},
    {"expand_small_matrices", on_any<expand_small_matrices>},
    {"simplify", on_any<clean_up>},
    {"bucket_reductions", on_any<bucket_reductions>},
    {"fetch_late", on_any<fetch_late>},
    {"gather_products", on_any<gather_products>},
    {"expand_small_products", on_any<expand_small_products>},
    {"simplify", on_any<clean_up>},
    {"factor_sums", factor_sums},
    {"expand_small_products", on_any<expand_small_products>},
    {"pair_halves", on_cpu<pair_halves>},
    {"for_accelerator", on_accelerator},
    {"delay_updates", on_any<delay_updates>},
    {"hoist_invariants", on_any<hoist_invariants>},
    {"simplify", on_any<clean_up>},
    {"fuse_multiply_adds", on_any<fuse_multiply_adds>},
    {"tile_rows", on_cpu<tile_rows>},
    {"simplify", on_any<clean_up>},
    {"move_long_axes_last", on_any<move_long_axes_last>},
    {"simplify", on_any<clean_up>},
    {"pack_factors", on_cpu<pack_factors>},
    {"hoist_invariants", on_any<hoist_invariants>},
    {"block_reductions", block_reductions},
    {"simplify", on_any<clean_up>},
    {"update_tables_last", on_any<update_tables_last>},
    {"remove_barriers", on_any<remove_barriers>},
};
// clang-format on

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

std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads,
                                          const CodeGenerator& generator) {
  Dump dump;
  if (dump.wanted()) dump.write("traced", to_string(program));
  const auto plan = [&](const Program& candidate, int64_t shrinking = 1) {
    Machine machine = generator.machine(threads);
    machine.block_bytes /= shrinking;
    ProgramPtr current;
    for (const Pass& pass : kPasses) {
      current = pass.run(current ? *current : candidate, machine);
      if (dump.wanted()) dump.write(pass.name, to_string(*current));
    }
    if (separate > 0) current = separate_results(*current, separate);
    verify(*current);
    return lower(*current, machine, program.uses(Primitive::budget) || program.uses(Primitive::checkpoint));
  };
  Lowered lowered =
      program.uses(Primitive::budget) ? fit_to_budget(clean_up(*inline_calls(program)), plan) : plan(program);
  if (dump.wanted()) dump.write("kernels", lowered.executable.listing);
  lowered.executable.functions = generator.generate(lowered.codes);
  return std::make_shared<Executable>(std::move(lowered.executable));
}

}  // namespace ramie::detail
