#pragma once

#include "support/compare.h"

namespace ramie::testing {

class OpenCl : public ::testing::Test {
 protected:
  void SetUp() override {
    if (devices("opencl").empty()) GTEST_SKIP() << "there is no OpenCL driver";
  }

  static Device device() { return devices("opencl")[0]; }
  template <class Tree>
  static Tree put(const Tree& tree) {
    return device_put(tree, device());
  }
};

}  // namespace ramie::testing
