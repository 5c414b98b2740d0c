#include <ramie/dtype.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>

#include "cuda_double/device.h"
#include "plugins/cuda/libraries.h"

// cuBLASLt, with the rules that its manual gives for layouts and alignment.

namespace {

using namespace cuda_double;
using ramie::detail::cuda::Blas;
using ramie::detail::cuda::Heuristic;

constexpr int kInvalidValue = 7, kNotSupported = 15;

/// A matrix, an operation or a preference.
struct Description {
  int type = 0;
  std::int64_t rows = 0, columns = 0, leading = 0;
  std::map<int, std::int64_t> attributes = {};

  std::int64_t get(int attribute, std::int64_t otherwise) const {
    return attributes.contains(attribute) ? attributes.at(attribute) : otherwise;
  }
  size_t element() const { return type == Blas::CUDA_R_64F ? 8 : type == Blas::CUDA_R_32F ? 4 : 2; }
  std::int64_t batch() const { return get(Blas::CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 1); }
  std::int64_t stride() const { return get(Blas::CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 0); }

  std::byte* all_at(const void* address, bool writes) const {
    return reach(reinterpret_cast<CUdeviceptr>(address),
                 ((batch() - 1) * stride() + (columns - 1) * leading + rows) * element(), writes);
  }
  /// Column-major, with each row or, if transposed, each column together.
  std::vector<double> lines(const std::byte* all, std::int64_t plane, bool by_columns) const {
    std::vector<double> found(rows * columns);
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      const void* x = all + (plane * stride() + i / rows * leading + i % rows) * element();
      found[by_columns ? i : i % rows * columns + i / rows] =
          type == Blas::CUDA_R_64F   ? *static_cast<const double*>(x)
          : type == Blas::CUDA_R_32F ? *static_cast<const float*>(x)
          : type == Blas::CUDA_R_16F ? static_cast<float>(*static_cast<const ramie::Float16*>(x))
                                     : static_cast<float>(*static_cast<const ramie::BFloat16*>(x));
    }
    return found;
  }
};

Description& of(void* handle) { return *static_cast<Description*>(handle); }
int make(void** handle, Description description) { return *handle = new Description(std::move(description)), 0; }

int set(void* handle, int attribute, const void* value, size_t bytes, size_t expected) {
  if (bytes != expected) return kInvalidValue;
  std::memcpy(&(of(handle).attributes[attribute] = 0), value, bytes);
  return 0;
}

int check_shapes(const Description& how, const Description& a, const Description& b, const Description& c) {
  const bool turns_a = how.get(Blas::CUBLASLT_MATMUL_DESC_TRANSA, 0) != 0,
             turns_b = how.get(Blas::CUBLASLT_MATMUL_DESC_TRANSB, 0) != 0;
  if ((turns_a ? a.columns : a.rows) != c.rows || (turns_b ? b.rows : b.columns) != c.columns ||
      (turns_a ? a.rows : a.columns) != (turns_b ? b.columns : b.rows) || a.batch() != c.batch() ||
      b.batch() != c.batch() || a.leading < a.rows || b.leading < b.rows || c.leading < c.rows)
    return kInvalidValue;
  const bool is_double = a.type == Blas::CUDA_R_64F;
  return a.type == b.type && c.type == (is_double ? Blas::CUDA_R_64F : Blas::CUDA_R_32F) && how.type == c.type &&
                 is_double == (how.rows == Blas::CUBLAS_COMPUTE_64F)
             ? 0
             : kNotSupported;
}

}  // namespace

