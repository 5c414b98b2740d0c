#pragma once

#include <complex>
#include <tuple>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <cblas.h>
#include <lapacke.h>

#ifdef BLAS_SYMBOL_PREFIX  // SciPy's build renames everything, so that it can share a process with another.
#define RAMIE_BLAS(name) scipy_##name
#else
#define RAMIE_BLAS(name) name
#endif

// A routine for the element type T. Those for complex numbers may have another name.
#define RAMIE_ROUTINE(prefix, real, complex, suffix)                                   \
  of_type<T>(RAMIE_BLAS(prefix##s##real##suffix), RAMIE_BLAS(prefix##d##real##suffix), \
             RAMIE_BLAS(prefix##c##complex##suffix), RAMIE_BLAS(prefix##z##complex##suffix))
#define RAMIE_CBLAS(name) RAMIE_ROUTINE(cblas_, name, name, )
#define RAMIE_LAPACK(real, complex) RAMIE_ROUTINE(LAPACKE_, real, complex, _work)

namespace ramie::detail::lapack {

template <class T>
inline constexpr bool kIsReal = std::floating_point<T>;

template <class T>
auto of_type(auto... routines) {
  return std::get<(kIsReal<T> ? 0 : 2) + (sizeof(std::real(T())) == 8)>(std::tuple{routines...});
}

/// CBLAS takes a complex factor by its address.
template <class T>
auto factor(const T& x) {
  if constexpr (kIsReal<T>)
    return x;
  else
    return &x;
}

}  // namespace ramie::detail::lapack
