#include "examples.h"

#include <cmath>
#include <ctime>
#include <numbers>

namespace ramie::app {
namespace {

/// A date of ISO 8601, perhaps with a time of day and then a zone.
std::optional<double> seconds_in(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &parts);
  if (rest && (*rest == 'T' || *rest == ' ')) rest = strptime(rest + 1, "%H:%M", &parts);
  if (!rest) return {};
  char* end = const_cast<char*>(rest);
  const double seconds = *rest == ':' ? std::strtod(rest + 1, &end) : 0;
  rest = *end ? strptime(end, "%z", &parts) : end;
  const auto offset = static_cast<double>(parts.tm_gmtoff);
  return rest && !*rest ? std::optional(static_cast<double>(timegm(&parts)) + seconds - offset) : std::nullopt;
}

double require_time(const std::string& column, std::string_view cell, Decimal decimal) {
  if (const std::optional<double> number = number_in(cell, decimal)) return *number;
  if (const std::optional<double> seconds = seconds_in(std::string(cell))) return *seconds;
  throw BadRow(column, in_quotes(cell) + " is neither a number nor a time like 2024-01-31 or 2024-01-31T23:59:00Z");
}

}  // namespace

std::vector<std::string> names_of(const Columns& columns, const Extras& extras) {
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &Column::name);
  std::ranges::remove_copy(std::array{extras.label, extras.weight, extras.time}, std::back_inserter(names), "");
  return names;
}

ExampleReader::ExampleReader(const Log& log, const Schema& schema, Extras extras)
    : log_(log),
      schema_(schema),
      extras_(std::move(extras)),
      positive_(canonical_label(schema.positive)),
      negative_(canonical_label(schema.negative)) {}

std::span<const std::string_view> ExampleReader::cells_of(const Record& record) {
  log_.cells(record, splitter_, cells_);
  return cells_;
}

double ExampleReader::time_of(const Record& record) {
  return require_time(extras_.time, cells_of(record).back(), log_.decimal(record));
}

void ExampleReader::read(const Record& record) {
  const Decimal decimal = log_.decimal(record);
  const auto extra = cells_of(record).subspan(schema_.columns.size());
  features.parse(schema_.columns, cells_, decimal);
  if (extras_.label.empty()) return;
  const std::string value = canonical_label(extra[0]);
  if (value != positive_ && value != negative_) {
    throw BadRow(extras_.label, is_missing(extra[0]) ? "the label is missing"
                                                     : fmt::format("{} is a third value of the label, after {} and {}",
                                                                   in_quotes(extra[0]), in_quotes(schema_.positive),
                                                                   in_quotes(schema_.negative)));
  }
  label = value == positive_;
  weight = extras_.weight.empty() ? 1 : static_cast<float>(require_number(extras_.weight, extra[1], decimal));
  if (weight < 0 || std::isinf(weight)) throw BadRow(extras_.weight, in_quotes(extra[1]) + " cannot be a weight");
  if (!extras_.time.empty()) require_time(extras_.time, extra.back(), decimal);
}

bool Holdout::has(const Record& record, ExampleReader& reader) const {
  if (from_time) return reader.time_of(record) >= *from_time;
  const double turns = static_cast<double>(record.ordinal) * std::numbers::phi + phase;
  return turns - std::floor(turns) < share;
}

}  // namespace ramie::app
