#include "libs/tabular/network.h"

#include "ramie/core.h"

namespace ramie::detail::tabular {

using embedding::EmbeddingBagCollection;

namespace {

// Adagrad's large epsilons keep the steps of a rare id small. The deep part, which could learn such ids by heart, also
// has a lower rate.
constexpr double kDeepShare = 0.1, kTowersShare = 0.25, kDeepEpsilon = 0.5, kLinearEpsilon = 1;
// The steps of all the columns add up in a row's logit, so with more than this many they share the linear part's rate.
constexpr double kColumnsAtFullRate = 3;

/// The rows that a batch looks up.
struct Fields {
  Fields(const Schema& schema, const Array& pooled) : columns(pooled) {
    if (schema.history == 0) return;
    const int64_t width = schema.architecture.width,
                  first = static_cast<int64_t>(schema.position_of(schema.item) + 1) * width;
    const int64_t end = first + schema.history * width;
    item = pooled[{Slice{}, Slice{first - width, first}}];
    history = reshape(pooled[{Slice{}, Slice{first, end}}], {pooled.shape(0), schema.history, width});
    columns = concatenate({pooled[{Slice{}, Slice{0, first}}], pooled[{Slice{}, Slice{end}}]}, 1);
  }

  Array columns, item, history;
};

Array weighted_sum(const Array& weights, const Array& history) { return sum(expand_dims(weights, 2) * history, {1}); }

/// Attention of the item over the history, as in DIN (Zhou and others, 2018), but by the directions of the vectors,
/// whose lengths mostly tell how common an item is. Gives more numbers and more fields.
std::pair<Array, Array> attend(const nn::MLP& score, const Fields& fields, const Array& outcomes) {
  // A vector much shorter than the root of this has no direction yet. With less, rare items are learnt by heart.
  constexpr double kShortest = 0.03, kSharpness = 4;
  const auto direction = [](const Array& x) { return x * rsqrt(sum(square(x), {-1, true}) + kShortest); };
  const Array products = direction(fields.history) * expand_dims(direction(fields.item), 1),
              likeness = sum(products, {2});
  const Array age = broadcast_to(log1p(arange(outcomes.shape(1), float32)), outcomes.shape());
  const Array logits = kSharpness * likeness + squeeze(score(concatenate({products, stack({outcomes, age}, 2)}, 2)), 2);
  // A last place, with nothing in it, takes the weight when no item deserves any.
  const Array shares = nn::softmax(pad(where(outcomes != 0, logits, -1e9), {{0, 0}, {0, 1}}))[{Slice{}, Slice{0, -1}}];
  const Array by_outcome = outcomes * rsqrt(sum(square(outcomes), {1, true}) + 1);
  return {
      kSharpness *
          stack({sum(shares * outcomes, {1}), sum(shares * likeness, {1}), sum(shares * likeness * outcomes, {1})}, 1),
      concatenate({weighted_sum(shares, fields.history), weighted_sum(by_outcome, fields.history)}, 1)};
}

}  // namespace

std::vector<embedding::Table> tables_for(const Schema& schema, std::optional<double> learning_rate) {
  const auto& [kind, width, is_quantized, bits] = schema.architecture;
  embedding::Table like{.width = width,
                        .dtype = is_quantized ? int8 : float32,
                        .init_bound = schema.is_two_tower() ? 0.05 : 0.01,
                        .bits = bits};
  if (learning_rate)
    like.optimizer = embedding::RowWiseAdagrad(*learning_rate * (schema.is_two_tower() ? kTowersShare : kDeepShare),
                                               {.eps = kDeepEpsilon});
  std::vector<embedding::Table> tables;
  const auto add = [&](const std::string& name, int64_t rows, bool is_bag) {
    embedding::Table& table = tables.emplace_back(like);
    std::tie(table.name, table.features, table.rows) = std::tuple{name, std::vector{name}, rows};
    table.pooling = is_bag ? embedding::Pooling::mean : embedding::Pooling::sum;
  };
  for (const Column& column : schema.columns) add(folded(column.name), column.rows(), column.role == Column::Role::bag);
  for (int64_t place = 0; place < schema.history; ++place)
    tables[schema.position_of(schema.item)].features.push_back(history_key(place));
  if (has_record(schema)) add(kRecordKey, kRecordRows, false);
  return tables;
}

Network::Network(const Schema& schema, const NetworkOptions& options) {
  nn::Rng rng(options.seed);
  std::vector<embedding::Table> configs = tables_for(schema, options.learning_rate);
  EmbeddingBagCollection deep(configs, rng.next(), options.tables);
  const int64_t width = schema.architecture.width, labels = std::ssize(schema.labels);
  if (schema.is_two_tower()) {
    towers = std::move(deep);
    slopes =
        nn::Linear(count_numbers(schema.columns), width, rng, {.use_bias = false, .init = nn::initializers::zeros});
    return;
  }
  const double share = std::min(kColumnsAtFullRate / static_cast<double>(configs.size()), 1.0);
  const int64_t fields = std::ssize(configs) + (schema.history > 0 ? kFieldsOfHistory : 0);
  for (embedding::Table& table : configs) {
    std::tie(table.width, table.dtype, table.bits, table.init_bound) = std::tuple{labels, float32, 8, 0.0};
    table.features = {table.name};
    if (table.optimizer) table.optimizer = embedding::Adagrad(*options.learning_rate * share, {.eps = kLinearEpsilon});
  }
  linear = EmbeddingBagCollection(configs, 0, options.tables);

  const int64_t numbers = count_numbers(schema.columns) + (schema.history > 0 ? kNumbersOfHistory : 0);
  slopes = nn::Linear(numbers, labels, rng, {.init = nn::initializers::zeros});
  if (!options.first_outputs.empty()) slopes.bias = astype(array(options.first_outputs), float32);
  const auto bottom = [&](int64_t last) { return nn::MLP({numbers, 64, last}, rng, {.activate_final = true}); };
  const auto top = [&](int64_t first) {
    nn::MLP made({first, 128, 64, labels}, rng);
    made.layers.back().weight *= 0.1;  // So it begins nearly as the linear model.
    return made;
  };
  if (schema.architecture.kind == "dlrm") {
    dlrm.emplace().tables = std::move(deep);
    dlrm->dense = {bottom(width), top(width + fields * (fields + 1) / 2)};
  } else {
    constexpr int64_t kBottom = 32, kRank = 16;
    const int64_t all = kBottom + fields * width;
    dcn.emplace().tables = std::move(deep);
    dcn->dense = {bottom(kBottom), {{all, kRank, rng}, {all, kRank, rng}}, top(all)};
  }
  if (schema.history > 0) attention = nn::MLP({width + 2, 16, 1}, rng);
}

Array Network::outputs(const Schema& schema, const Inputs& inputs) const {
  Fields fields(schema, tables()(inputs.ids));
  Array numbers = inputs.numbers;
  if (attention) {
    const auto [more_numbers, more_fields] = attend(*attention, fields, inputs.outcomes.value());
    numbers = concatenate({numbers, more_numbers}, 1);
    fields.columns = concatenate({fields.columns, more_fields}, 1);
  }
  const Array by_ids = sum(reshape(linear.value()(inputs.ids), {numbers.shape(0), -1, std::ssize(schema.labels)}), {1});
  return by_ids + slopes(numbers) +
         (dlrm ? dlrm->dense(numbers, fields.columns) : dcn.value().dense(numbers, fields.columns));
}

Array Network::predictions(const Schema& schema, const Inputs& inputs) const {
  const Array all = outputs(schema, inputs);
  std::vector<Array> each;
  for (const Label& label : schema.labels) {
    const Array own = all[{Slice{}, std::ssize(each)}];
    each.push_back(label.is_number() ? own * label.spread + label.center : nn::sigmoid(own));
  }
  return stack(each, 1);
}

std::pair<Array, Array> Network::vectors(const Schema& schema, const Inputs& inputs) const {
  constexpr double kFading = 0.95;  // Of an item's weight, for each that came after it.
  const Fields fields(schema, tables()(inputs.ids));
  const auto tower = [&](bool is_of_user) {
    std::vector<float> has_column, has_number;
    for (const Column& column : schema.columns) {
      has_column.push_back(column.is_of_user == is_of_user ? 1 : 0);
      has_number.resize(has_number.size() + column.numbers(), has_column.back());
    }
    has_number.resize(inputs.numbers.shape(1));
    return weighted_sum(array(has_column)[newaxis],
                        reshape(fields.columns, {-1, std::ssize(has_column), schema.architecture.width})) +
           slopes(inputs.numbers * array(has_number));
  };
  if (!inputs.outcomes) return {tower(true), tower(false)};
  // An item that was not liked still tells what its user looks at.
  const Array weights = where(*inputs.outcomes > 0, 1, where(*inputs.outcomes < 0, 0.5, 0)) *
                        pow(kFading, arange(schema.history, float32));
  return {tower(true) + weighted_sum(weights * rsqrt(sum(square(weights), {1, true}) + 1), fields.history),
          tower(false)};
}

Network::Dense Network::dense() const {
  return {slopes, dlrm ? std::optional(dlrm->dense) : std::nullopt, dcn ? std::optional(dcn->dense) : std::nullopt,
          attention};
}

void Network::set_dense(const Dense& parts) {
  slopes = std::get<0>(parts);
  if (dlrm) dlrm->dense = std::get<1>(parts).value();
  if (dcn) dcn->dense = std::get<2>(parts).value();
  attention = std::get<3>(parts);
}

}  // namespace ramie::detail::tabular
