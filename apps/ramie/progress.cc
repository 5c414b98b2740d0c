#include "progress.h"

#include <filesystem>
#include <nlohmann/json.hpp>

namespace ramie::app {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Progress, share, phase, from_time, training_rows, validation_rows,
                                                mean_weight, epoch, batch, steps, rate_factor, best_loss, stale, best,
                                                best_epochs, final_epochs, is_by_label, is_by_moment, constant_loss)

std::string to_text(const Progress& progress) { return json(progress).dump(); }
Progress progress_from(const std::string& text) { return json::parse(text); }

std::string fingerprint(const TrainOptions& options) {
  json sizes;
  for (const auto* files : {&options.files, &options.valid}) {
    json& own = sizes.emplace_back(json::array());
    for (const std::string& file : *files) own.push_back(std::filesystem::file_size(file));
  }
  const json all = {{"the files' sizes", sizes},
                    {"--label", folded(options.extras.label)},
                    {"--weight", folded(options.extras.weight)},
                    {"--time", folded(options.extras.time)},
                    {"--positive", options.positive},
                    {"--ignore", options.ignore},
                    {"--number", options.numbers},
                    {"--category", options.categories},
                    {"--bag", options.bags},
                    {"--decimal", options.reading.decimal},
                    {"--model", options.model.value_or("")},
                    {"--width", options.width.value_or(0)},
                    {"--batch", options.batch.value_or(0)},
                    {"--learning-rate", options.learning_rate},
                    {"--max-ids", options.max_ids},
                    {"--seed", options.seed}};
  return all.dump();
}

void require_unchanged(const TrainOptions& options, const std::string& earlier) {
  const json now = json::parse(fingerprint(options));
  const json before = json::parse(earlier);
  for (const auto& [name, value] : before.items()) {
    if (now.at(name) != value)
      refuse(Exit::usage, "cannot resume with other {}: then {}, now {}", name, value.dump(), now.at(name).dump());
  }
}

}  // namespace ramie::app
