#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ramie/error.h"

// From a log of events to a model, and from that to predictions and recommendations. The program `ramie` is a front
// for this header, and docs/train.md is the manual of both. A bad or occupied folder is an `io::FileError`.

struct ArrowArrayStream;

namespace ramie::detail::tabular {
struct FrameData;
class Scorer;
struct Towers;
}  // namespace ramie::detail::tabular

namespace ramie::tabular {

/// The options contradict each other, the log or the model.
class OptionError : public Error {
 public:
  using Error::Error;
};

/// A log cannot be read. The message has the place and the cause.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The listener asked for a stop. If training had begun, there is a checkpoint.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// Rows in memory, from Arrow's C stream interface.
class Frame {
 public:
  /// Reads the stream to its end and releases it. It keeps the buffers, and copies none.
  explicit Frame(ArrowArrayStream* stream);

  std::shared_ptr<const detail::tabular::FrameData> data;
};

struct Logs {
  /// CSV, JSON Lines, Parquet or Arrow, or folders of those. "-" is the standard input.
  std::vector<std::string> files = {};
  /// In place of files.
  std::optional<Frame> frame = {};
  /// "criteo" for those 40 columns. Any other format is told from the file.
  std::string format = {};
  /// For text with no header: the names of its columns, or else c1, c2 and so on.
  std::vector<std::string> columns = {};
  bool has_header = true;
  /// '.' or ',', where 1,234 leaves a doubt.
  std::optional<char> decimal = {};
  std::int64_t max_bad_rows = 0;
};

/// What a long call says. Only the first process hears of progress.
struct Listener {
  std::function<void(const std::string&)> progress = {}, warning = {};
  std::function<bool()> should_stop = {};
};

/// Those of `ramie train`, whose help says what they mean.
struct TrainOptions {
  Logs logs;
  std::string out;
  std::vector<std::string> labels = {};
  std::string positive = {}, weight = {}, time = {};
  std::optional<Logs> valid = {};
  std::vector<std::string> ignore = {}, numbers = {}, categories = {}, bags = {}, timestamps = {};
  std::string user = {}, item = {}, history_from = {};
  std::optional<std::int64_t> history = {};
  std::string init_from = {};
  std::optional<std::string> model = {};
  std::optional<std::int64_t> width = {}, batch = {}, epochs = {};
  double learning_rate = 0.4;
  std::int64_t max_ids = 1 << 20;
  std::uint64_t seed = 0;
  /// It trains on all the CPU devices that there are, or on so many of another kind.
  std::string device = "cpu";
  int devices = 1;
  std::vector<std::string> sharding = {};
  std::string tables_on_disk = {};
  std::int64_t rebalance_every = 0;
  double checkpoint_every = 300;
  bool resume = false, overwrite = false;
};

/// Leaves a model in the folder `out`. All processes call it.
void train(const TrainOptions& options, const Listener& listener = {});

struct RankOptions {
  std::int64_t k = 20;
  /// Whether a user may be given the items that they had in training.
  bool keep_seen = false;
};

struct Evaluation {
  using Figures = std::vector<std::pair<std::string, double>>;

  std::int64_t rows = 0;
  std::vector<std::pair<std::string, Figures>> labels;
};

std::string to_string(const Evaluation& evaluation);
/// With several labels, each has an object of its own.
std::string to_json(const Evaluation& evaluation);

/// The options are for a two-tower model.
Evaluation evaluate(const std::filesystem::path& model, const Logs& logs, const RankOptions& options = {},
                    const Listener& listener = {});

/// Where rows go: as CSV that a spreadsheet takes for no formula, or as JSON Lines.
struct Output {
  std::ostream& stream;
  bool is_json = false;
};

/// A row for each row, in order: the columns to `keep`, and then the predictions.
void write_predictions(const std::filesystem::path& model, const Logs& logs, const std::vector<std::string>& keep,
                       const Output& output, const Listener& listener = {});
/// The best items for each user in the logs or, if there are none, for each that the model knows.
void write_recommendations(const std::filesystem::path& model, const Logs& users, const RankOptions& options,
                           const Output& output, const Listener& listener = {});
/// The vector of each of a column's ids. Only a two-tower model has the ids as text; another needs logs that do.
void write_embeddings(const std::filesystem::path& folder, const std::string& column, const Logs& ids,
                      const Output& output, const Listener& listener = {});

struct Inspection {
  std::string text, html;
  /// With logs: by how much the loss rises when each column is shuffled, the greatest first.
  std::vector<std::pair<std::string, double>> importance;
};

/// Checks a model's files, and describes it.
Inspection inspect(const std::filesystem::path& folder, const Logs& logs = {}, const Listener& listener = {});

struct QuantizeOptions {
  int bits = 8;
  bool overwrite = false;
};

void quantize(const std::filesystem::path& model, const std::filesystem::path& out,
              const QuantizeOptions& options = {});

struct LibraryOptions {
  /// These four are as in `ExportOptions`.
  std::filesystem::path directory = ".";
  std::string name = "model", target = {};
  bool embed_weights = true;
  /// The fixed sizes of the inputs. A text's bytes include its final zero.
  std::int64_t rows = 1, text_bytes = 64, bag_items = 32;
};

/// Makes a static library for C, from a field for each column to the predictions. Gives the header's path.
std::filesystem::path export_library(const std::filesystem::path& folder, const LibraryOptions& options = {});

/// Cells by the names of their columns, as they would stand in a file. Case and other columns do not matter.
using Row = std::map<std::string, std::string>;

/// A cell that is this list, whatever separates the items in the model's files.
std::string list_cell(std::span<const std::string> items);

/// A model that predicts labels. It compiles all that it needs as it loads, and any number of threads may use it at
/// once.
class Predictor {
 public:
  explicit Predictor(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;

  /// Those that each row must have, though a cell may be empty.
  std::vector<std::string> columns() const;
  std::vector<std::string> labels() const;
  /// The value of the first label whose probability it gives.
  std::string positive() const;
  /// What the numbers in cells have before their fraction, as in the files that it was trained on.
  char decimal_mark() const;

  /// Of the first label: a probability, or a number.
  float predict(const Row& row) const;
  /// Row by row, one for each label.
  std::vector<float> predict(std::span<const Row> rows) const;
  std::vector<float> predict(const Frame& rows, const Listener& listener = {}) const;

 private:
  std::shared_ptr<const detail::tabular::Scorer> scorer_;
};

struct Recommendation {
  std::string item;
  float score;
};

/// A two-tower model. Any number of threads may use it at once.
class Recommender {
 public:
  explicit Recommender(const std::filesystem::path& folder);
  void save(const std::filesystem::path& folder) const;

  /// For each user, the best items first. One that the model does not know gets those that are popular of late.
  std::vector<std::vector<Recommendation>> recommend(std::span<const std::string> users,
                                                     const RankOptions& options = {}) const;

 private:
  std::shared_ptr<const detail::tabular::Towers> towers_;
};

}  // namespace ramie::tabular
