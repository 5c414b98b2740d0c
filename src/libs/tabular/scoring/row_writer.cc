#include "libs/tabular/scoring/row_writer.h"

#include <fmt/ranges.h>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "libs/tabular/cells.h"

namespace ramie::detail::tabular {
namespace {

std::string as_json(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// A spreadsheet would run what begins as a formula does, unless an apostrophe comes first.
std::string as_csv(std::string_view cell) {
  const bool is_negative_number = cell.starts_with('-') &&
                                  cell.find_first_not_of("0123456789.,e-") == std::string_view::npos &&
                                  number_in(cell, Decimal::unknown);
  const bool is_formula =
      cell.size() > 1 && std::string_view("=+-@\t\r").find(cell[0]) != std::string_view::npos && !is_negative_number;
  if (!is_formula && cell.find_first_of("\",;\t\r\n") == std::string_view::npos) return std::string(cell);
  std::string quoted = is_formula ? "\"'" : "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

RowWriter::RowWriter(const Output& output, std::vector<std::string> names) : output_(output), names_(std::move(names)) {
  for (const std::string& name : names_) {
    if (std::ranges::count(names_, name) > 1)
      refuse<OptionError>("the output would have the column {} twice", in_quotes(name));
  }
  for (std::string& name : names_) output_.is_json ? void(name = as_json(name)) : text(name);
}

void RowWriter::text(std::string_view cell) {
  if (!is_marked_list(cell)) return add(output_.is_json ? as_json(cell) : as_csv(cell));
  std::vector<std::string_view> items;
  split_list(cell, kItemMark, items);
  add(output_.is_json ? as_json(items) : as_csv(fmt::to_string(fmt::join(items, "|"))));
}

void RowWriter::number(float cell) {
  add(std::isfinite(cell) ? fmt::to_string(cell) : output_.is_json ? "null" : "NA");
}

void RowWriter::add(std::string_view cell) {
  if (column_ > 0) row_ += ',';
  if (output_.is_json) row_ += (column_ == 0 ? "{" : "") + names_[column_] + ':';
  row_ += cell;
  if (++column_ < names_.size()) return;
  if (!(output_.stream << row_ << (output_.is_json ? "}\n" : "\n"))) refuse<Error>("cannot write the output");
  row_.clear();
  column_ = 0;
}

}  // namespace ramie::detail::tabular
