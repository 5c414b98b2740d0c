#pragma once

#include <utility>

namespace ramie::detail {

/// The library's way to the private constructors and the state of its public classes.
struct Access {
  template <class T, class... Args>
  static T make(Args&&... args) {
    return T(std::forward<Args>(args)...);
  }
  static const auto& state(const auto& object) { return object.state_; }
};

}  // namespace ramie::detail
