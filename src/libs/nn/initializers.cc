#include "ramie/nn/initializers.h"

#include <cmath>
#include <numbers>

#include "core/ops/promotion.h"
#include "ramie/control_flow.h"
#include "ramie/jit.h"
#include "ramie/random.h"

namespace ramie::nn::initializers {

using namespace detail;

namespace {

/// The standard deviation of a normal that is cut at 2.
constexpr double kTruncatedDeviation = 0.87962566103423978;

void require_matrix(const Shape& shape) {
  if (shape.size() < 2) fail("the initialiser needs a shape of at least two axes, not {}", to_string(shape));
}

/// Gram-Schmidt on the rows. One projection would leave them orthogonal only to the square of their condition number.
Array orthonormal_rows(const Array& rows) {
  const auto add_row = [&](const Array& i, const Array& done) {
    Array row = rows[i];
    for (int pass = 0; pass < 2; ++pass) row -= matmul(matmul(conj(done), row), done);
    return done.at(i).set(row / vector_norm(row));
  };
  return fori_loop(0, rows.shape(0), add_row, zeros_like(rows));
}

/// With a variance of 1: uniform, or a complex normal that is cut at 2.
Array on_a_disc(const Array& key, const Shape& shape, DType dtype, bool is_uniform) {
  constexpr double kDeviation = 0.95311164380491208;
  const auto [for_size, for_angle] = random::split<2>(key);
  const auto share = [&](const Array& own) { return random::uniform(own, shape, {.dtype = real_dtype(dtype)}); };
  const Array size =
      is_uniform ? sqrt(2 * share(for_size)) : sqrt(-log1p(std::expm1(-4) * share(for_size))) / kDeviation;
  return polar(size, 2 * std::numbers::pi * share(for_angle));
}

}  // namespace

Array zeros(const Array& /*key*/, const Shape& shape, DType dtype) { return ramie::zeros(shape, dtype); }
Array ones(const Array& /*key*/, const Shape& shape, DType dtype) { return ramie::ones(shape, dtype); }

Initializer constant(const Array& value) {
  return [=](const Array& /*key*/, const Shape& shape, DType dtype) { return full(shape, value, dtype); };
}

Initializer uniform(double scale) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    return random::uniform(key, shape, {.dtype = dtype}) * scale;
  };
}

Initializer normal(double stddev) {
  return [=](const Array& key, const Shape& shape, DType dtype) { return random::normal(key, shape, dtype) * stddev; };
}

Initializer truncated_normal(double stddev, double lower, double upper) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    return random::truncated_normal(key, lower, upper, shape, dtype) * stddev;
  };
}

Initializer variance_scaling(double scale, Fan fan, Distribution distribution, const FanAxes& axes) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    if (axes.in == Shape{-2}) require_matrix(shape);
    const auto size_of = [&](const Shape& some) -> double {
      return product(pick(shape, normalize_axes(some, std::ssize(shape))));
    };
    const double inputs = product(shape) / size_of(axes.out) / size_of(axes.batch);
    const double outputs = product(shape) / size_of(axes.in) / size_of(axes.batch);
    const std::array fans = {inputs, outputs, (inputs + outputs) / 2, std::sqrt(inputs * outputs)};
    const double deviation = std::sqrt(scale / fans[static_cast<int>(fan)]);
    if (is_complex(dtype) && distribution != Distribution::normal)
      return on_a_disc(key, shape, dtype, distribution == Distribution::uniform) * deviation;
    if (distribution == Distribution::uniform)
      return random::uniform(key, shape, {-1, 1, dtype}) * (std::sqrt(3) * deviation);
    return (distribution == Distribution::normal
                ? normal(deviation)
                : truncated_normal(deviation / kTruncatedDeviation))(key, shape, dtype);
  };
}

Initializer orthogonal(double scale, int64_t column_axis) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    static const auto* const orthonormal = new auto(ramie::jit(orthonormal_rows));
    require_matrix(shape);
    const int64_t columns = shape[normalize_axis(column_axis, std::ssize(shape))];
    const Shape others =
        pick(shape, other_axes(std::ssize(shape), normalize_axes(Shape{column_axis}, std::ssize(shape))));
    const int64_t rows = product(others);
    if (rows * columns == 0) return ramie::zeros(shape, dtype);
    const Array tall = random::normal(key, {std::max(rows, columns), std::min(rows, columns)}, compute_dtype(dtype));
    const Array wide = (*orthonormal)(transpose(tall));
    const Array columns_last = reshape(rows < columns ? wide : transpose(wide), joined({others, Shape{columns}}));
    return astype(moveaxis(columns_last, -1, column_axis) * scale, dtype);
  };
}

Initializer delta_orthogonal(double scale, int64_t column_axis) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    const int64_t window_rank = std::ssize(shape) - 2;
    if (window_rank < 1 || shape[window_rank] > shape.back())
      fail("the initialiser needs a window and no more inputs than outputs, not {}", to_string(shape));
    const Array matrix = orthogonal(scale, column_axis)(key, part(shape, window_rank), dtype);
    std::vector<PadWidth> widths(shape.size());
    for (int64_t axis = 0; axis < window_rank; ++axis) widths[axis] = {(shape[axis] - 1) / 2, shape[axis] / 2};
    return pad(expand_dims(matrix, range(0, window_rank)), widths);
  };
}

}  // namespace ramie::nn::initializers
