#pragma once

#include "libs/tabular/columns.h"
#include "ramie/embedding.h"

namespace ramie::detail::tabular {

struct Architecture {
  std::string kind = "dcn";  ///< Or "dlrm".
  std::int64_t width = 16;
  bool is_quantized = false;
};

struct NetworkOptions {
  /// Without one, the tables have no optimisers.
  std::optional<double> learning_rate = {};
  std::uint64_t seed = 0;
  double log_odds = 0;  ///< What it predicts at first.
  embedding::CollectionOptions tables = {.initialize = false};
};

/// The deep model's tables, which are named as their columns are, in lower case.
std::vector<embedding::Table> tables_for(const Columns& columns, const Architecture& architecture,
                                         std::optional<double> learning_rate);

struct Inputs {
  Array numbers;
  embedding::KeyedJagged ids;
  RAMIE_FIELDS(numbers, ids);
};

/// Its ids have a capacity that is a power of two.
Inputs inputs_for(const Columns& columns, const Encoded& encoded);

/// A logit for each row: that of a linear model of the ids and the numbers, plus that of a deep one.
struct Network {
  Network() = default;
  Network(const Columns& columns, const Architecture& architecture, const NetworkOptions& options);

  Array operator()(const Inputs& inputs) const;

  embedding::EmbeddingBagCollection& tables() { return dlrm ? dlrm->tables : dcn->tables; }
  /// All that is not in a table.
  using Dense = std::tuple<nn::Linear, std::optional<embedding::DLRM::Dense>, std::optional<embedding::DCN::Dense>>;
  Dense dense() const;
  void set_dense(const Dense& parts);

  embedding::EmbeddingBagCollection linear;
  nn::Linear slopes;
  std::optional<embedding::DLRM> dlrm;
  std::optional<embedding::DCN> dcn;
  RAMIE_FIELDS(linear, slopes, dlrm, dcn);
};

inline constexpr std::int64_t kRowsInPrediction = 1024;

/// The probability of each row, in batches of a few sizes so that few are compiled.
std::vector<float> probabilities(const Network& network, const Columns& columns, Encoded encoded);

}  // namespace ramie::detail::tabular
