#include "libs/tabular/training/targets.h"

#include <cmath>
#include <numeric>
#include <random>
#include <unordered_map>

#include "libs/tabular/scoring/metrics.h"
#include "libs/tabular/training/roles.h"

namespace ramie::detail::tabular {
namespace {

/// The commonest values of a label.
class LabelValues {
 public:
  struct Value {
    std::string canonical, text;
    int64_t count = 0;
  };

  void add(std::string_view cell, Decimal decimal) {
    // Any third class is an error in the end. Two of the marks for missing are classes too, where there is no other.
    constexpr size_t kMostValues = 64;
    if (const std::optional<double> number = number_in(cell, decimal)) numbers.push_back(*number);
    present += !is_missing(cell);
    const auto known = std::ranges::find(values, canonical_label(cell), &Value::canonical);
    if (known != values.end())
      ++known->count;
    else if ((!is_missing(cell) || cell == "-" || folded(cell) == "none") && values.size() < kMostValues)
      values.push_back({canonical_label(cell), std::string(cell), 1});
  }

  /// Rather than two classes and some mistakes.
  bool are_of_a_number() const {
    constexpr size_t kMostMistakes = 8;
    const auto common = std::ranges::count_if(values, [&](const Value& value) { return 200 * value.count >= present; });
    return 4 * std::ssize(numbers) >= 3 * present && (common > 3 || values.size() > 2 + kMostMistakes);
  }

  std::vector<Value> values;
  std::vector<double> numbers;
  int64_t present = 0;
};

void fit_number(const std::vector<double>& numbers, Label& label) {
  const auto count = static_cast<double>(numbers.size());
  label.kind = Label::Kind::number;
  label.center = std::accumulate(numbers.begin(), numbers.end(), 0.0) / count;
  double squares = 0;
  for (const double number : numbers) squares += (number - label.center) * (number - label.center);
  label.spread = std::sqrt(squares / count);
}

void choose_positive(std::vector<LabelValues::Value> values, const std::string& asked_for, const std::string& place,
                     Label& label) {
  const std::string wanted = canonical_label(asked_for);
  std::ranges::sort(values, std::greater(), [&](const LabelValues::Value& value) {
    return std::tuple(value.canonical == wanted, !is_missing(value.text), value.count, value.canonical);
  });
  if (!asked_for.empty() && values[0].canonical != wanted)
    refuse<InputError>("{}: --positive is {}, but the labels are {} and {}", place, in_quotes(asked_for),
                       in_quotes(values[0].text), in_quotes(values[1].text));
  // Unless the values say which is which, the event is the rarer.
  const bool is_first = !asked_for.empty() || values[1].canonical == "0" || is_missing(values[1].text) ||
                        (values[0].canonical == "1" && values[1].canonical == "-1");
  std::tie(label.positive, label.negative) = std::pair{values[is_first ? 0 : 1].text, values[is_first ? 1 : 0].text};
}

}  // namespace

void infer_labels(Log& log, Chunk& sample, const TrainOptions& options, Schema& schema) {
  const Reader reader(schema, {true});
  for (size_t i = 0; i < schema.labels.size(); ++i) {
    Label& label = schema.labels[i];
    if (label.kind == Label::Kind::threshold) continue;
    LabelValues seen;
    const auto count = [&](Chunk& chunk) {
      chunk.for_each_sound([&](size_t row) { seen.add(reader.label_cell(chunk, row, i), chunk.places[row].decimal); });
    };
    count(sample);
    std::optional<std::string> first_fault;
    if (seen.values.size() < 2) {
      log.for_each([&](Chunk& chunk) {
        const size_t kept = seen.numbers.size();
        const bool is_settled = seen.values.size() > 1;
        if (!is_settled) count(chunk);
        if (seen.values.size() < 2) seen.numbers.resize(kept);
        if (!first_fault && !chunk.faults.empty())
          first_fault = fmt::format("{}: {}", log.place_of(chunk.places[chunk.faults.begin()->first]),
                                    chunk.faults.begin()->second);
      });
    }
    const std::string place = fmt::format("{}: column {}", log.name(), in_quotes(label.column));
    if (seen.values.size() < 2 && first_fault) refuse<InputError>("{}", *first_fault);
    if (seen.values.empty()) refuse<InputError>("{}: no row has a label", place);
    if (seen.values.size() < 2)
      refuse<InputError>("{}: there is only one class: every label is {}", place, in_quotes(seen.values[0].text));
    const std::string positive = i == 0 ? options.positive : "";
    if (!is_named(options.numbers, label.column) && (!positive.empty() || !seen.are_of_a_number())) {
      choose_positive(seen.values, positive, place, label);
      continue;
    }
    fit_number(seen.numbers, label);
    if (!std::isnormal(static_cast<float>(label.spread)))
      refuse<InputError>("{}: it has no numbers that differ, within the range of float32", place);
    if (schema.is_two_tower())
      refuse<OptionError>(
          "a two-tower model learns from positive rows; give the label a threshold, as in --label '{}>=4'",
          label.column);
  }
}

void warn_of_leaks(const Chunk& sample, const Schema& schema, const Reader& reader, const Listener& listener) {
  constexpr double kLeakingAuc = 0.99;
  const Batch all = batch_of(schema, reader.encode(sample, {}), std::ssize(sample));
  const std::span values = all.inputs.ids.values.span<int64_t>(), offsets = all.inputs.ids.offsets.span<int64_t>();
  std::vector<bool> is_held_out;  // At random, since labels may alternate.
  for (std::mt19937_64 random; is_held_out.size() < sample.size();) is_held_out.push_back(random() % 2 == 0);
  for (size_t pair = 0; pair < schema.labels.size() * schema.columns.size(); ++pair) {
    const size_t which = pair / schema.columns.size(), column = pair % schema.columns.size();
    std::unordered_map<int64_t, std::array<double, 2>> counts;
    const auto for_each_row = [&](const auto& visit) {
      for (size_t row = 0, bag = column * sample.size(); row < sample.size(); ++row, ++bag) {
        if (sample.is_sound(row) && !std::isnan(reader.labels(row)[which]))
          visit(row, reader.labels(row)[which] > 0, values.first(offsets[bag + 1]).subspan(offsets[bag]));
      }
    };
    Metrics alone;
    for_each_row([&](size_t row, bool label, std::span<const int64_t> ids) {
      for (const int64_t id : ids) counts[id][label] += !is_held_out[row];
    });
    for_each_row([&](size_t row, bool label, std::span<const int64_t> ids) {
      double odds = 1;
      for (const int64_t id : ids) odds = std::clamp(odds * (counts[id][1] + 0.5) / (counts[id][0] + 0.5), 1e-6, 1e6);
      if (is_held_out[row]) alone.add(odds / (1 + odds), label, 1);
    });
    if (alone.auc() > kLeakingAuc && alone.rows() >= 20) {
      warn(listener,
           "warning: the column {} predicts the label{} alone (AUC {:.3f}). If it is known only afterwards, leave it "
           "out "
           "with --ignore",
           in_quotes(schema.columns[column].name),
           schema.labels.size() > 1 ? " " + in_quotes(schema.labels[which].name()) : "", alone.auc());
    }
  }
}

}  // namespace ramie::detail::tabular
