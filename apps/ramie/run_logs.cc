#include "run_logs.h"

#include "roles.h"

namespace ramie::app {
namespace {

void adopt_schema(TrainOptions& options, const Schema& schema) {
  const Architecture& old = schema.architecture;
  const auto is_ignored = [&](const Column& own) {
    return std::ranges::count(options.ignore, folded(own.name), folded) > 0;
  };
  const bool changes_roles = !options.numbers.empty() || !options.categories.empty() || !options.bags.empty() ||
                             std::ranges::any_of(schema.columns, is_ignored);
  const bool changes_class =
      !options.positive.empty() && canonical_label(options.positive) != canonical_label(schema.positive);
  if (old.is_quantized)
    refuse(Exit::usage, "{} is quantized, and cannot be trained; start from the model that it was made from",
           options.init_from);
  if (options.model.value_or(old.kind) != old.kind || options.width.value_or(old.width) != old.width || changes_roles ||
      changes_class)
    refuse(Exit::usage,
           "--init-from keeps the model's kind, width, columns and positive class; leave out the options that change "
           "them");
  if (options.extras.label.empty()) options.extras.label = schema.label;
  if (options.reading.format.empty()) options.reading.format = schema.format;
}

Log training_log(TrainOptions& options, const Schema& schema) {
  if (!options.init_from.empty()) adopt_schema(options, schema);
  options.reading.usual_decimal = schema.decimal;
  if (options.reading.format.empty()) options.reading.format = "csv";
  if (options.extras.label.empty() && options.reading.format == "criteo") options.extras.label = "label";
  if (options.extras.label.empty()) refuse(Exit::usage, "say which column to predict, with --label");
  return {options.files, options.reading, names_of(schema.columns, options.extras)};
}

/// Spells the names in the options as the header does, where they differ in more than case.
void respell(TrainOptions& options, const std::vector<std::string>& header) {
  const auto as_in_header = [&](std::string& name) {
    const std::optional<size_t> found = name.empty() ? std::nullopt : find_name(header, name);
    if (found && folded(header[*found]) != folded(name)) name = header[*found];
  };
  for (std::string* name : {&options.extras.label, &options.extras.weight, &options.extras.time}) as_in_header(*name);
  for (auto* names : {&options.ignore, &options.numbers, &options.categories, &options.bags})
    std::ranges::for_each(*names, as_in_header);
}

}  // namespace

RunLogs::RunLogs(TrainOptions& options, Schema& schema) : training(training_log(options, schema)) {
  respell(options, training.header());
  training.choose(names_of({}, options.extras));
  const Columns features = features_in(training, options);
  if (schema.columns.empty()) {
    schema = {features, {options.model.value_or("dcn"), options.width.value_or(16)}};
    if (features.empty()) refuse(Exit::bad_input, "{} has no column to predict from", options.files[0]);
  }
  const std::vector<std::string> known = names_of(schema.columns, {});
  for (const Column& column : features) {
    if (!find_name(known, column.name))
      say(stderr, "the model has no column {}, so that is left out", in_quotes(column.name));
  }
  std::tie(schema.label, schema.weight, schema.format) =
      std::tuple{options.extras.label, options.extras.weight, options.reading.format};
  options.reading.usual_decimal = schema.decimal = training.decimal();
  training.choose(names_of(schema.columns, options.extras));
  if (options.valid.empty()) return;
  const std::vector<std::string> names = names_of(schema.columns, {schema.label, schema.weight});
  validation.emplace(options.valid, options.reading, names).choose(names);
}

}  // namespace ramie::app
