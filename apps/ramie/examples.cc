#include "examples.h"

#include <cmath>
#include <numbers>

namespace ramie::app {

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

double ExampleReader::time_of(const Record& record) { return time_from(cells_of(record).back(), log_.decimal(record)); }

double ExampleReader::time_from(std::string_view cell, Decimal decimal) const {
  if (const std::optional<double> number = number_in(cell, decimal)) return *number;
  const Time written = require_time(extras_.time, cell, schema_.time_order);
  return written.local - written.offset;
}

bool ExampleReader::is_positive(const Record& record) {
  return canonical_label(cells_of(record)[schema_.columns.size()]) == positive_;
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
  if (!extras_.time.empty()) time = time_from(extra.back(), decimal);
}

Moment Order::moment_of(const Record& record, double time) const {
  constexpr std::uint64_t kScrambler = 0xd1342543de82ef95;
  return {time, static_cast<std::uint64_t>(record.ordinal) * (is_by_label ? kScrambler : 1)};
}

bool Holdout::has(const Record& record, ExampleReader& reader) const {
  if (from_time) return reader.time_of(record) >= *from_time;
  const double turns = static_cast<double>(record.ordinal) * std::numbers::phi + phase;
  return turns - std::floor(turns) < share;
}

}  // namespace ramie::app
