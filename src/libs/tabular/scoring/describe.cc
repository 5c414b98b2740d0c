#include "libs/tabular/scoring/describe.h"

#include <fmt/ranges.h>

namespace ramie::detail::tabular {
namespace {

std::string contents_of(const Column& column) {
  std::string values = fmt::format("{} frequent values", column.vocabulary.size());
  switch (column.role) {
    case Column::Role::number: return fmt::format("{} buckets and {}", column.buckets(), values);
    case Column::Role::vector: return fmt::format("of {} numbers", column.centers.size());
    case Column::Role::time: return fmt::format("{} periods, the hour and the day of the week", column.buckets());
    case Column::Role::bag:
      return column.separator == kItemMark   ? "of lists, with " + values
             : column.separator == kBrackets ? "in brackets, with " + values
                                             : fmt::format("split at {:?}, with {}", column.separator, values);
    case Column::Role::category: break;
  }
  return values;
}

std::string meaning_of(const Label& label) {
  if (label.is_number()) return "the number " + in_quotes(label.column);
  if (label.kind == Label::Kind::threshold)
    return fmt::format("whether {} {} {}", in_quotes(label.column), label.comparison, label.threshold);
  return fmt::format("whether {} is {} rather than {}", in_quotes(label.column), in_quotes(label.positive),
                     in_quotes(label.negative));
}

}  // namespace

std::string describe(const Schema& schema) {
  std::vector<std::string> labels;
  std::ranges::transform(schema.labels, std::back_inserter(labels), meaning_of);
  std::string text = !schema.is_two_tower()
                         ? fmt::format("predicts {}, from\n", fmt::join(labels, " and "))
                         : fmt::format("recommends {} to {}, by {}, from\n", in_quotes(schema.item),
                                       in_quotes(schema.user), labels.empty() ? "all the rows" : labels[0]);
  size_t width = 0;
  for (const Column& column : schema.columns) width = std::max(width, in_quotes(column.name).size());
  for (const Column* column : in_file_order(schema.columns)) {
    text += fmt::format("  {:{}}  {:8}  {}{}\n", in_quotes(column->name), width, name_of(column->role),
                        contents_of(*column),
                        !schema.is_two_tower() ? ""
                        : column->is_of_user   ? ", of the user"
                                               : ", of the item");
  }
  if (schema.history > 0) {
    text += fmt::format("  and the last {} of {} in {}\n", schema.history, in_quotes(schema.item),
                        schema.builds_history() ? "the earlier rows of each " + in_quotes(schema.user)
                                                : in_quotes(schema.history_from));
  }
  return text;
}

}  // namespace ramie::detail::tabular
