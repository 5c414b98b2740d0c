#pragma once

#include <cblas.h>
#include <lapacke.h>

#include <tuple>

// As it loads, OpenBLAS reserves 128 MB for each core, and may start threads. So it is behind a plug-in, and costs
// nothing to a program that factorises no large matrix.

namespace ramie::detail::lapack {

/// The routines for one dtype. The first letter of their names is all that differs.
template <class T>
struct Routines;
#define RAMIE_ROUTINES(T, p)                  \
  template <>                                 \
  struct Routines<T> {                        \
    decltype(&cblas_##p##gemm) gemm;          \
    decltype(&cblas_##p##trsm) trsm;          \
    decltype(&LAPACKE_##p##potrf_work) potrf; \
    decltype(&LAPACKE_##p##getrf_work) getrf; \
    decltype(&LAPACKE_##p##geqrf) geqrf;      \
    decltype(&LAPACKE_##p##orgqr) orgqr;      \
    decltype(&LAPACKE_##p##syevd) syevd;      \
    decltype(&LAPACKE_##p##gesdd) gesdd;      \
  }
RAMIE_ROUTINES(float, s);
RAMIE_ROUTINES(double, d);
#undef RAMIE_ROUTINES

using AllRoutines = std::tuple<Routines<float>, Routines<double>>;

/// The plug-in's one symbol. It also holds OpenBLAS to one thread.
extern "C" const AllRoutines* ramie_lapack_routines();

}  // namespace ramie::detail::lapack
