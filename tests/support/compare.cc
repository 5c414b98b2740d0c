#include "support/compare.h"

#include <cmath>
#include <random>

namespace ramie::testing {

using ::testing::AssertionFailure;
using ::testing::AssertionSuccess;

AssertionResult holds(const Array& actual, const std::vector<double>& expected, double tolerance) {
  const std::vector<double> values = actual.to_vector<double>();
  if (values.size() != expected.size())
    return AssertionFailure() << "expected " << expected.size() << " elements in " << actual;
  for (size_t i = 0; i < values.size(); ++i) {
    const double want = expected[i];
    const bool matches = std::isfinite(want) ? std::fabs(values[i] - want) <= tolerance * (1 + std::fabs(want))
                                             : values[i] == want || (std::isnan(values[i]) && std::isnan(want));
    if (!matches)
      return AssertionFailure() << "element " << i << " is " << values[i] << ", not " << want << ", in " << actual;
  }
  return AssertionSuccess();
}

AssertionResult close(const Array& actual, const Array& expected, double tolerance) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape() ||
      (!is_floating(actual.dtype()) && actual.to_vector<int64_t>() != expected.to_vector<int64_t>())) {
    return AssertionFailure() << actual << "\nis not\n" << expected;
  }
  return holds(actual, expected.to_vector<double>(), tolerance);
}

AssertionResult close(const Inputs& actual, const Inputs& expected, double tolerance) {
  if (actual.size() != expected.size())
    return AssertionFailure() << actual.size() << " arrays, not " << expected.size();
  for (size_t i = 0; i < actual.size(); ++i) {
    if (AssertionResult result = close(actual[i], expected[i], tolerance); !result)
      return result << "\n(array " << i << ")";
  }
  return AssertionSuccess();
}

Array sample(const Shape& shape, DType dtype, unsigned seed, double low, double high) {
  std::mt19937 generator(seed);
  std::vector<double> values(placeholder(shape, dtype).size());
  for (double& value : values) value = low + (high - low) * static_cast<double>(generator()) / 0x1p32;
  const Array real = array(values, shape);
  if (dtype == bool_) return real > (low + high) / 2;
  return is_floating(dtype) ? real.astype(dtype) : round(4 * real).astype(int64).astype(dtype);
}

}  // namespace ramie::testing
