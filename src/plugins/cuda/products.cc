#include "plugins/cuda/products.h"

#include "core/base/error.h"

// cuBLASLt is column-major, so it is asked for transpose(result) = transpose(b) transpose(a).

namespace ramie::detail::cuda {
namespace {

constexpr std::uint64_t kWorkspaceBytes = 32 << 20;  // What its manual advises from Hopper on.
constexpr std::uint32_t kFullAlignment = 16;

using Owned = std::shared_ptr<void>;

void check_blas(int status) {
  if (status == Blas::CUBLAS_STATUS_ALLOC_FAILED) fail<OutOfMemoryError>("the GPU has no memory for cuBLASLt");
  if (status != 0) fail("cuBLASLt failed with error {}", status);
}

Owned create(const auto& make, int (*destroy)(void*), auto... arguments) {
  void* made = nullptr;
  check_blas(make(&made, arguments...));
  return {made, destroy};
}

void set(const auto& setter, const Owned& object, int attribute, auto value) {
  check_blas(setter(object.get(), attribute, &value, sizeof value));
}

int type_code(DType dtype) {
  return dtype == float64    ? Blas::CUDA_R_64F
         : dtype == float16  ? Blas::CUDA_R_16F
         : dtype == bfloat16 ? Blas::CUDA_R_16BF
                             : Blas::CUDA_R_32F;
}

Owned layout_of(DType dtype, int64_t rows, int64_t columns, const gpu::Gemm::Factor& x, int64_t batch) {
  if (!x.is_transposed) std::swap(rows, columns);
  Owned layout = create(blas().cublasLtMatrixLayoutCreate, blas().cublasLtMatrixLayoutDestroy, type_code(dtype), rows,
                        columns, x.leading);
  set(blas().cublasLtMatrixLayoutSetAttribute, layout, Blas::CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
      static_cast<std::int32_t>(batch));
  set(blas().cublasLtMatrixLayoutSetAttribute, layout, Blas::CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
      batch > 1 ? x.batch_stride : 0);
  return layout;
}

}  // namespace

class Products::Product final : public Callee {
 public:
  Product(Products& owner, const gpu::Gemm& gemm)
      : owner_(owner),
        gemm_(gemm),
        operation_(create(blas().cublasLtMatmulDescCreate, blas().cublasLtMatmulDescDestroy,
                          gemm.result == float64 ? Blas::CUBLAS_COMPUTE_64F
                          : gemm.tensorfloat32   ? Blas::CUBLAS_COMPUTE_32F_FAST_TF32
                                                 : Blas::CUBLAS_COMPUTE_32F,
                          type_code(gemm.result))),
        a_(layout_of(gemm.factors, gemm.m, gemm.k, gemm.a, gemm.batch)),
        b_(layout_of(gemm.factors, gemm.k, gemm.n, gemm.b, gemm.batch)),
        result_(layout_of(gemm.result, gemm.m, gemm.n, {0, gemm.n, gemm.m * gemm.n, false}, gemm.batch)) {
    if (gemm.b.is_transposed)
      set(blas().cublasLtMatmulDescSetAttribute, operation_, Blas::CUBLASLT_MATMUL_DESC_TRANSA, Blas::CUBLAS_OP_T);
    if (gemm.a.is_transposed)
      set(blas().cublasLtMatmulDescSetAttribute, operation_, Blas::CUBLASLT_MATMUL_DESC_TRANSB, Blas::CUBLAS_OP_T);
  }

  void start(const Command& command, CUstream stream, int queue_id) const override {
    const std::uint64_t a = command.arguments[0] + gemm_.a.offset * itemsize(gemm_.factors);
    const std::uint64_t b = command.arguments[1] + gemm_.b.offset * itemsize(gemm_.factors);
    const std::uint64_t result = command.arguments[2];
    const std::lock_guard lock(owner_.mutex_);
    CUdeviceptr& workspace = owner_.workspaces_.at(queue_id);
    if (workspace == 0) check(driver().cuMemAlloc(&workspace, kWorkspaceBytes), "cuBLASLt");
    const Heuristic& algorithm = algorithm_for({alignment_of(b), alignment_of(a), alignment_of(result)});
    const double wide_one = 1, zero = 0;
    const float one = 1;
    const auto pointer = [](std::uint64_t address) { return std::bit_cast<void*>(address); };
    check_blas(blas().cublasLtMatmul(
        owner_.handle_, operation_.get(), gemm_.result == float64 ? static_cast<const void*>(&wide_one) : &one,
        pointer(b), b_.get(), pointer(a), a_.get(), &zero, pointer(result), result_.get(), pointer(result),
        result_.get(), &algorithm, pointer(workspace), kWorkspaceBytes, stream));
  }

 private:
  using Alignments = std::array<std::uint32_t, 3>;

  static std::uint32_t alignment_of(std::uint64_t address) {
    return std::uint32_t{1} << std::countr_zero(address | kFullAlignment);
  }

  /// A slice of a stack may start at any element, and an algorithm is only for addresses as aligned as it was told.
  const Heuristic& algorithm_for(Alignments alignments) const {
    if (algorithms_.contains(alignments)) return algorithms_.at(alignments);
    const Owned wish = create(blas().cublasLtMatmulPreferenceCreate, blas().cublasLtMatmulPreferenceDestroy);
    const auto setter = blas().cublasLtMatmulPreferenceSetAttribute;
    set(setter, wish, Blas::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kWorkspaceBytes);
    set(setter, wish, Blas::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments[0]);
    set(setter, wish, Blas::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments[1]);
    set(setter, wish, Blas::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments[2]);
    set(setter, wish, Blas::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments[2]);
    Heuristic found{};
    int count = 0;
    check_blas(blas().cublasLtMatmulAlgoGetHeuristic(owner_.handle_, operation_.get(), b_.get(), a_.get(),
                                                     result_.get(), result_.get(), wish.get(), 1, &found, &count));
    if (count == 0)
      fail(R"(cuBLASLt has no product of {} by {} by {} in {} on this GPU)", gemm_.m, gemm_.k, gemm_.n,
           short_name(gemm_.factors));
    return algorithms_[alignments] = found;
  }

  Products& owner_;
  gpu::Gemm gemm_;
  Owned operation_, a_, b_, result_;
  mutable std::map<Alignments, Heuristic> algorithms_;
};

std::shared_ptr<const Callee> Products::load(const gpu::Gemm& gemm) {
  const Context::Current current(context_);
  const std::lock_guard lock(mutex_);
  if (!handle_) check_blas(blas().cublasLtCreate(&handle_));
  return std::make_shared<Product>(*this, gemm);
}

}  // namespace ramie::detail::cuda
