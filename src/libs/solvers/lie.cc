#include "ramie/lie.h"

#include "core/ops/promotion.h"

namespace ramie {
namespace {

using namespace detail;

constexpr int kSeriesTerms = 10;

std::vector<Array> components(const Array& x, int64_t count, const char* what) {
  if (x.ndim() == 0 || x.shape(-1) != count)
    fail("{} has {} numbers on its last axis, unlike {}", what, count, type_name(x));
  return unstack(as_floating(x), -1);
}

Array from_components(std::vector<Array> parts) {
  const Shape shape = broadcast_shape(parts);
  for (Array& part : parts) part = broadcast_to(part, shape);
  return stack(parts, -1);
}

struct Vector {
  Array x, y, z;

  static Vector of(const Array& given, const char* what) {
    const std::vector<Array> parts = components(given, 3, what);
    return {parts[0], parts[1], parts[2]};
  }
  Array packed() const { return from_components({x, y, z}); }
  Vector operator+(const Vector& b) const { return {x + b.x, y + b.y, z + b.z}; }
  Vector operator*(const Array& scale) const { return {x * scale, y * scale, z * scale}; }
  Array dot(const Vector& b) const { return x * b.x + y * b.y + z * b.z; }
  Vector cross(const Vector& b) const { return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x}; }
};

/// The sum of (-t)^n / (2n + k)! for t = angle². For k of 0 and 1 those are cos(angle) and sin(angle) / angle.
Array trigonometric(int k, const Array& t) {
  const Array is_small = t < 1, small = where(is_small, t, 0), large = where(is_small, 1, t);
  Array series = 0;
  for (int n = kSeriesTerms; n-- > 0;) series = 1 / std::tgamma(2 * n + k + 1) - small * series;
  Array closed = k % 2 == 0 ? cos(sqrt(large)) : sin(sqrt(large)) / sqrt(large);
  for (int lower = k % 2; lower < k; lower += 2) closed = (1 / std::tgamma(lower + 1) - closed) / large;
  return where(is_small, series, closed);
}

struct Rotation {
  Vector v;
  Array w;

  static Rotation of(const Array& given) {
    const std::vector<Array> parts = components(given, 4, "a rotation");
    return {{parts[0], parts[1], parts[2]}, parts[3]};
  }
  static Rotation exp(const Vector& tangent) {
    const Array half_squared = tangent.dot(tangent) / 4;
    return {tangent * (trigonometric(1, half_squared) / 2), trigonometric(0, half_squared)};
  }
  Array packed() const { return from_components({v.x, v.y, v.z, w}); }

  Vector log() const {
    // The angle is 2 atan(|v| / w), and q and -q are one rotation.
    const Array squared = v.dot(v), is_small = squared < w * w / 100, sign = where(w < 0, -1, 1);
    const Array near_w = where(is_small, w, 1), ratio = where(is_small, squared, 0) / (near_w * near_w);
    Array series = 0;
    for (int n = kSeriesTerms; n-- > 0;) series = 1.0 / (2 * n + 1) - ratio * series;
    const Array length = sqrt(where(is_small, 1, squared));
    return v * (2 * where(is_small, series / near_w, sign * atan2(length, sign * w) / length));
  }
  Rotation operator*(const Rotation& b) const { return {b.v * w + v * b.w + v.cross(b.v), w * b.w - v.dot(b.v)}; }
  Rotation inverse() const { return {v * -1, w}; }
  Rotation normalized() const {
    const Array scale = 1 / sqrt(v.dot(v) + w * w);
    return {v * scale, w * scale};
  }
  Vector act(const Vector& point) const {
    const Vector twice = v.cross(point) * 2;
    return point + twice * w + v.cross(twice);
  }
};

struct Motion {
  Vector t;
  Rotation r;

  static Motion of(const Array& given) {
    const std::vector<Array> p = components(given, 7, "a pose");
    return {{p[0], p[1], p[2]}, {{p[3], p[4], p[5]}, p[6]}};
  }
  static Motion exp(const Array& tangent) {
    const std::vector<Array> p = components(tangent, 6, "a pose's tangent");
    const Vector v{p[0], p[1], p[2]}, w{p[3], p[4], p[5]}, turned = w.cross(v);
    const Array squared = w.dot(w);
    return {v + turned * trigonometric(2, squared) + w.cross(turned) * trigonometric(3, squared), Rotation::exp(w)};
  }
  Array packed() const { return from_components({t.x, t.y, t.z, r.v.x, r.v.y, r.v.z, r.w}); }

