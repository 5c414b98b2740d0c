#pragma once

#include <ramie/ceres.h>

#include <string>

/// A residual as one writes it for Ceres. A camera is an axis times an angle, a translation, a focal length, and two
/// terms of radial distortion. It looks along -z.
struct Reprojection {
  double u, v;

  template <class T>
  bool operator()(const T* camera, const T* point, T* residuals) const {
    using Vector = Eigen::Matrix<T, 3, 1>;
    const Eigen::Map<const Vector> turn(camera), shift(camera + 3), x(point);
    const T squared = turn.squaredNorm();
    Vector seen = x + turn.cross(x);
    if (squared > T(1e-16)) {
      const T angle = ceres::sqrt(squared), cosine = ceres::cos(angle);
      const Vector axis = turn * (1.0 / angle);
      seen = x * cosine + axis.cross(x) * ceres::sin(angle) + axis * (axis.dot(x) * (1.0 - cosine));
    }
    seen += shift;
    const T a = -seen[0] / seen[2], b = -seen[1] / seen[2], radius = a * a + b * b;
    const T scale = camera[6] * (1.0 + radius * (camera[7] + radius * camera[8]));
    residuals[0] = scale * a - u;
    residuals[1] = scale * b - v;
    return true;
  }
};

struct Scene {
  ramie::Array cameras, points;
  ramie::Array camera_of, point_of;  ///< For each observation.
  std::vector<Reprojection> observations;
};

/// The format of "Bundle Adjustment in the Large".
Scene parse_bal(std::string_view text, const std::string& name);
/// A file may be compressed with bzip2, as they are published.
Scene read_bal(const std::string& path);

/// Cameras around a ring of points, each of which five see, with a pixel of noise. The first guess is far off.
Scene ring(int cameras, int points);

ramie::solvers::Problem problem_of(const Scene& scene);
