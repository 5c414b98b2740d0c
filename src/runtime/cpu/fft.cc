#include "runtime/cpu/fft.h"

#include "core/base/thread_pool.h"
#include "runtime/cpu/kernels.h"
#include "runtime/machine.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {

void fft(const attr::Fft& how, const Tensor& x, const Tensor& result) {
  static const auto& library = plug_in<FftPlugIn>(Machine::host().vector_bytes >= 32 ? "fft_avx2" : "fft");
  // The pieces do not depend on the threads, and so neither does any result.
  const int64_t pieces = std::bit_floor<size_t>(std::clamp<int64_t>(x.type->size() >> 13, 1, 16));
  library.transform(
      {how, real_dtype(x.dtype()) == float64, x.shape(), result.shape(), x.data, result.data, pieces, parallel_tasks});
}

}  // namespace ramie::detail::cpu
