#include "libs/tabular/training/validator.h"

#include "libs/tabular/scoring/recommend.h"

namespace ramie::detail::tabular {

constexpr int64_t kRowsInValidation = 1024;
constexpr int64_t kMostRowsKept = 1 << 17;  // More are read again each time.

Validator::Validator(RunLogs& logs, const Schema& schema, const Progress& progress, const Events& events)
    : log_(logs.validation ? *logs.validation : logs.again),
      schema_(schema),
      pass_{logs.extras, progress.holdout(), true, kRowsInValidation, {&events_, progress.order()}},
      events_(events),
      keeps_batches_(progress.validation_rows <= kMostRowsKept) {
  if (logs.validation) {
    pass_ = {logs.validation_extras, {.share = 1}, true, kRowsInValidation, {&events_}};
    pass_.extras.first_time = events.end();
    if (has_record(schema)) events_ = events_in(log_, schema, pass_.extras, events);
  }
  if (!schema.is_two_tower()) return;
  add_wishes(log_, schema, pass_.extras, pass_.holdout, false, wishes_);
  catalog.emplace(logs.again, schema, logs.extras, progress.holdout(), events);
}

Validator::Verdict Validator::judge(const Learner& learner) {
  AllMetrics metrics(schema_.labels);
  if (catalog) {
    catalog->embed(learner);
    if (!ranking_) ranking_ = {.keep_seen = catalog->are_mostly_repeats(wishes_)};
    const auto [blend, quality] = catalog->choose_blend(wishes_, *ranking_);
    const std::string text =
        fmt::format("recall {:.4f}  NDCG {:.4f}, at {}{}", quality.recall, quality.ndcg, ranking_->k,
                    ranking_->keep_seen ? " with --keep-seen, as most rows are repeats" : "");
    return {1 - quality.ndcg, quality.users, text, metrics, blend};
  }
  for (const Batch& batch : kept_) learner.measure(batch, metrics);
  if (kept_.empty()) {
    for (Batches batches(log_, schema_, pass_); const std::optional<Batch> batch = batches.next();) {
      learner.measure(*batch, metrics);
      if (keeps_batches_) kept_.push_back(*batch);
    }
  }
  return {metrics.loss(), metrics.rows, figures_as_text(metrics.evaluation()), metrics};
}

}  // namespace ramie::detail::tabular
