#include "backends/cpu/backend.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <cstring>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/tables/operations.h"
#include "base/cgroup.h"
#include "base/error.h"
#include "compiler/compile.h"

namespace ramie::detail::cpu {
namespace {

constexpr size_t kCacheLine = 64;

void copy_whole(const Tensor& x, const Tensor& result) {
  if (x.data != result.data) std::memcpy(result.data, x.data, result.type->bytes());
}

class CpuBackend final : public Backend {
 public:
  CpuBackend() {
    struct sysinfo system = {};
    sysinfo(&system);
    capacity_ = std::min<size_t>(system.totalram * system.mem_unit, memory_limit().value_or(INT64_MAX)) +
                system.totalswap * system.mem_unit;
  }

  const char* kind() const override { return "cpu"; }
  size_t capacity() const override { return capacity_; }

  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    if (posix_memalign(&memory, bytes >= kHugePage ? kHugePage : kCacheLine, bytes) != 0) return nullptr;
    if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void free(void* memory, size_t /*bytes*/) override { std::free(memory); }

  void run(const Operation& op, std::span<const Tensor> all, int /*queue_id*/) override {
    if (op.primitive == Primitive::callback) return callback(op.as<attr::Callback>(), all);
    if (op.primitive == Primitive::print) return print(op.as<attr::Message>(), all);
    if (op.primitive == Primitive::check) return check(op.as<attr::Message>(), all[0], all.subspan(1));
    if (all.back().type->size() > 0) compute(op, all.first(all.size() - 1), all.back());
  }

  void run_on_tables(const Operation& op, const Tensors& tensors, const TableCall& call) override {
    const auto& how = op.as<attr::OnTables>();
    switch (op.primitive) {
      case Primitive::table_lookup: return table_lookup(how, tensors, call);
      case Primitive::table_dots: return table_dots(how, tensors, call);
      case Primitive::table_gradient: return table_gradient(how, tensors, call);
      case Primitive::table_norm: return table_norm(how, tensors, call);
      case Primitive::table_dense: return table_dense(how, tensors, call);
      default: return table_update(how, tensors, call);
    }
  }

  std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads) override {
    return detail::compile(program, separate, threads, code_generator());
  }

 private:
  static void compute(const Operation& op, std::span<const Tensor> in, const Tensor& result) {
    if (is_arithmetic(op.primitive)) return arithmetic(op.primitive, in.front(), in.back(), result);
    switch (op.primitive) {
      case Primitive::select: return select(in[0], in[1], in[2], result);
      case Primitive::convert: return convert(in[0], result);
      case Primitive::constant:
        std::memcpy(result.data, &op.as<attr::Constant>().value.bits, result.type->bytes());
        return;
      case Primitive::iota: return iota(result);
      case Primitive::broadcast:
      case Primitive::transpose:
      case Primitive::slice:
      case Primitive::reverse: return copy_view(op, in[0], result);
      case Primitive::pad: return pad(op.as<attr::Pad>(), in[0], result);
      case Primitive::concatenate: return concatenate(op.as<attr::Concatenate>().axis, in, result);
      case Primitive::gather: return gather(op.as<attr::Gather>(), in[0], in[1], result);
      case Primitive::scatter: copy_whole(in[0], result); return scatter(op.as<attr::Scatter>(), in[1], in[2], result);
      case Primitive::reduce: return reduce(op.as<attr::Reduce>(), in[0], result);
      case Primitive::cumulative: return cumulative(op.as<attr::Cumulative>(), in[0], result);
      case Primitive::argsort: return argsort(op.as<attr::Argsort>(), in[0], result);
      case Primitive::matmul: return matmul(in[0], in[1], result);
      case Primitive::convolution: return convolution(op.as<attr::Convolution>(), in[0], in[1], result);
      case Primitive::factorize: return factorize(op.as<attr::Factorize>(), in[0], result);
      case Primitive::triangular_solve: return triangular_solve(op.as<attr::Triangular>(), in[0], in[1], result);
      default: internal_error("a primitive has no kernel");
    }
  }

  size_t capacity_;
};

}  // namespace

Backend& backend() {
  static auto* const instance = new CpuBackend;  // Never destroyed: arrays in static storage may outlive any static.
  return *instance;
}

}  // namespace ramie::detail::cpu
