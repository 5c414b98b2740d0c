#include "lapack/routines.h"

namespace ramie::detail::lapack {

const AllRoutines* ramie_lapack_routines() {
  static const AllRoutines all;
  RAMIE_BLAS(openblas_set_num_threads)(1);
  return &all;
}

}  // namespace ramie::detail::lapack
