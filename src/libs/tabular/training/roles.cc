#include "libs/tabular/training/roles.h"

#include <unordered_map>

#include "libs/tabular/training/evidence.h"

namespace ramie::detail::tabular {
namespace {

/// The share of the rows whose cell is as in the last row with the same key.
double share_decided(std::span<const std::string_view> cells, std::span<const std::string_view> keys) {
  std::unordered_map<std::string_view, std::string_view> last;
  double repeats = 0, same = 0;
  for (size_t row = 0; row < keys.size(); ++row) {
    const auto [entry, is_new] = last.emplace(keys[row], cells[row]);
    if (!is_new) ++repeats, same += std::exchange(entry->second, cells[row]) == cells[row] ? 1 : 0;
  }
  return repeats > 0 ? same / repeats : 0;
}

void obey_options(const TrainOptions& options, const Schema& schema, Column& column) {
  if (is_named(options.numbers, column.name)) column.role = Column::Role::number;
  if (is_named(options.timestamps, column.name))
    std::tie(column.role, column.counts_seconds) = std::pair{Column::Role::time, true};
  for (const std::string& given : options.bags) {
    if (const auto [name, separator] = with_separator(given); folded(name) == folded(column.name))
      std::tie(column.role, column.separator) = std::pair{Column::Role::bag, separator.value_or(column.separator)};
  }
  if (is_named(options.categories, column.name) || is_named({schema.user, schema.item}, column.name))
    column.role = Column::Role::category;
}

}  // namespace

std::pair<std::string, std::optional<char>> with_separator(const std::string& given) {
  if (given.size() > 2 && given.end()[-2] == ':') return {given.substr(0, given.size() - 2), given.back()};
  return {given, {}};
}

bool is_named(const std::vector<std::string>& names, const std::string& column) {
  return std::ranges::count(names, folded(column), folded) > 0;
}

bool has_given_role(const TrainOptions& options, const std::string& column) {
  return is_named(options.numbers, column) || is_named(options.categories, column) ||
         is_named(options.timestamps, column) || std::ranges::any_of(options.bags, [&](const std::string& bag) {
           return is_named({with_separator(bag).first}, column);
         });
}

Columns features_in(const Log& log, const TrainOptions& options, const Schema& schema) {
  std::vector<std::string> others = options.ignore, mentioned;
  others.insert(others.end(),
                {options.weight, schema.history_from, is_named(options.timestamps, options.time) ? "" : options.time});
  std::ranges::transform(schema.labels, std::back_inserter(others), &Label::column);
  for (const auto* given : {&options.ignore, &options.numbers, &options.categories, &options.timestamps})
    mentioned.insert(mentioned.end(), given->begin(), given->end());
  for (const std::string& bag : options.bags) mentioned.push_back(with_separator(bag).first);
  for (const std::string& name : mentioned) {
    if (!is_named(log.header(), name)) refuse<OptionError>("{} has no column {}", log.name(), in_quotes(name));
  }
  Columns columns;
  for (size_t i = 0; const std::string& name : log.header()) {
    ++i;
    if (name.empty())
      warn(log.listener(), "column {} has no name, and is left out", i);
    else if (!is_named(others, name))
      columns.push_back({.name = name, .place = i});
  }
  // So the order of the file's columns changes nothing.
  std::ranges::sort(columns, {},
                    [](const Column& column) { return without_gaps(column.name) + " " + folded(column.name); });
  return columns;
}

void infer_columns(const Log& log, Chunk& sample, const TrainOptions& options, size_t first, Schema& schema) {
  const Reader reader(schema, {true});
  std::vector<bool> labels(sample.size());
  sample.for_each_sound([&](size_t row) { labels[row] = reader.is_positive(sample, row); });
  const auto evidence_of = [&](size_t i) {
    Evidence evidence;
    sample.for_each_sound(
        [&](size_t row) { evidence.add(sample.columns[i][row], sample.places[row].decimal, labels[row]); });
    return evidence;
  };
  if (first == 0 && !schema.history_from.empty())
    schema.history_separator =
        with_separator(options.history_from).second.value_or(evidence_of(schema.columns.size()).likeliest_separator());
  for (size_t i = first; i < schema.columns.size(); ++i) {
    Column& column = schema.columns[i];
    const Evidence evidence = evidence_of(i);
    evidence.infer_role(column);
    const Declared declared = log.declared(column.name);
    if (declared == Declared::category && column.role == Column::Role::number) column.role = Column::Role::category;
    if (schema.format == "criteo") column.role = column.name[0] == 'I' ? Column::Role::number : Column::Role::category;
    obey_options(options, schema, column);
    if (!has_given_role(options, column.name) && declared != Declared::category) {
      if (column.role == Column::Role::category && evidence.mixes_numbers_and_text())
        warn(log.listener(), "warning: the column {} is taken as a category, as over a quarter of it is text",
             in_quotes(column.name));
      if (column.role == Column::Role::number && declared == Declared::text)
        warn(log.listener(),
             "warning: the column {} is stored as text, but taken as numbers; if they are ids, name it with --category",
             in_quotes(column.name));
    }
    evidence.fit(column);
  }
}

void choose_towers(const Log& log, Chunk& sample, Schema& schema) {
  constexpr double kLeastShare = 0.95;  // A price or an age does change now and then.
  const std::vector users = sample.columns[schema.position_of(schema.user)],
                    items = sample.columns[schema.position_of(schema.item)];
  for (int64_t i = std::ssize(schema.columns); i-- > 0;) {
    Column& column = schema.columns[i];
    const double by_user = share_decided(sample.columns[i], users), by_item = share_decided(sample.columns[i], items);
    column.is_of_user = column.name == schema.user || (column.name != schema.item && by_user > by_item);
    if (std::max(by_user, by_item) >= kLeastShare || is_named({schema.user, schema.item}, column.name)) continue;
    warn(log.listener(), "the column {} is of neither the user nor the item, so that is left out",
         in_quotes(column.name));
    schema.columns.erase(schema.columns.begin() + i);
    sample.columns.erase(sample.columns.begin() + i);
  }
}

}  // namespace ramie::detail::tabular