extern "C" {

int cublasLtCreate(void** handle) { return current_device() < 0 ? kInvalidValue : (*handle = &controls, 0); }
int cublasLtMatmulDescCreate(void** handle, int compute, int scale) { return make(handle, {scale, compute}); }
int cublasLtMatmulPreferenceCreate(void** handle) { return make(handle, {}); }
int cublasLtMatrixLayoutCreate(void** handle, int type, std::int64_t rows, std::int64_t columns, std::int64_t leading) {
  return make(handle, {type, rows, columns, leading});
}
int cublasLtMatmulDescDestroy(void* handle) { return delete &of(handle), 0; }
int cublasLtMatmulPreferenceDestroy(void* handle) { return delete &of(handle), 0; }
int cublasLtMatrixLayoutDestroy(void* handle) { return delete &of(handle), 0; }

int cublasLtMatmulDescSetAttribute(void* handle, int attribute, const void* value, size_t bytes) {
  return set(handle, attribute, value, bytes, 4);
}
int cublasLtMatrixLayoutSetAttribute(void* handle, int attribute, const void* value, size_t bytes) {
  return set(handle, attribute, value, bytes, attribute == Blas::CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT ? 4 : 8);
}
int cublasLtMatmulPreferenceSetAttribute(void* handle, int attribute, const void* value, size_t bytes) {
  return set(handle, attribute, value, bytes, attribute == Blas::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? 8 : 4);
}

// The algorithm relies on all the alignment that it was promised.
int cublasLtMatmulAlgoGetHeuristic(void* /*library*/, void* how, void* a, void* b, void* c, void* /*d*/, void* wish,
                                   int /*wanted*/, Heuristic* found, int* count) {
  for (int i = 0; i < 4; ++i) found->words[i] = of(wish).get(Blas::CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, 256);
  *count = 1;
  return check_shapes(of(how), of(a), of(b), of(c));
}

int cublasLtMatmul(void* /*library*/, void* operation, const void* alpha, const void* a_data, void* a_layout,
                   const void* b_data, void* b_layout, const void* beta, const void* c_data, void* /*c_layout*/,
                   void* d_data, void* d_layout, const Heuristic* algorithm, void* workspace, size_t workspace_bytes,
                   CUstream stream) {
  const Description how = of(operation), a = of(a_layout), b = of(b_layout), d = of(d_layout);
  const auto scalar = [&](const void* x) {
    return d.type == Blas::CUDA_R_64F ? *static_cast<const double*>(x) : *static_cast<const float*>(x);
  };
  const std::array<const void*, 4> data = {a_data, b_data, c_data, d_data};
  for (size_t i = 0; i < data.size(); ++i) {
    if (reinterpret_cast<CUdeviceptr>(data[i]) % algorithm->words[i] != 0) return kNotSupported;
  }
  if (reinterpret_cast<CUdeviceptr>(workspace) % 256 != 0 || scalar(beta) != 0 || device_of(stream) != current_device())
    return kInvalidValue;
  enqueue(stream, [=, factor = scalar(alpha)] {
    ++controls.launches, ++controls.products;
    reach(reinterpret_cast<CUdeviceptr>(workspace), workspace_bytes, true);
    const std::byte *all_a = a.all_at(a_data, false), *all_b = b.all_at(b_data, false);
    std::byte* all_d = d.all_at(d_data, true);
    for (std::int64_t plane = 0; plane < d.batch() && !controls.skips_kernels; ++plane) {
      const std::vector<double> rows = a.lines(all_a, plane, how.get(Blas::CUBLASLT_MATMUL_DESC_TRANSA, 0) != 0);
      const std::vector<double> columns = b.lines(all_b, plane, how.get(Blas::CUBLASLT_MATMUL_DESC_TRANSB, 0) == 0);
      const std::int64_t inner = std::ssize(rows) / d.rows;
      for (std::int64_t i = 0; i < d.rows * d.columns; ++i) {
        const double sum = factor * std::inner_product(&rows[i % d.rows * inner], &rows[i % d.rows * inner] + inner,
                                                       &columns[i / d.rows * inner], 0.0);
        void* place = all_d + (plane * d.stride() + i / d.rows * d.leading + i % d.rows) * d.element();
        d.type == Blas::CUDA_R_64F ? *static_cast<double*>(place) = sum
                                   : *static_cast<float*>(place) = static_cast<float>(sum);
      }
    }
  });
  return check_shapes(how, a, b, d);
}

}  // extern "C"
