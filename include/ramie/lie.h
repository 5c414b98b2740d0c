#pragma once

#include "ramie/array.h"

// Rotations and rigid motions, along the last axis; the others broadcast. Derivatives of every order are right at
// zero and near a half turn.

/// A rotation is a unit quaternion x, y, z, w, as in Eigen and g2o. Its tangent is the axis times the angle.
namespace ramie::so3 {

Array exp(const Operand& tangent);
/// The angle is at most a half turn.
Array log(const Operand& rotation);
/// b, and then a.
Array compose(const Operand& a, const Operand& b);
Array inverse(const Operand& rotation);
Array act(const Operand& rotation, const Operand& point);
/// `compose(rotation, exp(tangent))`, scaled to length 1.
Array plus(const Operand& rotation, const Operand& tangent);
Array to_matrix(const Operand& rotation);
Array from_matrix(const Operand& matrix);

}  // namespace ramie::so3

/// A pose is a translation and then a rotation: 7 numbers. Its tangent has 6, in the same order.
namespace ramie::se3 {

Array exp(const Operand& tangent);
Array log(const Operand& pose);
Array compose(const Operand& a, const Operand& b);
Array inverse(const Operand& pose);
Array act(const Operand& pose, const Operand& point);
Array plus(const Operand& pose, const Operand& tangent);

}  // namespace ramie::se3
