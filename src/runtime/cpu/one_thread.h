#pragma once

// Declared here rather than through <omp.h>: they must be those of oneDNN's OpenMP, whichever the compiler has.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int);

namespace ramie::detail::cpu {

/// Holds oneDNN and OpenBLAS to the calling thread while it lives, since the threads are our pool's to share out.
class OneThread {
 public:
  OneThread() { omp_set_num_threads(1); }
  ~OneThread() { omp_set_num_threads(before_); }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;

 private:
  int before_ = omp_get_max_threads();
};

}  // namespace ramie::detail::cpu
