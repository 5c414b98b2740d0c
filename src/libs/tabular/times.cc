#include "libs/tabular/times.h"

#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>

#include "libs/tabular/cells.h"

namespace ramie::detail::tabular {
namespace {

struct DateFormat {
  const char* pattern;
  DateOrder order = DateOrder::unknown;  ///< That it needs.
};

constexpr std::array<DateFormat, 21> kDateFormats = {{{"%Y-%m-%d"},
                                                      {"%Y/%m/%d"},
                                                      {"%Y.%m.%d"},
                                                      {"%d.%m.%Y"},
                                                      {"%d %b %Y"},
                                                      {"%d-%b-%Y"},
                                                      {"%d-%b-%y"},
                                                      {"%d/%b/%Y"},
                                                      {"%b %d, %Y"},
                                                      {"%b %d %Y"},
                                                      {"%a, %d %b %Y"},
                                                      {"%a %b %d %T %Y"},
                                                      {"%a %b %d %T %z %Y"},
                                                      {"%Y%m%dT%H%M%S"},
                                                      {"%Y%m%dT%H%M%S%z"},
                                                      {"%d/%m/%Y", DateOrder::day_first},
                                                      {"%d/%m/%y", DateOrder::day_first},
                                                      {"%d-%m-%Y", DateOrder::day_first},
                                                      {"%m/%d/%Y", DateOrder::month_first},
                                                      {"%m/%d/%y", DateOrder::month_first},
                                                      {"%m-%d-%Y", DateOrder::month_first}}};

/// What follows a date: nothing, or a time of day and perhaps a zone.
std::optional<Time> time_of_day(const char* text) {
  if (!*text) return Time();
  if (std::string_view("T ,:").find(*text) == std::string_view::npos) return {};
  std::tm parts{};
  const char* rest = strptime(text + 1, " %H:%M", &parts);
  if (!rest) return {};
  char* end = const_cast<char*>(rest);
  const double seconds = *rest == ':' ? std::strtod(rest + 1, &end) : 0;
  if (!(seconds >= 0 && seconds < 61)) return {};
  std::string tail = folded(end);
  if (tail.starts_with("am") || tail.starts_with("pm")) {
    parts.tm_hour = parts.tm_hour % 12 + (tail[0] == 'p' ? 12 : 0);
    tail = trimmed(tail.substr(2));
  }
  if (!tail.empty() && tail != "z" && tail != "utc" && tail != "gmt") {
    rest = strptime(tail.c_str(), "%z", &parts);
    if (!rest || *rest) return {};
  }
  return Time{3600.0 * parts.tm_hour + 60.0 * parts.tm_min + seconds, static_cast<double>(parts.tm_gmtoff)};
}

/// 2024-01-31 23:59:00 with any fraction, which is what most logs have, without the cost of `strptime`.
std::optional<Time> plain_time(std::string_view cell) {
  constexpr std::string_view kPattern = "0000-00-00 00:00:00";
  const auto fits = [](char own, char wanted) {
    return wanted == '0' ? own >= '0' && own <= '9' : own == wanted || (own == 'T' && wanted == ' ');
  };
  if (!std::ranges::equal(cell.substr(0, kPattern.size()), kPattern, fits)) return {};
  const auto field = [&](size_t at) { return static_cast<unsigned>(10 * (cell[at] - '0') + cell[at + 1] - '0'); };
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(100 * field(0) + field(2))),
                                         std::chrono::month(field(5)), std::chrono::day(field(8))};
  double seconds = 0;
  const char* end = std::from_chars(&cell[17], cell.end(), seconds, std::chars_format::fixed).ptr;
  if (end + cell.ends_with('Z') != cell.end() || !date.ok() || field(0) < 10 || field(11) > 23 || field(14) > 59 ||
      seconds >= 61)
    return {};
  return Time{86400.0 * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) +
              (3600.0 * field(11) + 60.0 * field(14) + seconds)};
}

}  // namespace

double seconds_from_unix(double count) {
  constexpr double kLatest = 1e11;  // In the year 5138, or as milliseconds in 1973.
  while (std::abs(count) > kLatest) count /= 1000;
  return count;
}

std::optional<Time> time_in(std::string_view cell, DateOrder order) {
  if (const std::optional<Time> plain = plain_time(cell)) return plain;
  if (cell.size() < 6 || cell.size() > 48) return {};
  const InUtf8 locale;  // So that the names of months are English in any program.
  std::string text(cell);
  // Python's logging has a comma before the milliseconds.
  if (const size_t comma = text.rfind(','); comma != std::string::npos && comma >= 3 && text[comma - 3] == ':')
    text[comma] = '.';
  for (const DateFormat& format : kDateFormats) {
    if (format.order != DateOrder::unknown && format.order != order) continue;
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format.pattern, &parts);
    if (!rest || parts.tm_year + 1900 < 1000) continue;  // %Y takes any few digits.
    const int day = parts.tm_mday;
    const auto offset = static_cast<double>(parts.tm_gmtoff), start = static_cast<double>(timegm(&parts));
    const std::optional<Time> time = time_of_day(rest);
    if (time && parts.tm_mday == day) return Time{start + time->local, offset + time->offset};
  }
  return {};
}

Time require_time(std::string_view column, std::string_view cell, DateOrder order) {
  if (const std::optional<Time> time = time_in(cell, order)) return *time;
  const bool is_a_time = time_in(cell, DateOrder::day_first) || time_in(cell, DateOrder::month_first);
  throw BadRow(column, in_quotes(cell) + (!is_a_time ? " is not a time like 2024-01-31 or 2024-01-31T23:59:00Z"
                                          : order == DateOrder::unknown
                                              ? " may have the day or the month first; write it like 2024-01-31"
                                              : " has the day and the month in another order than the other rows"));
}

bool DateOrders::add(std::string_view cell) {
  if (time_in(cell, DateOrder::unknown)) return true;
  const bool by_day = time_in(cell, DateOrder::day_first).has_value();
  const bool by_month = time_in(cell, DateOrder::month_first).has_value();
  if (by_day || by_month) ++(!by_month ? day_first_ : !by_day ? month_first_ : either_);
  return by_day || by_month;
}

DateOrder DateOrders::likeliest() const {
  if (day_first_ + month_first_ == 0) return DateOrder::unknown;
  return day_first_ > month_first_ ? DateOrder::day_first : DateOrder::month_first;
}

}  // namespace ramie::detail::tabular
