#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace ramie::detail::tabular {

/// A time zone's offset from UTC, in seconds, from each time on.
class Zone {
 public:
  /// By an offset like +01:00, or a name in the system's database. Throws `BadRow`.
  static const Zone& named(const std::string& name);

  std::int64_t offset_at(std::int64_t utc) const { return std::prev(offsets_.upper_bound(utc))->second; }

 private:
  void read(std::string_view file);
  void follow_rule(const std::string& rule);

  std::map<std::int64_t, std::int64_t> offsets_ = {{INT64_MIN, 0}};
};

}  // namespace ramie::detail::tabular
