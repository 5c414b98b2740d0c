#include "runtime/cpu/combine.h"

#include "core/base/thread_pool.h"

namespace ramie::detail::cpu {

void combine(Primitive combiner, DType dtype, const void* a, const void* b, void* result, std::int64_t count) {
  visit_combiner(combiner, compute_dtype(dtype), [&]<class Wide>(auto function) {
    const auto run = [&]<class T>(T* out) {
      const T *first = static_cast<const T*>(a), *second = static_cast<const T*>(b);
      parallel_for(count, 1, [=](std::int64_t begin, std::int64_t end) {
        std::transform(first + begin, first + end, second + begin, out + begin,
                       [&](T x, T y) { return T(function(x, y)); });
      });
    };
    if constexpr (std::same_as<Wide, float>) {
      if (dtype == float16) return run(static_cast<Float16*>(result));
      if (dtype == bfloat16) return run(static_cast<BFloat16*>(result));
    }
    run(static_cast<Wide*>(result));
  });
}

}  // namespace ramie::detail::cpu
