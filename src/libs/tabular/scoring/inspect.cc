#include <random>

#include "libs/tabular/logs/row_sample.h"
#include "libs/tabular/scoring/describe.h"
#include "libs/tabular/scoring/report.h"
#include "libs/tabular/scoring/scorer.h"

namespace ramie::detail::tabular {
namespace {

std::string summary_of(const Schema& schema, const std::filesystem::path& folder) {
  int64_t rows = 0;
  for (const Column& column : schema.columns) rows += column.rows();
  const auto& [kind, width, is_quantized, bits] = schema.architecture;
  std::string text = fmt::format("{}\n{}{}; its tables have {} rows of {} {}\n", describe(schema), kind,
                                 schema.is_two_tower() ? "" : " with a linear part", rows, width,
                                 is_quantized ? fmt::format("int{}", bits) : "float32");
  if (schema.notes.contains("validation")) text += fmt::format("validation: {}\n", schema.notes.at("validation"));
  if (std::filesystem::exists(folder / kCheckpoint))
    text += "its training has not finished; --resume goes on with it\n";
  return text;
}

AllMetrics measured(const Feed& feed, Chunk& sample, Reader& reader) {
  AllMetrics metrics(feed.scorer.model.schema.labels);
  reader.read(sample);
  const std::vector<float> predictions = feed.scorer(reader.encode(sample, {&feed.events}));
  sample.for_each_sound([&](size_t row) {
    metrics.add(std::span(predictions).subspan(row * metrics.size()), reader.labels(row), reader.weights[row]);
  });
  return metrics;
}

std::vector<std::pair<std::string, double>> importance_in(Feed& feed) {
  const Schema& schema = feed.scorer.model.schema;
  Chunk sample = sample_rows(feed.log).rows;
  Reader reader(schema, feed.extras);
  const double loss = measured(feed, sample, reader).loss();
  sample.keep_rows([&](size_t row) { return sample.is_sound(row); });
  std::vector<std::pair<std::string, double>> importance;
  for (const std::string& name : names_of(schema, {})) {
    std::vector<std::string_view>& cells = sample.columns[importance.size()];
    const std::vector<std::string_view> before = cells;
    std::ranges::shuffle(cells, std::mt19937_64());
    importance.emplace_back(name, measured(feed, sample, reader).loss() - loss);
    cells = before;
    sample.faults.clear();
  }
  std::ranges::stable_sort(importance, std::greater(), &std::pair<std::string, double>::second);
  return importance;
}

}  // namespace

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

Inspection inspect(const std::filesystem::path& folder, const Logs& logs, const Listener& listener) {
  const Model model = load_model(folder);  // Reading the weights too checks all of it.
  Inspection found{summary_of(model.schema, folder)};
  AllMetrics metrics(model.schema.labels);
  if (has_any(logs)) {
    const Scorer scorer(model);
    Feed feed(scorer, logs, listener, true);
    feed.log.require_can_be_read_again("inspect");
    metrics = feed.measure();
    found.importance = importance_in(feed);
    found.text += fmt::format("{}: {}\n\nthe loss rises, when a column is shuffled, by\n", feed.log.name(),
                              to_string(metrics.evaluation()));
    for (const auto& [column, rise] : found.importance)
      found.text += fmt::format("  {:7.4f}  {}\n", rise, in_quotes(column));
  }
  found.html = report(model.schema, found, metrics);
  return found;
}

}  // namespace ramie::tabular
