#pragma once

#include "support/compare.h"

namespace ramie::testing {

/// A test that runs on every kind of device: the default one, a second CPU device, one of OpenCL and one of CUDA.
class OnEachDevice : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (device.kind() != kind) GTEST_SKIP() << "there is no driver for " << kind;
  }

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
  const char* kind = std::array{"cpu", "cpu", "opencl", "cuda"}[GetParam()];
  const Device device = devices(kind).empty() ? devices()[0] : devices(kind)[GetParam() == 1];
  const Device other_device = devices()[GetParam() == 1 ? 0 : 1];
};

}  // namespace ramie::testing

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a type.
#define RAMIE_ON_EACH_DEVICE(Suite) \
  using Suite = OnEachDevice;       \
  INSTANTIATE_TEST_SUITE_P(Device, Suite, ::testing::Range(0, 4))
// NOLINTEND(bugprone-macro-parentheses)
