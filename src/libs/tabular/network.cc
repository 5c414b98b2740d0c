#include "libs/tabular/network.h"

#include <bit>
#include <numeric>

#include "ramie/core.h"

namespace ramie::detail::tabular {

using embedding::EmbeddingBagCollection;

// Adagrad's large epsilons keep the steps of a rare id small. The deep part, which could learn such ids by heart, also
// has a lower rate.
constexpr double kDeepShare = 0.1, kDeepEpsilon = 0.5, kLinearEpsilon = 1;
// The steps of all the columns add up in a row's logit, so with more than this many they share the linear part's rate.
constexpr double kColumnsAtFullRate = 3;

std::vector<embedding::Table> tables_for(const Columns& columns, const Architecture& architecture,
                                         std::optional<double> learning_rate) {
  std::vector<embedding::Table> tables;
  for (const Column& column : columns) {
    tables.push_back({.name = folded(column.name),
                      .rows = column.rows(),
                      .width = architecture.width,
                      .pooling = column.role == Column::Role::bag ? embedding::Pooling::mean : embedding::Pooling::sum,
                      .optimizer = learning_rate ? std::optional(embedding::RowWiseAdagrad(*learning_rate * kDeepShare,
                                                                                           {.eps = kDeepEpsilon}))
                                                 : std::nullopt,
                      .dtype = architecture.is_quantized ? int8 : float32,
                      .init_bound = 0.01});
  }
  return tables;
}

Inputs inputs_for(const Columns& columns, const Encoded& encoded) {
  std::vector<std::string> keys;
  std::vector<std::int64_t> values;
  std::vector<std::int64_t> offsets = {0};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    keys.push_back(folded(columns[i].name));
    std::inclusive_scan(encoded.lengths[i].begin(), encoded.lengths[i].end(), std::back_inserter(offsets), std::plus(),
                        std::ssize(values));
    values.insert(values.end(), encoded.ids[i].begin(), encoded.ids[i].end());
  }
  const auto capacity = static_cast<std::int64_t>(std::bit_ceil(std::max(values.size(), 2 * offsets.size())));
  return {array(encoded.numbers, {encoded.rows, count_numbers(columns)}),
          {std::move(keys), array(std::move(values)), {.offsets = array(std::move(offsets)), .capacity = capacity}}};
}

Network::Network(const Columns& columns, const Architecture& architecture, const NetworkOptions& options) {
  nn::Rng rng(options.seed);
  std::vector<embedding::Table> configs = tables_for(columns, architecture, options.learning_rate);
  EmbeddingBagCollection deep(configs, rng.next(), options.tables);
  const double share = std::min(kColumnsAtFullRate / static_cast<double>(columns.size()), 1.0);
  for (embedding::Table& table : configs) {
    std::tie(table.width, table.dtype, table.init_bound) = std::tuple{1, float32, 0.0};
    if (table.optimizer) table.optimizer = embedding::Adagrad(*options.learning_rate * share, {.eps = kLinearEpsilon});
  }
  linear = EmbeddingBagCollection(configs, 0, options.tables);

  const std::int64_t numbers = count_numbers(columns);
  slopes = nn::Linear(numbers, 1, rng, {.init = nn::initializers::zeros});
  slopes.bias = full({1}, options.log_odds, float32);
  const Shape top = {128, 64};
  if (architecture.kind == "dlrm")
    dlrm.emplace(std::move(deep), numbers, rng, embedding::DLRMOptions{.bottom = {64}, .top = top});
  else
    dcn.emplace(std::move(deep), numbers, rng,
                embedding::DCNOptions{.bottom = {64, 32}, .top = top, .cross_layers = 2, .rank = 16});
  // So it begins nearly as the linear model.
  nn::Linear& last = (dlrm ? dlrm->dense.top : dcn->dense.top).layers.back();
  last.weight = last.weight * 0.1;
}

Array Network::operator()(const Inputs& inputs) const {
  const auto& [numbers, ids] = inputs;
  return sum(linear(ids), {1}) + squeeze(slopes(numbers), 1) + (dlrm ? (*dlrm)(numbers, ids) : (*dcn)(numbers, ids));
}

Network::Dense Network::dense() const {
  return {slopes, dlrm ? std::optional(dlrm->dense) : std::nullopt, dcn ? std::optional(dcn->dense) : std::nullopt};
}

void Network::set_dense(const Dense& parts) {
  slopes = std::get<0>(parts);
  if (dlrm) dlrm->dense = *std::get<1>(parts);
  if (dcn) dcn->dense = *std::get<2>(parts);
}

std::vector<float> probabilities(const Network& network, const Columns& columns, Encoded encoded) {
  static const auto compiled = jit([](const Network& own, const Inputs& inputs) { return nn::sigmoid(own(inputs)); });
  const std::int64_t rows = encoded.rows;
  std::int64_t padded = 1;
  while (padded < rows) padded *= 4;
  while (encoded.rows < padded) encoded.add_blank(columns);
  std::vector<float> all = compiled(network, inputs_for(columns, encoded)).to_vector<float>();
  all.resize(rows);
  return all;
}

}  // namespace ramie::detail::tabular
