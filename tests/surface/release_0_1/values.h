#pragma once

#include <gmock/gmock.h>
#include <ramie/array.h>

// The programs in this folder were written against release 0.1, and are never changed.

inline void expect_values(const ramie::Array& x, const std::vector<double>& expected) {
  EXPECT_THAT(x.to_vector<double>(), testing::Pointwise(testing::DoubleNear(1e-4), expected));
}
