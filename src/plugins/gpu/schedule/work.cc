#include "plugins/gpu/schedule/work.h"

#include "core/base/error.h"
#include "plugins/gpu/render/render.h"
#include "plugins/gpu/schedule/contractions.h"
#include "plugins/gpu/schedule/cost.h"
#include "plugins/gpu/schedule/walks.h"

namespace ramie::detail::gpu {
namespace {

using P = Primitive;

constexpr int64_t kLargestLoop = 12'000;     // In simple operations. A compiler takes seconds for it.
constexpr size_t kLargestCopied = 32 << 10;  // More is not copied where it can be updated in place.

bool has_statements(P primitive) {
  return primitive == P::scatter || primitive == P::argsort || primitive == P::matmul || primitive == P::convolution;
}

class GpuPolicy final : public loops::Policy {
 public:
  GpuPolicy(Values& values, const Gpu& gpu) : values_(values), gpu_(gpu) {}

  void add_node(Task task, loops::Translator& into) override {
    const P primitive = task.node->op.primitive;
    if (primitive == P::factorize || primitive == P::triangular_solve) {
      const Scope scope(name_of(primitive), task.node->where, Scope::Kind::replay);
      fail(
          R"(this takes LAPACK, as do eigh, svd, complex matrices and those beyond 8 x 8, and {} is on a GPU; use compute_on("host"))",
          to_string(task.views[0].type));
    }
    if (!has_statements(primitive)) return into.leave(std::move(task));
    if (task.views.back().type.size() == 0) return;
    if (primitive == P::argsort) return into.add(argsort(task, values_), task);
    if (primitive != P::scatter) return add_product(task, into);
    into.add_copy(task.reads[0], task.writes[0], task.views[0].type.dtype, true);
    into.add(sorted_scatter(task, values_), task);
  }

  std::optional<FusionLimits> limits_within(const Task& control) override {
    const Operation& op = control.node->op;
    const auto has_code = [](const Program& /*program*/, const Node& node) {
      return has_statements(node.op.primitive);
    };
    if (control.reads.size() + control.writes.size() >= gpu_.most_buffers / 2 ||
        op.programs.back()->nodes().size() >= kLargestLoop || !loops::can_be_statement(op, has_code))
      return {};
    return FusionLimits{.most_picks = kMostUnsortedPicks};
  }

  bool keeps_whole(const StatementPtr& control) override {
    const Layouts layouts{values_, gpu_};
    if (control->size > kLargestLoop) return false;
    const Chain chain = layouts.best({control});
    return chain.time <=
               time_from_the_host(*control, [&](const StatementPtr& leaf) { return layouts.best({leaf}).time; }) +
                   kLaunchTime &&
           chain.global.size() < gpu_.most_buffers / 2;
  }

  Levels arrange(const Block& body) const override { return in_levels(body); }
  bool leaves_copy(size_t bytes, bool is_updated) const override { return is_updated && bytes > kLargestCopied; }

 private:
  void add_product(const Task& task, loops::Translator& into) const {
    if (const std::optional<Gemm> gemm = into.is_outermost() && gpu_.has_blas ? as_gemm(task) : std::nullopt)
      return into.leave({.launches = {grid_of(*gemm)}, .reads = task.reads, .writes = task.writes, .ops = task.ops});
    const Kernel kernel = as_sum_of_products(task);
    const StatementPtr whole = make_nest({kernel, true}, concat(task.reads, task.writes), values_);
    const std::optional<Tiling> tiling = into.is_outermost() ? best_tiling(*whole, gpu_, true) : std::nullopt;
    if (!tiling || tiling->splits == 1 || Layouts{values_, gpu_}.best({whole}).time < tiling->time)
      return into.add({whole}, task);

    // Too few results to fill the device: groups share each sum, and a second statement adds up their parts.
    const Var parts = values_.add(tiling->splits * values_.bytes(task.writes[0]));
    into.add({make_nest({kernel, true, tiling->splits}, concat(task.reads, Vars{parts}), values_)}, task);
    const Instruction load{
        .kind = Instruction::load, .dtype = kernel.body.back().dtype, .address = {0, {1, whole->items}}};
    const Kernel sum{{whole->items, tiling->splits}, {false, true}, {load}, {{1, 0, {0, {1, 0}}, P::add}}};
    into.add({make_nest({sum}, {parts, task.writes[0]}, values_)}, {.ops = {P::reduce}});
  }

  Values& values_;
  const Gpu& gpu_;
};

}  // namespace

std::list<Work> work_of(std::vector<Task> tasks, Values& values, const Gpu& gpu) {
  GpuPolicy policy(values, gpu);
  loops::Translator translator(values, policy);
  for (Task& task : tasks) translator.add(std::move(task));
  return std::move(translator.work);
}

}  // namespace ramie::detail::gpu
