#pragma once

#include "support/compare.h"

namespace ramie::testing {

/// A test that runs on every device. The second CPU device stands for any that is not the default.
class OnEachDevice : public ::testing::TestWithParam<int> {
 protected:
  Array put(const Array& x) const { return device_put(x, device); }
  Array random(const Shape& shape, unsigned seed, DType dtype = float32) const {
    return put(sample(shape, dtype, seed));
  }
  Buffer holding(const Array& value) const {
    const Buffer buffer(value.shape(), value.dtype(), device);
    buffer.write(value);
    return buffer;
  }

  const Setting two_devices{"cpu_devices", 2};
  const Device device = devices()[GetParam()];
  const Device other_device = devices()[1 - GetParam()];
};

}  // namespace ramie::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a type.
#define RAMIE_ON_EACH_DEVICE(Suite) \
  using Suite = OnEachDevice;       \
  INSTANTIATE_TEST_SUITE_P(Device, Suite, ::testing::Range(0, 2))
// NOLINTEND(bugprone-macro-parentheses)
