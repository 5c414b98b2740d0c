#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <ramie/core.h>

#include <functional>

namespace ramie::testing {

using ::testing::AssertionResult;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using Inputs = std::vector<Array>;

/// Same dtype and shape, and each element within `tolerance * (1 + |expected|)`. NaN matches NaN. Integers are exact.
AssertionResult close(const Array& actual, const Array& expected, double tolerance);
AssertionResult close(const Inputs& actual, const Inputs& expected, double tolerance);
inline AssertionResult same(const Array& actual, const Array& expected) { return close(actual, expected, 0); }

/// The elements alone, whatever the dtype and shape.
AssertionResult holds(const Array& actual, const std::vector<double>& expected, double tolerance = 1e-6);

/// Evenly spread pseudo-random values, made without the library's generator.
Array sample(const Shape& shape, DType dtype, unsigned seed, double low = -2, double high = 2);

/// The message of the `E` that `f` throws.
template <class E = Error>
std::string message_of(const std::function<void()>& f) {
  try {
    f();
  } catch (const E& error) {
    return error.what();
  }
  return "nothing was thrown";
}

/// The least budget that an error names, or 0 if it is not about one.
inline size_t least_budget_in(const std::string& message) {
  const std::string_view words = "the least that would is ";
  const size_t found = message.find(words);
  return found == std::string::npos ? 0 : std::stoull(message.substr(found + words.size()));
}

/// What one call of `jit(f)` launches.
std::vector<Launch> launches_of(const auto& f, const auto&... arguments) {
  const auto compiled = jit(f);
  const Profile profile;
  compiled(arguments...);
  return profile.launches();
}

/// Changes a setting while it lives.
class Setting {
 public:
  Setting(const char* name, const config::Value& value) : name_(name), before_(config::read(name)) {
    config::update(name, value);
  }
  ~Setting() { config::update(name_, before_); }

 private:
  const char* name_;
  config::Value before_;
};

}  // namespace ramie::testing

/// The statement throws an `Error` whose message has this text.
#define EXPECT_FAILS(statement, text) \
  EXPECT_THAT(::ramie::testing::message_of([&] { static_cast<void>(statement); }), ::testing::HasSubstr(text))
