#include "libs/tabular/scoring/scorer.h"

#include <bit>

#include "libs/tabular/scoring/drift.h"
#include "ramie/jit.h"

namespace ramie::detail::tabular {
namespace {

constexpr std::array<int64_t, 4> kSizesOfBatch = {1, 8, 64, 512};
constexpr int64_t kIdsInBag = 32;  // On average. Longer bags take the room of blank rows.

}  // namespace

Scorer::Scorer(Model loaded)
    : model(std::move(loaded)), events(events_of(model.schema)), ids_in_row_(model.schema.history + 3) {
  if (model.schema.is_two_tower()) refuse<OptionError>("a two-tower model predicts no label; use it to recommend");
  for (const Column& column : model.schema.columns) ids_in_row_ += column.role == Column::Role::bag ? kIdsInBag : 3;
  predict_ =
      jit([this](const Network& network, const Inputs& inputs) { return network.predictions(model.schema, inputs); });
}

void Scorer::prepare() const {
  // The first calls also pack the weights.
  for (const int64_t rows : kSizesOfBatch) {
    for (int call = 0; call < 4; ++call) (*this)(Examples(rows));
  }
}

std::vector<float> Scorer::operator()(std::span<const Example> examples) const {
  const ExampleLayout layout(model.schema);
  std::vector<float> all;
  for (int64_t rows = 0, ids = 0; !examples.empty(); examples = examples.subspan(rows)) {
    for (rows = 1, ids = count_ids(layout, examples[0]); rows < std::min(std::ssize(examples), kSizesOfBatch.back());
         ++rows) {
      if (ids + count_ids(layout, examples[rows]) > kSizesOfBatch.back() * ids_in_row_) break;
      ids += count_ids(layout, examples[rows]);
    }
    const auto holds_them = [&](int64_t size) { return size >= rows && size * ids_in_row_ >= ids; };
    const auto* size = std::ranges::find_if(kSizesOfBatch, holds_them);
    const Batch batch =
        size != kSizesOfBatch.end()
            ? batch_of(model.schema, examples.first(rows), *size, *size * ids_in_row_)
            : batch_of(model.schema, examples.first(1), 1, static_cast<int64_t>(std::bit_ceil<size_t>(ids)));
    const Array predictions = predict_(model.network, batch.inputs);
    std::ranges::copy(predictions.span<float>().first(rows * model.schema.labels.size()), std::back_inserter(all));
  }
  return all;
}

Feed::Feed(const Scorer& own, const Logs& logs, const Listener& listener, bool needs_labels,
           const std::vector<std::string>& kept)
    : scorer(own),
      log([&] {
        Reading reading = reading_for(own.model.schema, logs, listener);
        reading.keeps_empty_rows = !needs_labels;
        return reading;
      }()),
      extras{.has_labels = needs_labels, .kept = kept, .first_time = own.events.end()},
      events(own.events) {
  const Schema& schema = scorer.model.schema;
  if (needs_labels && !schema.weight.empty()) {
    if (log.has(schema.weight))
      extras.weight = schema.weight;
    else
      warn(listener, "there is no column {}, so all rows count equally", in_quotes(schema.weight));
  }
  if (schema.builds_history() && (needs_labels || !logs.frame) &&
      std::ranges::all_of(schema.labels, [&](const Label& label) { return log.has(label.column); })) {
    if (!schema.time.empty() && log.has(schema.time)) extras.time = schema.time;
    log.require_can_be_read_again("to put labelled rows in their users' histories, this");
    const Extras labelled{.has_labels = true, .time = extras.time, .first_time = extras.first_time};
    log.choose(names_of(schema, labelled), schema.columns.size());
    events = events_in(log, schema, labelled, events);
    warn(listener, "each row's history has its user's earlier rows in {}, with their labels", log.name());
  }
  log.choose(names_of(schema, extras), schema.columns.size());
}

void Feed::score(FunctionRef<void(const Chunk&, const Reader&, std::span<const float>)> take) {
  const Schema& schema = scorer.model.schema;
  Reader reader(schema, extras);
  int64_t early = 0;
  Drift drift(schema);
  ErrorValues errors(schema.columns);
  log.for_each([&](Chunk& chunk) {
    reader.read(chunk);
    log.skip_faults(chunk);
    if (!extras.time.empty())
      chunk.for_each_sound([&](size_t row) { early += reader.times[row] + 2 < scorer.events.end() ? 1 : 0; });
    drift.add(chunk, reader);
    errors.add(chunk, reader);
    take(chunk, reader, scorer(reader.encode(chunk, {&events})));
  });
  log.report_skipped();
  if (early > 0) {
    warn(log.listener(),
         "warning: {} rows are from before the end of training, and the model has only each user's last {} events, so "
         "their histories may be short",
         early, schema.history);
  }
  errors.report(log);
  drift.report(log.listener());
  if (schema.notes.contains(kUseless)) warn(log.listener(), "warning: {}", schema.notes.at(kUseless));
}

AllMetrics Feed::measure() {
  AllMetrics all(scorer.model.schema.labels);
  score([&](const Chunk& chunk, const Reader& reader, std::span<const float> predictions) {
    for (size_t row = 0; row < chunk.size(); ++row) {
      if (chunk.is_sound(row)) all.add(predictions.subspan(row * all.size()), reader.labels(row), reader.weights[row]);
    }
  });
  if (all.rows == 0) refuse<InputError>("{} has no rows", log.name());
  return all;
}

}  // namespace ramie::detail::tabular
