// The rate of `ramie train`'s steps from a file with Criteo's columns, beside that of other such steps from memory.
#include <chrono>

#include "libs/tabular/training/batches.h"
#include "libs/tabular/training/learner.h"
#include "libs/tabular/training/progress.h"
#include "libs/tabular/training/survey.h"

namespace ramie::detail::tabular {
namespace {

constexpr int64_t kBatch = 2048;
constexpr int64_t kStepsInRound = 200;

/// In seconds.
double timed(const auto& work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(500));  // For the reader to get ahead, and rest.
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The two take turns through one epoch. The reader is at most 16 batches ahead, so it rests in the other's turns.
void compare(const std::string& file) {
  TrainOptions options{.logs = {.files = {file}, .format = "criteo"}};
  Schema schema;
  RunLogs logs(options, schema, {}, false);
  Survey found;
  const double surveying = timed([&] { found = survey(logs, options, schema); });
  Learner learner(schema, {.learning_rate = options.learning_rate, .tables = {mesh_to_train_on("cpu", 1)}});

  Batches batches(logs.training, schema,
                  {logs.extras, found.holdout, false, kBatch, {nullptr, found.order, 0}, Progress().window});
  learner.step(batches.next().value());
  double from_file = 0, from_memory = 0, rows = 0;
  for (int64_t round = 0; round < found.training_rows / (2 * kStepsInRound * kBatch + kBatch);
       ++round, rows += kStepsInRound * kBatch) {
    from_file += timed([&] {
      for (int64_t step = 0; step < kStepsInRound; ++step) learner.step(batches.next().value());
    });
    std::vector<Batch> kept;
    while (std::ssize(kept) < kStepsInRound) kept.push_back(batches.next().value());
    from_memory += timed([&] {
      for (const Batch& batch : kept) learner.step(batch);
    });
  }
  fmt::print("{:.0f} {:.0f} {:.1f}\n", rows / from_file, rows / from_memory, surveying);
}

}  // namespace
}  // namespace ramie::detail::tabular

int main(int argc, char** argv) {
  if (argc != 2) return std::fputs("usage: training_from_file CRITEO_FILE\n", stderr), 2;
  ramie::detail::tabular::compare(argv[1]);
}
