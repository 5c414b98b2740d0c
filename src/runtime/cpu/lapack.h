#pragma once

#include <cblas.h>
#include <lapacke.h>

#include <tuple>

#include "ramie/detail/function_ref.h"

// As it loads, OpenBLAS reserves 128 MB for each core, and may start threads. So it is behind a plug-in, and costs
// nothing to a program that factorises no large matrix.

namespace ramie::detail::lapack {

#ifdef BLAS_SYMBOL_PREFIX  // SciPy's build renames everything, so that it can share a process with another.
#define RAMIE_BLAS(name) scipy_##name
#else
#define RAMIE_BLAS(name) name
#endif

/// The routines for one dtype. The first letter of their names is all that differs.
template <class T>
struct Routines;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define RAMIE_ROUTINE(field, name) decltype(&RAMIE_BLAS(name)) field = RAMIE_BLAS(name)
#define RAMIE_ROUTINES(T, p)                       \
  template <>                                      \
  struct Routines<T> {                             \
    RAMIE_ROUTINE(gemm, cblas_##p##gemm);          \
    RAMIE_ROUTINE(trsm, cblas_##p##trsm);          \
    RAMIE_ROUTINE(potrf, LAPACKE_##p##potrf_work); \
    RAMIE_ROUTINE(getrf, LAPACKE_##p##getrf_work); \
    RAMIE_ROUTINE(geqrf, LAPACKE_##p##geqrf_work); \
    RAMIE_ROUTINE(orgqr, LAPACKE_##p##orgqr_work); \
    RAMIE_ROUTINE(syevd, LAPACKE_##p##syevd_work); \
    RAMIE_ROUTINE(gesdd, LAPACKE_##p##gesdd_work); \
  }
RAMIE_ROUTINES(float, s);
RAMIE_ROUTINES(double, d);
#undef RAMIE_ROUTINES
#undef RAMIE_ROUTINE

/// The interface of the plug-in "lapack".
struct PlugIn {
  std::tuple<Routines<float>, Routines<double>> routines;
  /// Holds OpenBLAS to the calling thread meanwhile.
  void (*on_one_thread)(FunctionRef<void()> work);
};

}  // namespace ramie::detail::lapack
