#include "roles.h"

#include "evidence.h"

namespace ramie::app {
namespace {

const std::string* find_named(const std::vector<std::string>& names, const std::string& column) {
  const auto found = std::ranges::find(names, folded(column), folded);
  return found == names.end() ? nullptr : &*found;
}

/// `--bag` may end in a colon and the separator.
std::pair<std::string, char> bag_option(const std::string& given) {
  if (given.size() > 2 && given.end()[-2] == ':') return {given.substr(0, given.size() - 2), given.back()};
  return {given, 0};
}

}  // namespace

Columns features_in(const Log& log, const TrainOptions& options) {
  std::vector<std::string> others = names_of({}, options.extras);
  others.insert(others.end(), options.ignore.begin(), options.ignore.end());
  std::vector<std::string> mentioned = options.ignore;
  for (const auto* given : {&options.numbers, &options.categories})
    mentioned.insert(mentioned.end(), given->begin(), given->end());
  for (const std::string& bag : options.bags) mentioned.push_back(bag_option(bag).first);
  for (const std::string& name : mentioned) {
    if (!find_named(log.header(), name)) refuse(Exit::usage, "{} has no column {}", options.files[0], in_quotes(name));
  }
  Columns columns;
  for (size_t i = 0; const std::string& name : log.header()) {
    ++i;
    if (name.empty())
      say(stderr, "column {} has no name, and is left out", i);
    else if (!find_named(others, name))
      columns.push_back({.name = name, .place = i});
  }
  // So the order of the file's columns changes nothing.
  std::ranges::sort(columns, {},
                    [](const Column& column) { return without_gaps(column.name) + " " + folded(column.name); });
  return columns;
}

void infer_columns(Log& log, const RowSample& sample, const TrainOptions& options, Schema& schema) {
  ExampleReader reader(log, schema, options.extras);
  std::vector<Evidence> evidence(schema.columns.size());
  sample.for_each_sound([&](const Record& record) {
    const bool label = reader.is_positive(record);
    for (size_t i = 0; i < evidence.size(); ++i) evidence[i].add(reader.cell(i), log.decimal(record), label);
  });
  for (size_t i = 0; i < evidence.size(); ++i) {
    Column& column = schema.columns[i];
    evidence[i].infer_role(column);
    if (log.format() == "criteo") column.role = column.name[0] == 'I' ? Column::Role::number : Column::Role::category;
    if (find_named(options.numbers, column.name)) column.role = Column::Role::number;
    if (find_named(options.categories, column.name)) column.role = Column::Role::category;
    for (const std::string& given : options.bags) {
      const auto [name, separator] = bag_option(given);
      if (folded(name) == folded(column.name))
        std::tie(column.role, column.separator) =
            std::pair{Column::Role::bag, separator ? separator : column.separator};
    }
    if (column.role == Column::Role::category && evidence[i].mixes_numbers_and_text() &&
        !find_named(options.categories, column.name))
      say(stderr, "warning: the column {} is taken as a category, as over a quarter of it is text",
          in_quotes(column.name));
    evidence[i].fit(column);
  }
}

}  // namespace ramie::app
