#pragma once

#include <ramie/spmd.h>

#include "support/compare.h"

namespace ramie::testing {

/// Of a test on the first device of one kind.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override {
    if (devices(kind()).empty()) GTEST_SKIP() << "there is no driver for " << kind();
  }

  virtual const char* kind() const = 0;
  Device device() const { return devices(kind())[0]; }
  /// Two of them, if there are.
  Mesh mesh() const {
    std::vector<Device> all = devices(kind());
    all.resize(std::min<size_t>(all.size(), 2), device());
    return {{std::ssize(all)}, "d", all};
  }
  template <class Tree>
  Tree put(const Tree& tree) const {
    return device_put(tree, device());
  }

  /// Compiled there, it gives what the CPU's eager kernels do.
  AssertionResult agrees(const std::function<Inputs(const Inputs&)>& f, const Inputs& x, double tolerance) const {
    return close(jit(f)(put(x)), f(x), tolerance);
  }
};

class Gpu : public OnGpu, public ::testing::WithParamInterface<const char*> {
  const char* kind() const override { return GetParam(); }
};

inline auto each_kind() { return ::testing::Values("cuda", "opencl"); }

}  // namespace ramie::testing
