#include "core/ops/promotion.h"

// What <ramie/eigen.h> needs of the library.

namespace ramie::detail {

void require_matrix_shape(const Array& x, const Shape& shape) {
  const auto fits = [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; };
  if (!std::ranges::equal(x.shape(), shape, fits))
    fail("{} does not fit one of Eigen's types with the shape {}; keep it as an Array", type_name(x), to_string(shape));
}

Array stack_scalars(const std::vector<Array>& scalars, const Shape& shape) {
  if (scalars.empty()) return zeros(shape, float64);
  const WeakDType common = common_dtype(scalars);
  std::vector<Array> elements;
  for (const Array& x : scalars) {
    if (x.ndim() != 0)
      fail("an element of Eigen's matrix must be a scalar, not {}; use vmap for a batch", type_name(x));
    elements.push_back(common.weak ? promote_to(x, {promote_types(common.dtype, float64), true}) : x);
  }
  return reshape(stack(elements), shape);
}

}  // namespace ramie::detail