  Array log() const {
    const Vector w = r.log(), turned = w.cross(t);
    const Array squared = w.dot(w);
    const Array bend = (trigonometric(3, squared) / 2 - trigonometric(4, squared)) / trigonometric(2, squared);
    const Vector v = t + turned * -0.5 + w.cross(turned) * bend;
    return from_components({v.x, v.y, v.z, w.x, w.y, w.z});
  }
  Motion operator*(const Motion& b) const { return {act(b.t), r * b.r}; }
  Vector act(const Vector& point) const { return t + r.act(point); }
};

}  // namespace

Array so3::exp(const Operand& tangent) {
  const Scope scope("so3::exp", tangent.where);
  return Rotation::exp(Vector::of(tangent, "a rotation's tangent")).packed();
}

Array so3::log(const Operand& rotation) {
  const Scope scope("so3::log", rotation.where);
  return Rotation::of(rotation).log().packed();
}

Array so3::compose(const Operand& a, const Operand& b) {
  const Scope scope("so3::compose", a.where);
  return (Rotation::of(a) * Rotation::of(b)).packed();
}

Array so3::inverse(const Operand& rotation) {
  const Scope scope("so3::inverse", rotation.where);
  return Rotation::of(rotation).inverse().packed();
}

Array so3::act(const Operand& rotation, const Operand& point) {
  const Scope scope("so3::act", rotation.where);
  return Rotation::of(rotation).act(Vector::of(point, "a point")).packed();
}

Array so3::plus(const Operand& rotation, const Operand& tangent) {
  const Scope scope("so3::plus", rotation.where);
  return (Rotation::of(rotation) * Rotation::exp(Vector::of(tangent, "a rotation's tangent"))).normalized().packed();
}

Array so3::to_matrix(const Operand& rotation) {
  const Scope scope("so3::to_matrix", rotation.where);
  const Rotation r = Rotation::of(rotation);
  return stack({r.act({1, 0, 0}).packed(), r.act({0, 1, 0}).packed(), r.act({0, 0, 1}).packed()}, -1);
}

Array so3::from_matrix(const Operand& matrix) {
  const Scope scope("so3::from_matrix", matrix.where);
  if (matrix.ndim() < 2 || matrix.shape(-1) != 3 || matrix.shape(-2) != 3)
    fail("needs matrices of 3 x 3, not {}", type_name(matrix));
  const auto m = [&](int i, int j) { return as_floating(matrix[{ellipsis, i, j}]); };
  // Each row of 4 q qᵀ is a multiple of q. That with the largest diagonal element loses no digits.
  const Array xy = m(0, 1) + m(1, 0), xz = m(0, 2) + m(2, 0), yz = m(1, 2) + m(2, 1);
  const Array xw = m(2, 1) - m(1, 2), yw = m(0, 2) - m(2, 0), zw = m(1, 0) - m(0, 1);
  const Array trace = m(0, 0) + m(1, 1) + m(2, 2);
  const auto own = [&](int i) { return 1 + 2 * m(i, i) - trace; };
  const Array rows = stack({stack({own(0), xy, xz, xw}, -1), stack({xy, own(1), yz, yw}, -1),
                            stack({xz, yz, own(2), zw}, -1), stack({xw, yw, zw, 1 + trace}, -1)},
                           -2);
  const Array best = expand_dims(argmax(diagonal(rows, 0, -2, -1), {-1, true}), -1);
  return Rotation::of(squeeze(take_along_axis(rows, best, {-2}), -2)).normalized().packed();
}

Array se3::exp(const Operand& tangent) {
  const Scope scope("se3::exp", tangent.where);
  return Motion::exp(tangent).packed();
}

Array se3::log(const Operand& pose) {
  const Scope scope("se3::log", pose.where);
  return Motion::of(pose).log();
}

Array se3::compose(const Operand& a, const Operand& b) {
  const Scope scope("se3::compose", a.where);
  return (Motion::of(a) * Motion::of(b)).packed();
}

Array se3::inverse(const Operand& pose) {
  const Scope scope("se3::inverse", pose.where);
  const auto [t, r] = Motion::of(pose);
  return Motion{r.inverse().act(t * -1), r.inverse()}.packed();
}

Array se3::act(const Operand& pose, const Operand& point) {
  const Scope scope("se3::act", pose.where);
  return Motion::of(pose).act(Vector::of(point, "a point")).packed();
}

Array se3::plus(const Operand& pose, const Operand& tangent) {
  const Scope scope("se3::plus", pose.where);
  const auto [t, r] = Motion::of(pose) * Motion::exp(tangent);
  return Motion{t, r.normalized()}.packed();
}

}  // namespace ramie
