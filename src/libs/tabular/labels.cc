#include "libs/tabular/labels.h"

#include <fmt/format.h>
#include <cmath>
#include <regex>

namespace ramie::detail::tabular {

std::string Label::name() const {
  return kind == Kind::threshold ? fmt::format("{}{}{}", column, comparison, threshold) : column;
}

std::vector<Label> labels_in(const std::string& option, std::span<const std::string> header) {
  static const std::regex with_threshold("(.{1,200}?) *([<>]=?) *([^<>]{1,40})");
  std::vector<std::string_view> parts;
  find_name(header, option) ? parts.push_back(option) : split_list(option, ',', parts);
  std::vector<Label> labels;
  for (const std::string_view part : parts) {
    Label& label = labels.emplace_back(Label{std::string(part)});
    std::smatch match;
    if (find_name(header, part) || !std::regex_match(label.column, match, with_threshold)) continue;
    if (const std::optional<double> threshold = number_in(match.str(3), Decimal::point))
      label = {.column = match[1], .kind = Label::Kind::threshold, .comparison = match[2], .threshold = *threshold};
  }
  return labels;
}

LabelReader::LabelReader(const Label& label)
    : label_(label), positive_(canonical_label(label.positive)), negative_(canonical_label(label.negative)) {}

float LabelReader::operator()(std::string_view cell, Decimal decimal) const {
  if (label_.kind == Label::Kind::classes) {
    const std::string value = canonical_label(cell);
    if (value == positive_ || value == negative_) return value == positive_ ? 1 : 0;
    if (is_missing(cell)) return NAN;
    throw BadRow(label_.column,
                 fmt::format("{} is a third value of the label, after {} and {}{}", in_quotes(cell),
                             in_quotes(label_.positive), in_quotes(label_.negative),
                             number_in(cell, decimal) ? "; to predict a number, name it with --number too" : ""));
  }
  if (is_missing(cell)) return NAN;
  const double number = require_number(label_.column, cell, decimal);
  if (label_.is_number()) return static_cast<float>((number - label_.center) / label_.spread);
  const bool holds = number == label_.threshold ? label_.comparison.ends_with('=')
                                                : (number > label_.threshold) == label_.comparison.starts_with('>');
  return holds ? 1 : 0;
}

}  // namespace ramie::detail::tabular
