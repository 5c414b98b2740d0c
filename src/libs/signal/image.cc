#include "ramie/image.h"

#include "core/ops/positions.h"

namespace ramie::image {

using namespace detail;

namespace {

Array weight_at(const Array& distance, Kernel kernel) {
  const Array d = abs(distance);
  if (kernel == Kernel::linear) return maximum(1 - d, 0);
  // Keys's, with a slope of -1/2 at 1.
  if (kernel == Kernel::cubic)
    return where(d < 1, (1.5 * d - 2.5) * d * d + 1, where(d < 2, -0.5 * (d - 1) * square(d - 2), 0));
  const int radius = kernel == Kernel::lanczos3 ? 3 : 5;
  return where(d < radius, sinc(d) * sinc(d / radius), 0);
}

/// One product with a matrix of weights.
Array resampled(const Array& x, int64_t axis, int64_t size, const Array& scale, const Array& translation,
                const ResizeOptions& options) {
  const Array source = (iota(float64, size) + 0.5 - translation) / scale;
  const Array width = options.antialias ? maximum(1 / scale, 1) : Array(1);
  const Array weights = weight_at((iota(float64, x.shape(axis), 1) + 0.5 - source) / width, options.kernel);
  const Array total = sum(weights, {0});
  const Array is_covered = (source >= 0) & (source <= x.shape(axis)) & (abs(total) > 1e-4);
  const Array shares = where(is_covered, weights / where(is_covered, total, 1), 0);
  return moveaxis(dot(moveaxis(x, axis, -1), astype(shares, x.dtype())), -1, axis);
}

void require_rank(const Array& x, const Shape& shape) {
  if (std::ssize(shape) != x.ndim()) fail("{} is no shape for {}", to_string(shape), type_name(x));
}

}  // namespace

Array resize(const Operand& x, const Shape& shape, const ResizeOptions& options) {
  const Scope scope("image::resize", x.where);
  require_rank(x, shape);
  Array y = options.kernel == Kernel::nearest ? Array(x) : as_inexact(x);
  for (int64_t axis = 0; axis < x.ndim(); ++axis) {
    const int64_t from = x.shape(axis), to = shape[axis];
    if (from == to) continue;
    y = options.kernel == Kernel::nearest
            ? take(y, truncate_divide((2 * iota(int64, to) + 1) * from, 2 * to), {axis, OutOfRange::clamp})
            : resampled(y, axis, to, astype(static_cast<double>(to) / static_cast<double>(from), float64), 0, options);
  }
  return y;
}

Array scale_and_translate(const Operand& x, const Shape& shape, const Shape& axes, const Operand& scale,
                          const Operand& translation, const ResizeOptions& options) {
  const Scope scope("image::scale_and_translate", x.where);
  require_rank(x, shape);
  if (options.kernel == Kernel::nearest || scale.shape() != Shape{std::ssize(axes)} ||
      translation.shape() != scale.shape())
    fail("needs a kernel that interpolates, and a scale and a translation for each axis");
  Array y = as_inexact(x);
  for (int64_t i = 0; const int64_t axis : normalize_axes(axes, x.ndim())) {
    y = resampled(y, axis, shape[axis], astype(scale[i], float64), translation[i], options);
    ++i;
  }
  return y;
}

Array map_coordinates(const Operand& x, const std::vector<Array>& coordinates, const MapOptions& options) {
  const Scope scope("image::map_coordinates", x.where);
  if (std::ssize(coordinates) != x.ndim())
    fail("{} needs a coordinate for each axis, not {}", type_name(x), coordinates.size());
  Array total = 0;
  for (int64_t corner = 0; corner < (options.linear ? 1 << x.ndim() : 1); ++corner) {
    std::vector<Index> indices;
    Array weight = 1, is_inside = true;
    for (int64_t axis = 0; axis < x.ndim(); ++axis) {
      const Array at = as_floating(coordinates[axis]);
      const Array below = options.linear ? floor(at) : trunc(at + copysign(0.5, at));
      const int64_t is_above = corner >> axis & 1;
      if (options.linear) weight *= is_above ? at - below : 1 - (at - below);
      const Array position = astype(below, int64) + is_above;
      is_inside = is_inside & (position >= 0) & (position < x.shape(axis));
      indices.emplace_back(folded(position, x.shape(axis), options.beyond.value_or(PadMode::edge)));
    }
    total +=
        weight * (options.beyond ? x[indices] : where(is_inside, x[indices], astype(options.fill_value, x.dtype())));
  }
  return astype(is_inexact(x.dtype()) || !options.linear ? total : trunc(total + copysign(0.5, total)), x.dtype());
}

}  // namespace ramie::image
