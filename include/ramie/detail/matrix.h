#pragma once

#include <concepts>

// Eigen's types are known by their form, so that only <ramie/eigen.h> needs Eigen.

namespace ramie {
class Array;
}

namespace ramie::detail {

template <class T>
concept EigenQuaternion = requires(const T& q) {
  typename T::AngleAxisType;
  q.coeffs();
};
/// A matrix, a map, a block, any other expression, or a quaternion.
template <class T>
concept EigenValue = EigenQuaternion<T> || requires(const T& m) {
  T::RowsAtCompileTime;
  m.rowwise();
};
/// One that owns its elements.
template <class T>
concept EigenObject = EigenValue<T> && std::default_initializable<T>;

/// How it becomes one leaf of a tree, and back.
template <class T>
struct EigenLeaf {
  static_assert(sizeof(T) == 0, "include <ramie/eigen.h> to pass Eigen's types to a transform");
};

/// Throws if `x` is traced. Its value alone would have no derivative.
void require_untraced(const Array& x);

}  // namespace ramie::detail
