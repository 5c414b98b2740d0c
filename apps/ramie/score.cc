#include <cmath>

#include "commands.h"
#include "drift.h"
#include "metrics.h"

namespace ramie::app {
namespace {

struct Outcome {
  bool is_sound;
  float label, weight;
};

/// Calls `take(outcome, probability)` for each row in order, after `begin()` once the files have been found to suit.
void score(const ScoreOptions& options, bool with_labels, const auto& begin, const auto& take) {
  const Model model = load_model(options.model);
  const Schema& schema = model.schema;
  Reading reading = options.reading;
  if (reading.format.empty()) reading.format = schema.format;
  reading.usual_decimal = schema.decimal;
  reading.keeps_empty_rows = !with_labels;
  Log log(options.files, reading, names_of(schema.columns, {schema.label}));
  const Extras extras = with_labels ? Extras{schema.label, log.has(schema.weight) ? schema.weight : ""} : Extras{};
  if (with_labels && extras.weight != schema.weight)
    say(stderr, "there is no column {}, so all rows count equally", in_quotes(schema.weight));
  log.choose(names_of(schema.columns, extras));
  begin();

  ExampleReader reader(log, schema, extras);
  Encoded encoded(schema.columns);
  std::vector<Outcome> outcomes;
  Drift drift(schema.columns);
  ErrorValues errors(schema.columns);
  const auto flush = [&] {
    const std::vector<float> all =
        probabilities(model.network, schema.columns, std::exchange(encoded, Encoded(schema.columns)));
    for (size_t i = 0; i < all.size(); ++i) take(outcomes[i], all[i]);
    outcomes.clear();
  };
  log.for_each([&](Record& record) {
    try {
      reader.read(record);
      encoded.add(schema.columns, reader.features);
      drift.add(reader.features);
      errors.add(reader);
      outcomes.push_back({true, reader.label, reader.weight});
    } catch (const BadRow& cause) {
      log.skip(record, cause);
      encoded.add_blank(schema.columns);
      outcomes.push_back({false});
    }
    if (encoded.rows == kRowsInPrediction) flush();
  });
  flush();
  log.report_skipped();
  errors.report();
  drift.warn();
  if (schema.notes.contains(kUseless)) say(stderr, "warning: {}", schema.notes.at(kUseless));
}

}  // namespace

void predict(const ScoreOptions& options) {
  score(
      options, false, [] { fmt::print("probability\n"); },
      [](const Outcome& outcome, float probability) {
        outcome.is_sound ? fmt::print("{}\n", probability) : fmt::print("NA\n");
      });
}

void evaluate(const ScoreOptions& options) {
  Metrics metrics;
  score(
      options, true, [] {},
      [&](const Outcome& outcome, float probability) {
        if (outcome.is_sound) metrics.add(probability, outcome.label > 0, outcome.weight);
      });
  if (metrics.rows() == 0) refuse(Exit::bad_input, "{} has no rows", options.files[0]);
  if (std::isnan(metrics.auc()))
    say(stderr, "there is only one class, and so no AUC");
  else if (const double constant = metrics.log_loss_of(metrics.positive_share()); metrics.log_loss() >= constant)
    say(stderr, "warning: on these rows the model is no better than a constant, whose log loss is {:.4f}", constant);
  say(stdout, "{}", options.json ? metrics.to_json() : fmt::format("{} rows  {}", metrics.rows(), metrics.to_string()));
}

}  // namespace ramie::app
