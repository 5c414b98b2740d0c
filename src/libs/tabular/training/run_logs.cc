#include "libs/tabular/training/run_logs.h"

#include "libs/tabular/folder.h"
#include "libs/tabular/training/roles.h"

namespace ramie::detail::tabular {
namespace {

constexpr int64_t kUsualHistory = 32, kLongestHistory = 1024;

void adopt_schema(TrainOptions& options, const Schema& schema) {
  const Architecture& old = schema.architecture;
  if (old.is_quantized)
    refuse<OptionError>("{} is quantized, and cannot be trained; start from the model that it was made from",
                        options.init_from);
  if (schema.is_two_tower())
    refuse<OptionError>("a two-tower model cannot be gone on from; train on the old logs and the new together");
  const auto differs = [](const std::string& given, const std::string& own) {
    return !given.empty() && without_gaps(given) != without_gaps(own);
  };
  const bool changes_class =
      !options.positive.empty() && canonical_label(options.positive) != canonical_label(schema.labels[0].positive);
  if (options.model.value_or(old.kind) != old.kind || options.width.value_or(old.width) != old.width || changes_class ||
      options.history.value_or(schema.history) != schema.history || differs(options.user, schema.user) ||
      differs(options.item, schema.item) || differs(with_separator(options.history_from).first, schema.history_from)) {
    refuse<OptionError>(
        "--init-from keeps the model's kind, width, history and positive class; leave out the options that change "
        "them");
  }
  if (options.labels.empty()) std::ranges::transform(schema.labels, std::back_inserter(options.labels), &Label::name);
  if (options.time.empty() && schema.builds_history()) options.time = schema.time;
}

Reading reading_for_training(TrainOptions& options, const Schema& schema, const Listener& listener) {
  if (!options.init_from.empty()) adopt_schema(options, schema);
  for (const std::string& file : options.logs.files) require_regular(file, "training");
  Reading reading = reading_for(schema, options.logs, listener);
  if (options.labels.empty() && reading.logs.format == "criteo") options.labels = {"label"};
  if (options.labels.empty() && options.model != kTwoTower)
    refuse<OptionError>("say which column to predict, with --label");
  reading.landmarks.insert(reading.landmarks.end(), {options.weight, options.time, options.user, options.item});
  for (const std::string& option : options.labels) {
    reading.landmarks.push_back(option);
    std::ranges::transform(labels_in(option, {}), std::back_inserter(reading.landmarks), &Label::column);
  }
  return reading;
}

void respell(std::string& name, const std::vector<std::string>& header) {
  if (const std::optional<size_t> found = name.empty() ? std::nullopt : find_name(header, name)) name = header[*found];
}

/// Spells the names in the options as the header does, where they differ in more than case.
void respell(TrainOptions& options, const std::vector<std::string>& header) {
  for (std::string* name : {&options.weight, &options.time, &options.user, &options.item}) respell(*name, header);
  for (auto* names : {&options.ignore, &options.numbers, &options.categories, &options.bags, &options.timestamps}) {
    for (std::string& name : *names) {
      if (!is_named(header, name)) respell(name, header);
    }
  }
}

/// Those of an earlier model keep their order, and may only be renamed.
void set_labels(TrainOptions& options, const std::vector<std::string>& header, Schema& schema) {
  std::vector<Label> labels;
  for (const std::string& option : std::exchange(options.labels, {})) {
    for (Label& label : labels_in(option, header)) {
      respell(label.column, header);
      if (is_named(options.labels, label.name()))
        refuse<OptionError>("the label {} is there twice", in_quotes(label.name()));
      options.labels.push_back(labels.emplace_back(label).name());
    }
  }
  if (schema.columns.empty()) schema.labels = labels;
  for (size_t i = 0; i < std::min(labels.size(), schema.labels.size()); ++i) {
    const auto same = std::ranges::find(labels, without_gaps(schema.labels[i].name()),
                                        [](const Label& own) { return without_gaps(own.name()); });
    if (same != labels.end()) std::swap(labels[i], *same);
  }
  const auto is_alike = [](const Label& a, const Label& b) {
    return a.comparison == b.comparison && a.threshold == b.threshold;
  };
  if (!std::ranges::equal(labels, schema.labels, is_alike))
    refuse<OptionError>("the model has other labels, which cannot change");
  for (size_t i = 0; i < labels.size(); ++i) schema.labels[i].column = labels[i].column;
}

void begin_schema(const TrainOptions& options, const std::vector<std::string>& header, Schema& schema) {
  schema.architecture.kind = options.model.value_or("dcn");
  schema.architecture.width = options.width.value_or(schema.is_two_tower() ? 32 : 16);
  std::tie(schema.user, schema.item, schema.history_from) =
      std::tuple{options.user, options.item, with_separator(options.history_from).first};
  respell(schema.history_from, header);
  schema.history = options.history.value_or(schema.is_two_tower() || !schema.history_from.empty() ? kUsualHistory : 0);
  schema.lists_left_out = true;
  if (schema.history < (schema.history_from.empty() ? 0 : 1) || schema.history > kLongestHistory)
    refuse<OptionError>("a history may have 1 to {} items, not {}", kLongestHistory, schema.history);
  if (schema.is_sequential() && (schema.user.empty() || schema.item.empty() || schema.user == schema.item))
    refuse<OptionError>("{} needs --user and --item, which are two columns",
                        schema.is_two_tower() ? "a two-tower model" : "--history");
  if (schema.history > 0 && schema.item.empty())
    refuse<OptionError>("--history-from needs --item, the column whose ids it lists");
  if (schema.is_two_tower() && schema.labels.size() > 1) refuse<OptionError>("a two-tower model has at most one label");
}

/// Drops the model's columns that are no longer among the features. Gives the features that are new to it.
Columns reconcile(const Columns& features, const TrainOptions& options, const Listener& listener, Schema& schema) {
  const std::vector<std::string> known = names_of({schema.columns}, {}), given = names_of({features}, {});
  std::erase_if(schema.columns, [&](const Column& column) {
    if (has_given_role(options, column.name) && !column.counts_seconds)
      refuse<OptionError>("--init-from keeps the role of {}; leave out the option that names it",
                          in_quotes(column.name));
    if (find_name(given, column.name)) return false;
    warn(listener, "warning: the model loses the column {}, which this log lacks or is told to ignore",
         in_quotes(column.name));
    return true;
  });
  Columns added;
  for (const Column& column : features) {
    if (find_name(known, column.name)) continue;
    if (has_given_role(options, column.name) || (schema.lists_left_out && !find_name(schema.left_out, column.name)))
      warn(listener, "the model gains the column {}", in_quotes(added.emplace_back(column).name));
    else
      warn(listener, "the model has no column {}, so that is left out; to add it, give its role, as with --category",
           in_quotes(column.name));
  }
  return added;
}

}  // namespace

RunLogs::RunLogs(TrainOptions& options, Schema& schema, const Listener& listener, bool resumes)
    : training(reading_for_training(options, schema, listener)), again(reading_for_training(options, schema, {})) {
  const std::vector<std::string> header = training.header();
  respell(options, header);
  set_labels(options, header, schema);
  if (schema.columns.empty()) begin_schema(options, header, schema);
  extras = {true, options.weight, options.time, {}, events_of(schema).end()};
  training.choose(names_of({.labels = schema.labels}, extras));
  if (!resumes) {
    Columns added = features_in(training, options, schema);
    if (!schema.columns.empty()) added = reconcile(added, options, listener, schema);
    first_new_column = schema.columns.size();
    schema.columns.insert(schema.columns.end(), added.begin(), added.end());
    if (schema.columns.empty()) refuse<InputError>("{} has no column to predict from", training.name());
    for (const std::string& name : {schema.user, schema.item}) {
      if (!name.empty() && schema.position_of(name) == schema.columns.size())
        refuse<OptionError>("{} needs the column {}, as a feature", training.name(), in_quotes(name));
    }
    std::ranges::copy_if(header, std::back_inserter(schema.left_out), [&](const std::string& name) {
      return schema.position_of(name) == schema.columns.size() && !is_named(schema.left_out, name);
    });
    std::tie(schema.weight, schema.time, schema.decimal) =
        std::tuple{options.weight, options.time, training.first().decimal};
    if (!options.logs.format.empty()) schema.format = options.logs.format;
    schema.header = training.first().has_header ? std::vector<std::string>() : training.first().header;
  }
  if (options.valid) {
    validation.emplace(reading_for(schema, *options.valid, listener)).require_can_be_read_again("training");
    validation_extras = {true, options.weight,
                         schema.builds_history() && validation->has(options.time) ? options.time : ""};
  }
  choose(schema);
  if (schema.is_sequential()) return;  // Each process needs every user's events.
  for (Log* log : {&training, &again}) log->share_out();
  if (validation) validation->share_out();
}

void RunLogs::choose(const Schema& schema) {
  for (Log* log : {&training, &again}) log->choose(names_of(schema, extras), schema.columns.size());
  if (validation) validation->choose(names_of(schema, validation_extras), schema.columns.size());
}

}  // namespace ramie::detail::tabular
