#pragma once

#include "libs/tabular/export.h"
#include "options.h"

namespace ramie::app {

/// The folder within a model's that marks its run as unfinished. It is removed at the end, so no user would pick the
/// name.
inline constexpr const char* kCheckpoint = "ramie-checkpoint";

/// The note that a model has if it has learnt nothing.
inline constexpr const char* kUseless = "warning";

Exit train(TrainOptions options);

/// A model, and files to give it. Their format is by default that of the files that it was trained on.
struct ScoreOptions {
  std::string model;
  std::vector<std::string> files;
  Reading reading = {.format = ""};
  bool json = false;
};

void predict(const ScoreOptions& options);
void evaluate(const ScoreOptions& options);
void inspect(const std::string& folder);
void quantize(const std::string& folder, const std::string& out, bool overwrite);
void export_folder(const std::string& folder, const ExportOptions& options, const ExportSizes& sizes);
void list_devices();
void write_sample(int64_t rows, const std::string& format, std::uint64_t seed);

/// What the label is, and a line for each column.
std::string describe(const Schema& schema);

}  // namespace ramie::app
