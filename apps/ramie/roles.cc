#include "roles.h"

#include <cmath>
#include <numeric>
#include <regex>

namespace ramie::app {
namespace {

constexpr size_t kBuckets = 24;

const std::string* find_named(const std::vector<std::string>& names, const std::string& column) {
  const auto found = std::ranges::find(names, folded(column), folded);
  return found == names.end() ? nullptr : &*found;
}

/// `--bag` may end in a colon and the separator.
std::pair<std::string, char> bag_option(const std::string& given) {
  if (given.size() > 2 && given.end()[-2] == ':') return {given.substr(0, given.size() - 2), given.back()};
  return {given, 0};
}

/// Such as $1,200 or 15 %.
bool is_an_amount(std::string_view cell) {
  for (const std::string_view unit : {"$", "%", "€", "£", "¥"}) {
    if (!cell.starts_with(unit) && !cell.ends_with(unit)) continue;
    cell = trimmed(cell.substr(cell.starts_with(unit) ? unit.size() : 0, cell.size() - unit.size()));
    return number_in(cell, Decimal::point) || number_in(cell, Decimal::comma);
  }
  return false;
}

/// What a column's cells in the sample look like.
struct Evidence {
  void add(std::string_view cell, Decimal decimal) {
    if (is_missing(cell)) return;
    ++present;
    const std::optional<double> number = number_in(cell, decimal);
    if (number) numbers.push_back(*number);
    numeric += number || (decimal != Decimal::point && number_in(cell, Decimal::comma));
    ids += is_written_as_an_id(cell);
    fractions += number && *number != std::floor(*number);
    amounts += is_an_amount(cell);
    for (auto& [separator, count] : separated) count += cell.find(separator) != std::string_view::npos;
  }

  size_t present = 0, numeric = 0, ids = 0, fractions = 0, amounts = 0;
  std::array<std::pair<char, size_t>, 3> separated = {{{'|', 0}, {';', 0}, {',', 0}}};
  std::vector<double> numbers;
};

bool is_named_as_an_id(const std::string& name) {
  static const std::regex pattern("(^|[^A-Za-z])([iI][dD]|[zZ][iI][pP])$|[a-z](Id|ID)$");
  return std::regex_search(name, pattern);
}

void infer_role(const Evidence& seen, Column& column) {
  const auto separates = [&](const std::pair<char, size_t>& mark) {
    return mark.second * (mark.first == '|' ? 100 : 10) > seen.present;
  };
  const auto mark = std::ranges::find_if(seen.separated, separates);
  // A few cells of text do not make a column of numbers something else. They are mistakes, and are reported.
  if (seen.present > 0 && 4 * seen.numeric >= 3 * seen.present && mark != seen.separated.begin()) {
    const bool is_id = seen.ids > seen.fractions || (seen.fractions == 0 && is_named_as_an_id(column.name));
    column.role = is_id ? Column::Role::category : Column::Role::number;
  } else if (mark != seen.separated.end() && 2 * seen.amounts < seen.present) {
    std::tie(column.role, column.separator) = std::pair{Column::Role::bag, mark->first};
  }
}

void warn_of_lost_numbers(const Evidence& seen, const Column& column) {
  const bool has_text = 4 * seen.numeric < 3 * seen.present;
  if (column.role != Column::Role::category || !has_text) return;
  if (2 * (seen.numeric + seen.amounts) < seen.present && 5 * seen.fractions < seen.present) return;
  say(stderr,
      "warning: the column {} is taken as a category, so the order of its numbers is lost. To keep that, write them "
      "with no unit, and leave the other cells empty",
      in_quotes(column.name));
}

void fit_number(std::vector<double> numbers, Column& column) {
  if (numbers.empty()) return;
  std::ranges::sort(numbers);
  for (size_t bucket = 1; bucket < kBuckets; ++bucket) {
    // A value that fills a bucket ends it.
    const auto next = std::ranges::upper_bound(numbers, numbers[bucket * (numbers.size() - 1) / kBuckets]);
    if (next != numbers.end() && (column.edges.empty() || column.edges.back() < *next)) column.edges.push_back(*next);
  }
  std::ranges::transform(numbers, numbers.begin(), compressed);
  const auto count = static_cast<double>(numbers.size());
  column.center = std::accumulate(numbers.begin(), numbers.end(), 0.0) / count;
  double squares = 0;
  for (const double number : numbers) squares += (number - column.center) * (number - column.center);
  column.spread = numbers.front() < numbers.back() && squares > 0 ? std::sqrt(squares / count) : 1;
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
      columns.push_back({name});
  }
  return columns;
}

void infer_columns(Log& log, const RowSample& sample, const TrainOptions& options, Schema& schema) {
  ExampleReader reader(log, schema, options.extras);
  std::vector<Evidence> evidence(schema.columns.size());
  sample.for_each_sound([&](const Record& record) {
    const auto cells = reader.cells_of(record);
    for (size_t i = 0; i < evidence.size(); ++i) evidence[i].add(cells[i], log.decimal(record));
  });
  for (size_t i = 0; i < evidence.size(); ++i) {
    Column& column = schema.columns[i];
    infer_role(evidence[i], column);
    if (log.format() == "criteo") column.role = column.name[0] == 'I' ? Column::Role::number : Column::Role::category;
    if (find_named(options.numbers, column.name)) column.role = Column::Role::number;
    if (find_named(options.categories, column.name)) column.role = Column::Role::category;
    for (const std::string& given : options.bags) {
      const auto [name, separator] = bag_option(given);
      if (folded(name) == folded(column.name))
        std::tie(column.role, column.separator) =
            std::pair{Column::Role::bag, separator ? separator : column.separator};
    }
    if (!find_named(options.categories, column.name)) warn_of_lost_numbers(evidence[i], column);
    if (column.role == Column::Role::number) fit_number(std::move(evidence[i].numbers), column);
  }
}

}  // namespace ramie::app
