#include "libs/tabular/training/progress.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

namespace ramie::detail::tabular {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, share, phase, from_time, training_rows, validation_rows,
                                                mean_weight, epoch, batch, steps, rate_factor, best_loss, stale, best,
                                                best_epochs, final_epochs, is_by_label, is_by_moment, constant_loss,
                                                window, taste, half_life, curve)

std::string to_text(const Progress& progress) { return json(progress).dump(); }
Progress progress_from(const std::string& text) { return json::parse(text); }

std::string fingerprint(const TrainOptions& options, const RunLogs& logs) {
  const json sizes =
      json::array({logs.training.sizes(), logs.validation ? logs.validation->sizes() : std::vector<int64_t>()});
  const json all = {
      {"the files' sizes", sizes},
      {"--label", folded(fmt::to_string(fmt::join(options.labels, ",")))},
      {"--weight", folded(options.weight)},
      {"--time", folded(options.time)},
      {"--positive", options.positive},
      {"--ignore", options.ignore},
      {"--number", options.numbers},
      {"--category", options.categories},
      {"--bag", options.bags},
      {"--timestamp", options.timestamps},
      {"--user", folded(options.user)},
      {"--item", folded(options.item)},
      {"--history", options.history.value_or(-1)},
      {"--history-from", options.history_from},
      {"--columns", options.logs.columns},
      {"processes among which the row groups are shared", logs.training.is_shared() ? process_count() : 1},
      {"--decimal", Reading{options.logs}.given_decimal()},
      {"--model", options.model.value_or("")},
      {"--width", options.width.value_or(0)},
      {"--batch", options.batch.value_or(0)},
      {"--learning-rate", options.learning_rate},
      {"--max-ids", options.max_ids},
      {"--seed", options.seed}};
  return all.dump();
}

void require_unchanged(const std::string& present, const std::string& earlier) {
  const json now = json::parse(present), before = json::parse(earlier);
  for (const auto& [name, value] : before.items()) {
    if (now.at(name) != value)
      refuse<OptionError>("cannot resume with other {}: then {}, now {}", name, value.dump(), now.at(name).dump());
  }
}

}  // namespace ramie::detail::tabular
