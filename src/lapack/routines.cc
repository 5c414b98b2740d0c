#include "lapack/routines.h"

namespace ramie::detail::lapack {

const AllRoutines* ramie_lapack_routines() {
  static const AllRoutines all = {{cblas_sgemm, cblas_strsm, LAPACKE_spotrf_work, LAPACKE_sgetrf_work, LAPACKE_sgeqrf,
                                   LAPACKE_sorgqr, LAPACKE_ssyevd, LAPACKE_sgesdd},
                                  {cblas_dgemm, cblas_dtrsm, LAPACKE_dpotrf_work, LAPACKE_dgetrf_work, LAPACKE_dgeqrf,
                                   LAPACKE_dorgqr, LAPACKE_dsyevd, LAPACKE_dgesdd}};
  openblas_set_num_threads(1);
  return &all;
}

}  // namespace ramie::detail::lapack
