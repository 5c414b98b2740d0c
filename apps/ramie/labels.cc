#include "labels.h"

#include <random>

#include "metrics.h"

namespace ramie::app {

void infer_labels(Log& log, const RowSample& sample, const TrainOptions& options, Schema& schema) {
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
  sample.for_each_sound(count);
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

void warn_of_leaks(const RowSample& sample, const Schema& schema, ExampleReader& reader) {
  constexpr double kLeakingAuc = 0.99;
  Encoded encoded(schema.columns);
  std::vector<bool> labels;
  std::vector<bool> is_held_out;  // At random, since labels may alternate.
  std::mt19937_64 random;
  sample.for_each_sound([&](const Record& record) {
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
