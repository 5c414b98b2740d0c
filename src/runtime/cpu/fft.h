#pragma once

#include "core/ir/operation.h"

namespace ramie::detail::cpu {

/// The interface of the plug-ins "fft" and "fft_avx2".
struct FftPlugIn {
  struct Call {
    const attr::Fft& how;
    bool is_double;
    Sizes from, to;
    const void* x;
    void* result;
    int64_t pieces;
    void (*parallel_tasks)(int64_t count, FunctionRef<void(int64_t)> task);
  };
  void (*transform)(const Call& call);
};

}  // namespace ramie::detail::cpu
