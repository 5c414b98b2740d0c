#pragma once

#include <optional>
#include <string_view>

// Dates and times of day, as people write them.

namespace ramie::detail::tabular {

/// How to read 01/02/2024.
enum class DateOrder : unsigned char { unknown, day_first, month_first };

struct Time {
  double local = 0;   ///< Seconds since 1970 on the writer's clock.
  double offset = 0;  ///< Of that clock from UTC.
};

/// A date, perhaps with a time of day and then a zone. Nothing if it needs an order that is unknown.
std::optional<Time> time_in(std::string_view cell, DateOrder order);
/// Throws `BadRow` if there is none.
Time require_time(std::string_view column, std::string_view cell, DateOrder order);

/// From a count of seconds since 1970, or of their thousandths, millionths or billionths.
double seconds_from_unix(double count);

/// Finds the order of a column's dates from those that can be read in only one.
class DateOrders {
 public:
  /// Gives whether the cell is a time in any order.
  bool add(std::string_view cell);
  /// Whether the order matters, and no cell has shown it.
  bool is_in_doubt() const { return either_ > 0 && day_first_ + month_first_ == 0; }
  DateOrder likeliest() const;

 private:
  std::size_t day_first_ = 0, month_first_ = 0, either_ = 0;
};

}  // namespace ramie::detail::tabular
