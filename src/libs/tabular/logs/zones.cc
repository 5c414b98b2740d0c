#include "libs/tabular/logs/zones.h"

#include <chrono>
#include <fstream>
#include <mutex>
#include <regex>
#include <sstream>

#include "libs/tabular/cells.h"
#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

// The files are TZif, of RFC 8536. The C library reads them only for a whole process, and g++ 12's not at all.

namespace {

constexpr int kLastYear = 2200;

/// From [+-]hh[:mm[:ss]].
int64_t seconds_in(const std::string& text) {
  int64_t seconds = 0;
  std::vector<std::string_view> parts;
  split_list(text, ':', parts);
  for (size_t i = 0; i < 3; ++i)
    seconds = 60 * seconds + (i < parts.size() ? std::abs(std::stoi(std::string(parts[i]))) : 0);
  return text.starts_with('-') ? -seconds : seconds;
}

int64_t big_endian(std::string_view file, size_t at, size_t bytes) {
  int64_t value = (file.at(at) & 0x80) != 0 ? -1 : 0;
  for (size_t i = 0; i < bytes; ++i) value = value * 256 + static_cast<std::uint8_t>(file.at(at + i));
  return value;
}

}  // namespace

const Zone& Zone::named(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Zone> known = {{"", {}}, {"UTC", {}}, {"Z", {}}};
  const std::lock_guard lock(mutex);
  if (known.contains(name)) return known.at(name);
  Zone zone;
  const std::string folder = std::getenv("TZDIR") ? std::getenv("TZDIR") : "/usr/share/zoneinfo";
  if (std::regex_match(name, std::regex(R"([+-]\d\d:\d\d)"))) {
    zone.offsets_[INT64_MIN] = seconds_in(name);
  } else {
    const std::string file = name.find('.') != std::string::npos
                                 ? ""
                                 : (std::ostringstream() << std::ifstream(folder + "/" + name).rdbuf()).str();
    if (!file.starts_with("TZif"))
      throw BadRow(fmt::format("without tzdata, or TZDIR, its zone {} is not found in {}", in_quotes(name), folder));
    zone.read(file);
  }
  return known[name] = std::move(zone);
}

void Zone::read(std::string_view file) {
  constexpr size_t kHeader = 44, kType = 6;
  const auto count = [&](size_t i) { return static_cast<size_t>(big_endian(file, 20 + 4 * i, 4)); };
  // The times of 64 bits follow a whole first version, with times of 32.
  file = file.substr(kHeader + count(0) + count(1) + 8 * count(2) + 5 * count(3) + kType * count(4) + count(5));
  const size_t changes = count(3), types = kHeader + 9 * changes;
  offsets_[INT64_MIN] = big_endian(file, types, 4);
  for (size_t i = 0; i < changes; ++i)
    offsets_[big_endian(file, kHeader + 8 * i, 8)] =
        big_endian(file, types + kType * static_cast<std::uint8_t>(file.at(kHeader + 8 * changes + i)), 4);
  follow_rule(std::string(file.substr(file.rfind('\n', file.size() - 2) + 1)));
}

/// Such as CET-1CEST,M3.5.0,M10.5.0/3, for the times after the last that is listed. One without summer time changes
/// nothing.
void Zone::follow_rule(const std::string& rule) {
  using namespace std::chrono;
  const std::string name = "(?:<[^>]*>|[A-Za-z]+)", offset = "([-+:0-9]+)",
                    change = R"(,M(\d+)\.(\d)\.(\d)(?:/)" + offset + ")?";
  std::smatch parts;
  if (!std::regex_match(rule, parts, std::regex(name + offset + name + offset + "?" + change + change + "\n"))) return;
  const int64_t winter = -seconds_in(parts[1]), summer = parts[2].matched ? -seconds_in(parts[2]) : winter + 3600,
                last = offsets_.rbegin()->first;
  for (int own = 1970; own <= kLastYear; ++own) {
    for (const auto& [first, before, after] : {std::tuple{3, winter, summer}, {7, summer, winter}}) {
      const year_month in = year(own) / std::stoi(parts[first]);
      const unsigned week = std::stoi(parts[first + 1]);
      const weekday day(std::stoi(parts[first + 2]));
      const sys_days date = week == 5 ? sys_days(in / weekday_last(day)) : sys_days(in / day[week]);
      const int64_t utc = sys_seconds(date).time_since_epoch().count() +
                          (parts[first + 3].matched ? seconds_in(parts[first + 3]) : 7200) - before;
      if (utc > last) offsets_[utc] = after;
    }
  }
}

}  // namespace ramie::detail::tabular
