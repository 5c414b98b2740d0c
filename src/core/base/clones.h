#pragma once

// With RAMIE_FOR_EACH_PROCESSOR a function, and all that it inlines, is compiled for each width of vector.
// `clones_vector_bytes` tells which one runs.

namespace ramie::detail {

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
inline int clones_vector_bytes() {
  return __builtin_cpu_supports("x86-64-v4") ? 64 : __builtin_cpu_supports("x86-64-v3") ? 32 : 16;
}
#else
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten]]
inline int clones_vector_bytes() { return 16; }
#endif

}  // namespace ramie::detail
