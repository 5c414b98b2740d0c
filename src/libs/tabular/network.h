#pragma once

#include "libs/tabular/examples.h"
#include "ramie/embedding.h"

namespace ramie::detail::tabular {

struct NetworkOptions {
  /// Without one, the tables have no optimisers.
  std::optional<double> learning_rate = {};
  std::uint64_t seed = 0;
  std::vector<double> first_outputs = {};  ///< What it gives at first for each label, by default 0.
  embedding::CollectionOptions tables = {.initialize = false};
};

/// The deep model's tables, which are named as their columns are, in lower case.
std::vector<embedding::Table> tables_for(const Schema& schema, std::optional<double> learning_rate);

/// What attention over a history adds to the deep model's fields, and to the numbers.
inline constexpr std::int64_t kFieldsOfHistory = 2, kNumbersOfHistory = 3;

/// For each label a linear model of the ids and the numbers, plus a deep one. Or else two towers.
struct Network {
  Network() = default;
  Network(const Schema& schema, const NetworkOptions& options);

  /// [rows, labels]: a logit, or a number less its center over its spread.
  Array outputs(const Schema& schema, const Inputs& inputs) const;
  /// The same as probabilities and numbers.
  Array predictions(const Schema& schema, const Inputs& inputs) const;
  /// The vectors of the rows' users, and those of their items.
  std::pair<Array, Array> vectors(const Schema& schema, const Inputs& inputs) const;

  embedding::EmbeddingBagCollection& tables() { return towers ? *towers : dlrm ? dlrm->tables : dcn.value().tables; }
  const embedding::EmbeddingBagCollection& tables() const { return const_cast<Network&>(*this).tables(); }
  /// All that is not in a table.
  using Dense = std::tuple<nn::Linear, std::optional<embedding::DLRM::Dense>, std::optional<embedding::DCN::Dense>,
                           std::optional<nn::MLP>>;
  Dense dense() const;
  void set_dense(const Dense& parts);

  std::optional<embedding::EmbeddingBagCollection> linear;
  nn::Linear slopes;
  std::optional<embedding::DLRM> dlrm;
  std::optional<embedding::DCN> dcn;
  std::optional<nn::MLP> attention;
  std::optional<embedding::EmbeddingBagCollection> towers;
  RAMIE_FIELDS(linear, slopes, dlrm, dcn, attention, towers);
};

}  // namespace ramie::detail::tabular
