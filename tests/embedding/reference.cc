#include "embedding/reference.h"

#include <unistd.h>

#include <cmath>
#include <numeric>

namespace ramie::testing {

Mesh mesh_of(int count) {
  const std::vector<Device> all = devices();
  std::vector<Device> chosen = {all[0], all[2], all[1], all[3]};
  chosen.erase(chosen.begin() + count, chosen.end());
  std::ranges::sort(chosen, {}, &Device::id);
  return {{count}, "d", count == 1 ? std::vector{local_devices()[0]} : chosen};
}

std::vector<Sharding> every_sharding(int devices) {
  return {TableWise(devices - 1), RowWise(), ColumnWise(), TableRowWise(devices > 1 ? process_count() - 1 : 0), Grid(),
          DataParallel()};
}

std::vector<std::optional<Optimizer>> every_optimizer() {
  const OptimizerOptions decayed{.b1 = 0.8, .b2 = 0.9, .eps = 0.01, .weight_decay = 0.1};
  return {std::nullopt,
          SGD(0.01),
          Adagrad(0.1, {.eps = 0.01}),
          RowWiseAdagrad(0.1, decayed),
          RowWiseAdagrad(0.1, {.eps = 0.01, .weight_decay = 0.1, .l2 = true}),
          Adam(0.05, decayed),
          PartialRowWiseAdam(0.05, decayed)};
}

Plan all_as(const Tables& tables, const Sharding& sharding) {
  Plan plan;
  for (const Table& table : tables) plan.emplace(table.name, sharding);
  return plan;
}

KeyedJagged random_batch(const Tables& tables, int samples, std::mt19937& random, bool weighted) {
  std::map<std::string, int64_t> rows;  // In another order than the tables'.
  for (const Table& table : tables) {
    for (const std::string& key : table.features.empty() ? std::vector{table.name} : table.features) {
      int64_t& least = rows.try_emplace(key, table.rows).first->second;
      least = std::min(least, table.rows);
    }
  }
  std::vector<std::string> keys;
  std::vector<int64_t> lengths;
  std::vector<int64_t> values;
  for (const auto& [key, count] : rows) {
    keys.push_back(key);
    for (int bag = 0; bag < samples; ++bag) {
      for (int64_t i = lengths.emplace_back(random() % 5); i > 0; --i)
        values.push_back(static_cast<int64_t>(random() % (random() % 2 ? count : std::min<int64_t>(count, 3))));
    }
  }
  const Array weights = sample({std::ssize(values)}, float32, random());
  return {
      keys, array(values), {.lengths = array(lengths), .weights = weighted ? std::optional(weights) : std::nullopt}};
}

Array loss_of(const Array& looked_up) {
  return sum(looked_up * (looked_up / 2 + sin(arange(looked_up.shape(1), float32))));
}

Inputs contents_of(const detail::TableCollection& tables) {
  Inputs all;
  for (const Table& table : tables.tables()) {
    all.push_back(tables.weights(table.name));
    for (const auto& [name, slot] : tables.state(table.name)) all.push_back(slot);
  }
  return all;
}

Reference::Reference(const Bags& initial) {
  using enum Optimizer::Kind;
  for (const Table& config : initial.tables()) {
    Dense& table = tables_.emplace_back(Dense{config, initial.weights(config.name).to_vector<double>()});
    const Optimizer::Kind kind = config.optimizer ? config.optimizer->kind : sgd;
    const bool has_moments = kind == adam || kind == partial_row_wise_adam;
    if (has_moments) table.slots["m"].resize(table.weights.size());
    if (kind != sgd)
      table.slots[has_moments ? "v" : "s"].resize(kind == adagrad || kind == adam ? table.weights.size() : config.rows);
    width_ += config.width * std::ssize(config.features);
  }
}

void Reference::for_each_id(const KeyedJagged& batch, const auto& use) const {
  const auto values = batch.values.to_vector<int64_t>();
  const auto offsets = batch.offsets.to_vector<int64_t>();
  const auto weights = batch.weights.value_or(ones(batch.values.shape())).to_vector<double>();
  int64_t column = 0;
  for (size_t table = 0; table < tables_.size(); ++table) {
    const Table& config = tables_[table].config;
    for (const std::string& feature : config.features) {
      const int64_t* own = &offsets[(std::ranges::find(batch.keys, feature) - batch.keys.begin()) * batch.batch_size()];
      for (int64_t bag = 0; bag < batch.batch_size(); ++bag) {
        const auto divisor = static_cast<double>(config.pooling == Pooling::mean ? own[bag + 1] - own[bag] : 1);
        for (int64_t i = own[bag]; i < own[bag + 1]; ++i) use(table, values[i], weights[i] / divisor, bag, column);
      }
      column += config.width;
    }
  }
}

Array Reference::look_up(const KeyedJagged& batch) const {
  std::vector<double> pooled(batch.batch_size() * width_);
  for_each_id(batch, [&](size_t table, int64_t row, double factor, int64_t bag, int64_t column) {
    const int64_t width = tables_[table].config.width;
    for (int64_t j = 0; j < width; ++j)
      pooled[bag * width_ + column + j] += factor * tables_[table].weights[row * width + j];
  });
  return astype(array(pooled, {batch.batch_size(), width_}), float32);
}

void Reference::step(const KeyedJagged& batch) {
  const auto pooled = look_up(batch).to_vector<double>();
  std::map<std::pair<size_t, int64_t>, std::vector<double>> gradients;
  for_each_id(batch, [&](size_t table, int64_t row, double factor, int64_t bag, int64_t column) {
    std::vector<double>& g = gradients.try_emplace({table, row}, tables_[table].config.width).first->second;
    for (int64_t j = 0; j < std::ssize(g); ++j)
      g[j] += factor * (pooled[bag * width_ + column + j] + std::sin(column + j));
  });
  ++steps_;
  for (const auto& [place, g] : gradients) update(tables_[place.first], place.second, g);
}

void Reference::update(Dense& table, int64_t row, std::vector<double> g) const {
  using enum Optimizer::Kind;
  if (!table.config.optimizer) return;
  const auto& [kind, rate, options] = *table.config.optimizer;
  const int64_t width = table.config.width;
  double* w = &table.weights[row * width];
  for (int64_t j = 0; j < width && options.l2; ++j) g[j] += options.weight_decay * w[j];
  const double mean_square = std::inner_product(g.begin(), g.end(), g.begin(), 0.0) / static_cast<double>(width);
  const auto average = [&](const char* slot, int64_t i, double beta, double x) {
    table.slots[slot][i] += (1 - beta) * (x - table.slots[slot][i]);
  };
  const auto unbiased = [&](const char* slot, int64_t i, double beta) {
    return table.slots[slot][i] / (1 - std::pow(beta, steps_));
  };
  if (kind == row_wise_adagrad) table.slots["s"][row] += mean_square;
  if (kind == partial_row_wise_adam) average("v", row, options.b2, mean_square);
  for (int64_t j = 0; j < width; ++j) {
    const int64_t i = row * width + j;
    double direction = g[j];
    if (kind == adagrad) table.slots["s"][i] += g[j] * g[j];
    if (kind == adam) average("v", i, options.b2, g[j] * g[j]);
    if (kind == adagrad || kind == row_wise_adagrad)
      direction /= std::sqrt(table.slots["s"][kind == adagrad ? i : row]) + options.eps;
    if (kind == adam || kind == partial_row_wise_adam) {
      average("m", i, options.b1, g[j]);
      direction =
          unbiased("m", i, options.b1) / (std::sqrt(unbiased("v", kind == adam ? i : row, options.b2)) + options.eps);
    }
    w[j] -= rate * (direction + (options.l2 ? 0 : options.weight_decay * w[j]));
  }
}

Inputs Reference::contents() const {
  Inputs all;
  for (const auto& [config, weights, slots] : tables_) {
    const Shape shape = {config.rows, config.width};
    all.push_back(astype(array(weights, shape), float32));
    if (slots.contains("m")) all.push_back(astype(steps_, int64));
    for (const auto& [name, slot] : slots)
      all.push_back(astype(slot.size() == weights.size() ? array(slot, shape) : array(slot), float32));
  }
  return all;
}

SharedFolder::SharedFolder()
    : path(std::filesystem::temp_directory_path() /
           ("ramie-tables-" + std::to_string(process_count() > 1 ? getppid() : getpid()))) {}

SharedFolder::~SharedFolder() {
  distributed::barrier();
  if (process_index() == 0) std::filesystem::remove_all(path);
  distributed::barrier();
}

}  // namespace ramie::testing
