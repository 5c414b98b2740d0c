#pragma once

#include <gmock/gmock.h>
#include <ramie/array.h>

// The programs in this folder are as a user writes them, with the public headers alone.

inline void expect_values(const ramie::Array& x, const std::vector<double>& expected) {
  EXPECT_THAT(x.to_vector<double>(), ::testing::Pointwise(::testing::DoubleNear(1e-4), expected));
}
