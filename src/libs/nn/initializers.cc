#include "ramie/nn/initializers.h"

#include <cmath>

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
    for (int pass = 0; pass < 2; ++pass) row -= matmul(matmul(done, row), done);
    return done.at(i).set(row / vector_norm(row));
  };
  return fori_loop(0, rows.shape(0), add_row, zeros_like(rows));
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

Initializer truncated_normal(double stddev) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    return random::truncated_normal(key, -2, 2, shape, dtype) * stddev;
  };
}

Initializer variance_scaling(double scale, Fan fan, Distribution distribution) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    require_matrix(shape);
    const int64_t rank = std::ssize(shape);
    const double inputs = shape[rank - 2];
    const double outputs = shape[rank - 1];
    const double units = fan == Fan::in ? inputs : fan == Fan::out ? outputs : (inputs + outputs) / 2;
    const double deviation = std::sqrt(scale / (units * product(part(shape, 0, rank - 2))));
    if (distribution == Distribution::uniform)
      return random::uniform(key, shape, {-1, 1, dtype}) * (std::sqrt(3) * deviation);
    return (distribution == Distribution::normal
                ? normal(deviation)
                : truncated_normal(deviation / kTruncatedDeviation))(key, shape, dtype);
  };
}

Initializer orthogonal(double scale) {
  return [=](const Array& key, const Shape& shape, DType dtype) {
    static const auto* const orthonormal = new auto(ramie::jit(orthonormal_rows));
    require_matrix(shape);
    const int64_t columns = shape.back();
    const int64_t rows = product(part(shape, 0, std::ssize(shape) - 1));
    if (rows * columns == 0) return ramie::zeros(shape, dtype);
    const Array tall = random::normal(key, {std::max(rows, columns), std::min(rows, columns)}, compute_dtype(dtype));
    const Array wide = (*orthonormal)(transpose(tall));
    return astype(reshape(rows < columns ? wide : transpose(wide), shape) * scale, dtype);
  };
}

}  // namespace ramie::nn::initializers
