#pragma once

/// The function, and all that it inlines, is compiled for each width of vector.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define RAMIE_FOR_EACH_PROCESSOR [[gnu::flatten]]
#endif
