#pragma once

#include <Eigen/Core>
#include <Eigen/Geometry>
#include <limits>

#include "ramie/core.h"

// Eigen's matrices and quaternions as leaves of trees, and `Array` as their scalar. Only this header and
// <ramie/ceres.h> need Eigen.

namespace ramie::detail {

/// Eigen's and the standard library's traits for a scalar that stands for a double.
template <class T>
struct DoubleLimits : std::numeric_limits<double> {
  using Plain = std::numeric_limits<double>;
  static T min() { return Plain::min(); }
  static T max() { return Plain::max(); }
  static T lowest() { return Plain::lowest(); }
  static T epsilon() { return Plain::epsilon(); }
  static T infinity() { return Plain::infinity(); }
  static T quiet_NaN() { return Plain::quiet_NaN(); }
};

template <class T>
struct DoubleTraits : Eigen::GenericNumTraits<T> {
  enum { RequireInitialization = 1 };
  static T dummy_precision() { return Eigen::NumTraits<double>::dummy_precision(); }
  static T lowest() { return std::numeric_limits<double>::lowest(); }
  static int digits10() { return std::numeric_limits<double>::digits10; }
};

}  // namespace ramie::detail

#define RAMIE_EIGEN_SCALAR(T)                                        \
  template <>                                                        \
  struct std::numeric_limits<T> : ramie::detail::DoubleLimits<T> {}; \
  template <>                                                        \
  struct Eigen::NumTraits<T> : ramie::detail::DoubleTraits<T> {};    \
  template <class Op>                                                \
  struct Eigen::ScalarBinaryOpTraits<T, double, Op> {                \
    using ReturnType = T;                                            \
  };                                                                 \
  template <class Op>                                                \
  struct Eigen::ScalarBinaryOpTraits<double, T, Op> {                \
    using ReturnType = T;                                            \
  }

RAMIE_EIGEN_SCALAR(ramie::Array);

// Eigen's own would branch.
namespace Eigen::numext {
template <>
inline ramie::Array maxi(const ramie::Array& x, const ramie::Array& y) {
  return maximum(x, y);
}
template <>
inline ramie::Array mini(const ramie::Array& x, const ramie::Array& y) {
  return minimum(x, y);
}
}  // namespace Eigen::numext

namespace ramie {
namespace detail {

/// Throws unless the array has that shape, in which -1 is any size.
void require_matrix_shape(const Array& x, const Shape& shape);
/// What is made of plain numbers alone is float64.
Array stack_scalars(const std::vector<Array>& scalars, const Shape& shape);

template <class T>
  requires(EigenValue<T> && !EigenQuaternion<T>)
struct EigenLeaf<T> {
  using Scalar = typename T::Scalar;
  using Object = typename T::PlainObject;
  static constexpr int kRows = T::RowsAtCompileTime, kColumns = T::ColsAtCompileTime;
  using Traced = std::conditional_t<std::is_base_of_v<Eigen::ArrayBase<Object>, Object>,
                                    Eigen::Array<Array, kRows, kColumns>, Eigen::Matrix<Array, kRows, kColumns>>;

  static Array to_array(const T& expression) {
    const auto& m = expression.eval();
    std::vector<Scalar> elements;
    elements.reserve(m.size());
    for (Eigen::Index i = 0; i < m.rows(); ++i) {
      for (Eigen::Index j = 0; j < m.cols(); ++j) elements.push_back(m(i, j));
    }
    const Shape shape = T::IsVectorAtCompileTime ? Shape{m.size()} : Shape{m.rows(), m.cols()};
    if constexpr (std::same_as<Scalar, Array>)
      return stack_scalars(elements, shape);
    else
      return array(std::move(elements), shape);
  }

  static Object from_array(const Array& x) {
    require_matrix_shape(x, T::IsVectorAtCompileTime ? Shape{T::SizeAtCompileTime} : Shape{kRows, kColumns});
    std::vector<Scalar> elements;
    if constexpr (std::same_as<Scalar, Array>)
      elements = unstack(ravel(x));
    else
      require_untraced(x), elements = x.to_vector<Scalar>();
    Object m;
    m.resize(kRows == 1 ? 1 : x.shape(0), kColumns == 1 ? 1 : x.shape(-1));
    for (Eigen::Index i = 0; i < m.size(); ++i) m(i / m.cols(), i % m.cols()) = elements[i];
    return m;
  }
};

/// It is x, y, z and w, as in Eigen's memory and in `so3`.
template <class T>
  requires(EigenValue<T> && EigenQuaternion<T>)
struct EigenLeaf<T> {
  using Object = Eigen::Quaternion<typename T::Scalar>;
  using Traced = Eigen::Quaternion<Array>;
  using Coefficients = EigenLeaf<Eigen::Vector4<typename T::Scalar>>;

  static Array to_array(const T& q) { return Coefficients::to_array(q.coeffs()); }
  static Object from_array(const Array& x) { return Object(Coefficients::from_array(x)); }
};

}  // namespace detail

/// A copy of a matrix, a map, a block, an expression or a quaternion. A vector has one axis.
template <detail::EigenValue T>
Array array(const T& matrix) {
  return detail::EigenLeaf<T>::to_array(matrix);
}

}  // namespace ramie
