#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace ramie::detail::tabular {

/// The geometric mean of the sizes of numbers other than zero, which shows their unit.
struct Magnitude {
  std::int64_t count = 0;
  double logs = 0;

  Magnitude& add(std::span<const double> numbers) {
    for (const double number : numbers) {
      if (number != 0) ++count, logs += std::log(std::fabs(number));
    }
    return *this;
  }
  double value() const { return count > 0 ? std::exp(logs / static_cast<double>(count)) : 0; }
};

}  // namespace ramie::detail::tabular
