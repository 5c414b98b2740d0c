#include "inference.h"

#include <cmath>
#include <numeric>
#include <random>
#include <regex>

#include "metrics.h"

namespace ramie::app {
namespace {

constexpr size_t kSampleCells = 1 << 21;
constexpr size_t kSampleRows = 1 << 15;
constexpr size_t kSampleBytes = 64 << 20;
constexpr size_t kBuckets = 24;
constexpr double kHeldOutShare = 0.1;
constexpr double kMostHeldOut = 100'000;
constexpr double kLeakingAuc = 0.99;

/// Calls `visit(record)`, but passes over bad rows, which the pass over the whole log reports.
void for_each_sound(const Sample& sample, const auto& visit) {
  for (const Record& record : sample.records) {
    try {
      visit(record);
    } catch (const BadRow&) {
      continue;
    }
  }
}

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

Sample::Sample(Log& log) {
  std::mt19937_64 random;
  size_t most = std::min(kSampleRows, kSampleCells / log.header().size());
  size_t bytes = 0;
  log.for_each([&](Record& record) {
    const size_t place = records.size() < most ? records.size() : random() % (rows + 1);
    ++rows;
    if (place >= most) return;
    if (place == records.size()) records.emplace_back();
    bytes += record.text.size() - records[place].text.size();
    records[place] = record;
    for (; bytes > kSampleBytes; records.pop_back(), most = records.size()) bytes -= records.back().text.size();
  });
  std::ranges::sort(records, {}, &Record::ordinal);
}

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

void infer_columns(Log& log, const Sample& sample, const TrainOptions& options, Schema& schema) {
  ExampleReader reader(log, schema, options.extras);
  std::vector<Evidence> evidence(schema.columns.size());
  for_each_sound(sample, [&](const Record& record) {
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

void infer_labels(Log& log, const Sample& sample, const TrainOptions& options, Schema& schema) {
  struct Value {
    std::string canonical, text;
    int64_t count = 0;
  };
  ExampleReader reader(log, schema, options.extras);
  std::vector<Value> values;
  const auto count = [&](const Record& record) {
    // Any third is an error in the end. Two of the marks for missing are classes too, where there is no other.
    constexpr size_t kMostValues = 64;
    const std::string_view cell = reader.cells_of(record)[schema.columns.size()];
    const auto known = std::ranges::find(values, canonical_label(cell), &Value::canonical);
    if (known != values.end())
      ++known->count;
    else if ((!is_missing(cell) || cell == "-" || folded(cell) == "none") && values.size() < kMostValues)
      values.push_back({canonical_label(cell), std::string(cell), 1});
  };
  for_each_sound(sample, count);
  std::optional<std::string> first_fault;
  if (values.size() < 2) {
    log.for_each([&](Record& record) {
      try {
        count(record);
      } catch (const BadRow& cause) {
        if (!first_fault) first_fault = fmt::format("{}: {}", log.place_of(record), cause.what());
      }
    });
  }
  const std::string place = fmt::format("{}: column {}", options.files[0], in_quotes(schema.label));
  if (values.size() < 2 && first_fault) refuse(Exit::bad_input, "{}", *first_fault);
  if (values.empty()) refuse(Exit::bad_input, "{}: no row has a label", place);
  if (values.size() < 2)
    refuse(Exit::bad_input, "{}: there is only one class: every label is {}", place, in_quotes(values[0].text));

  const std::string wanted = canonical_label(options.positive);
  std::ranges::sort(values, std::greater(), [&](const Value& value) {
    return std::tuple(value.canonical == wanted, !is_missing(value.text), value.count, value.canonical);
  });
  if (!options.positive.empty() && values[0].canonical != wanted)
    refuse(Exit::bad_input, "{}: --positive is {}, but the labels are {} and {}", place, in_quotes(options.positive),
           in_quotes(values[0].text), in_quotes(values[1].text));
  // Unless the values say which is which, the event is the rarer.
  const bool is_first = !options.positive.empty() || values[1].canonical == "0" || is_missing(values[1].text) ||
                        (values[0].canonical == "1" && values[1].canonical == "-1");
  std::tie(schema.positive, schema.negative) = std::pair{values[is_first ? 0 : 1].text, values[is_first ? 1 : 0].text};
}

Holdout choose_holdout(const Sample& sample, const TrainOptions& options, ExampleReader& reader) {
  if (!options.valid.empty()) return {};
  const double share = std::min(kHeldOutShare, kMostHeldOut / static_cast<double>(sample.rows));
  std::vector<double> times;
  if (!options.extras.time.empty())
    for_each_sound(sample, [&](const Record& record) { times.push_back(reader.time_of(record)); });
  if (times.empty()) return {share, static_cast<double>(options.seed % 10) / 10};
  std::ranges::sort(times);
  const double late = times[static_cast<size_t>((1 - share) * static_cast<double>(times.size() - 1))];
  const auto second = std::ranges::upper_bound(times, times[0]);
  if (second == times.end())
    refuse(Exit::bad_input, "{}: column {}: the rows all have one time, so none are the latest", options.files[0],
           in_quotes(options.extras.time));
  return {.from_time = std::max(late, *second)};
}

void warn_of_leaks(const Sample& sample, const Schema& schema, ExampleReader& reader) {
  Encoded encoded(schema.columns);
  std::vector<bool> labels;
  std::vector<bool> is_held_out;  // At random, since labels may alternate.
  std::mt19937_64 random;
  for_each_sound(sample, [&](const Record& record) {
    reader.read(record);
    is_held_out.push_back(random() % 2 == 0);
    encoded.add(schema.columns, reader.features);
    labels.push_back(reader.label > 0);
  });
  for (size_t column = 0; column < schema.columns.size(); ++column) {
    std::unordered_map<int64_t, std::array<double, 2>> counts;
    const auto for_each_row = [&](const auto& visit) {
      const int64_t* ids = encoded.ids[column].data();
      for (size_t row = 0; row < labels.size(); ids += encoded.lengths[column][row++])
        visit(row, std::span(ids, encoded.lengths[column][row]));
    };
    Metrics alone;
    for_each_row([&](size_t row, std::span<const int64_t> ids) {
      for (const int64_t id : ids) counts[id][labels[row]] += !is_held_out[row];
    });
    for_each_row([&](size_t row, std::span<const int64_t> ids) {
      double odds = 1;
      for (const int64_t id : ids) odds = std::clamp(odds * (counts[id][1] + 0.5) / (counts[id][0] + 0.5), 1e-6, 1e6);
      if (is_held_out[row]) alone.add(odds / (1 + odds), labels[row], 1);
    });
    if (alone.auc() > kLeakingAuc && alone.rows() >= 20) {
      say(stderr,
          "warning: the column {} predicts the label alone (AUC {:.3f}). If it is known only afterwards, leave it out "
          "with --ignore",
          in_quotes(schema.columns[column].name), alone.auc());
    }
  }
}

}  // namespace ramie::app
