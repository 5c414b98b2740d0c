// The rate of `ramie train`'s steps from a Criteo-format file, beside that of the same steps from memory.
#include <chrono>

#include "learner.h"
#include "survey.h"

namespace ramie::app {
namespace {

constexpr int64_t kBatch = 2048;
constexpr size_t kStepsInRound = 200;

/// In seconds.
double timed(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The two take turns through one epoch. The reader is at most a few batches ahead, so it rests in the other's turns.
void compare(const std::string& file) {
  TrainOptions options{.files = {file}, .reading = {.format = "criteo"}, .extras = {"label"}};
  Schema schema;
  RunLogs logs(options, schema);
  Survey found;
  const double surveying = timed([&] { found = survey(logs, options, schema); });
  Learner learner(schema, {options.learning_rate});

  Batches batches(logs.training, schema, {options.extras, found.holdout, false, kBatch, 1, 0});
  learner.step(batches.next().value());
  double from_file = 0;
  double from_memory = 0;
  double rows = 0;
  for (std::vector<Batch> kept(kStepsInRound); kept.size() == kStepsInRound; rows += kBatch * kept.size()) {
    kept.clear();
    from_file += timed([&] {
      while (kept.size() < kStepsInRound) {
        const std::optional<Batch> batch = batches.next();
        if (!batch) break;
        learner.step(kept.emplace_back(*batch));
      }
    });
    from_memory += timed([&] {
      for (const Batch& batch : kept) learner.step(batch);
    });
  }
  fmt::print("{:.0f} {:.0f} {:.1f}\n", rows / from_file, rows / from_memory, surveying);
}

}  // namespace
}  // namespace ramie::app

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: training_from_file CRITEO_FILE\n", stderr), 2;
  ramie::app::compare(argv[1]);
}
