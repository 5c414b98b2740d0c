#include <cmath>

#include "libs/tabular/scoring/metrics.h"
#include "libs/tabular/scoring/recommend.h"
#include "libs/tabular/scoring/row_writer.h"
#include "libs/tabular/scoring/scorer.h"

namespace ramie::tabular {

using namespace detail::tabular;

void write_predictions(const std::filesystem::path& model, const Logs& logs, const std::vector<std::string>& keep,
                       const Output& output, const Listener& listener) {
  const Scorer scorer(load_model(model));
  const size_t labels = scorer.model.schema.labels.size();
  Feed feed(scorer, logs, listener, false, keep);
  std::vector<std::string> names = keep;
  for (const std::string& name : scorer.model.schema.names_of_predictions())
    names.push_back(std::ranges::count(keep, name) > 0 ? "predicted " + name : name);
  RowWriter writer(output, names);
  feed.score([&](const Chunk& chunk, const Reader& /*reader*/, std::span<const float> predictions) {
    for (size_t row = 0; row < chunk.size(); ++row) {
      for (const auto& column : std::span(chunk.columns).last(keep.size())) writer.text(column[row]);
      for (const float prediction : predictions.subspan(row * labels, labels))
        writer.number(chunk.is_sound(row) ? prediction : NAN);
    }
  });
}

Evaluation evaluate(const std::filesystem::path& model, const Logs& logs, const RankOptions& options,
                    const Listener& listener) {
  Model loaded = load_model(model);
  if (loaded.schema.is_two_tower()) return evaluate_towers(loaded, logs, options, listener);
  const Scorer scorer(std::move(loaded));
  const AllMetrics all = Feed(scorer, logs, listener, true).measure();
  for (const Metrics& own : all) {
    const std::string which = all.size() > 1 ? " of " + in_quotes(own.label().name()) : "";
    if (!own.label().is_number() && std::isnan(own.auc()))
      warn(listener, "there is only one class{}, and so no AUC", which);
    else if (own.loss() >= own.loss_of_best_constant())
      warn(listener, "warning: on these rows the model{} is no better than a constant, whose loss is {:.4f}", which,
           own.loss_of_best_constant());
  }
  return all.evaluation();
}

}  // namespace ramie::tabular
