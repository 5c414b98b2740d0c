#include "libs/tabular/training/learner.h"

#include "ramie/core.h"
#include "ramie/nn.h"

#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {
namespace {

constexpr const char* kAxis = "rows";
constexpr double kDenseRate = 0.003;  // As a share of the tables'.

/// The rows' losses, over the labels that each has.
Array label_losses(const Schema& schema, const Network& network, const Batch& batch) {
  const Array outputs = network.outputs(schema, batch.inputs);
  Array total = 0;
  for (int64_t i = 0; const Label& label : schema.labels) {
    const Array output = outputs[{Slice{}, i}], given = batch.targets[{Slice{}, i++}],
                target = where(isnan(given), 0, given);
    total = total +
            where(isnan(given), 0,
                  label.is_number() ? nn::l2_loss(output, target) : nn::sigmoid_binary_cross_entropy(output, target));
  }
  return total;
}

/// A softmax over the items of the whole batch. Those come as often as they are popular, so a score learns only how
/// much more this user likes an item than others do, and popularity, which changes faster, is added afterwards.
Array tower_losses(const Schema& schema, const Network& network, const Batch& batch) {
  const auto [users, items] = network.vectors(schema, batch.inputs);
  const auto of_all = [](const Array& own) { return all_gather(own, kAxis, {.tiled = true}); };
  const Array is_rival = (batch.targets != transpose(of_all(batch.targets))) & (transpose(of_all(batch.weights)) > 0);
  const Array own = sum(users * items, {1, true});
  return -nn::log_softmax(
      concatenate({own, where(is_rival, matmul(users, transpose(of_all(items))), -1e9)}, 1))[{Slice{}, 0}];
}

}  // namespace

Mesh mesh_to_train_on(const std::string& kind, int count) {
  std::vector<Device> chosen = devices(kind);
  if (kind == "cpu") return {{std::ssize(chosen)}, kAxis, chosen};
  if (process_count() > 1) refuse<OptionError>("GPUs train in one process; use --devices in place of a launcher");
  if (chosen.empty()) refuse<OptionError>("there is no {} device, or no driver for it", kind);
  if (std::ssize(chosen) < count)
    refuse<OptionError>("this needs {} of the {} devices, and there are {}; `ramie devices` lists them", count, kind,
                        chosen.size());
  return {{count}, kAxis, {chosen.begin(), chosen.begin() + count}};
}

Learner::Learner(const Schema& schema, const NetworkOptions& options)
    : network(schema, options), schema_(schema), mesh_(options.tables.mesh.value()) {
  const optim::GradientTransformation adam = optim::adam(kDenseRate * options.learning_rate.value());
  optimizer = adam.init(network.dense());
  // A sum and not a mean, so that what Adagrad makes of a row does not depend on the size of its batch.
  const auto own_loss = [&schema](const Network& own, const Batch& batch) {
    return psum(sum(ravel(batch.weights) * (schema.is_two_tower() ? tower_losses : label_losses)(schema, own, batch)),
                kAxis);
  };
  const auto loss = ramie::shard_map(own_loss, {mesh_, {P(), P(kAxis)}, P()});
  step_ = jit([=](State state, const Batch& batch, const Array& linear_rate, const Array& factor,
                  const Array& signals) {
    auto& [now, before] = state;
    auto [total, grads] = ramie::value_and_grad(loss)(now, batch);
    const auto [updates, after] = adam.update(grads.dense(), before);
    now.set_dense(optim::apply_updates(now.dense(), tree::map([&](const Array& x) { return factor * x; }, updates)));
    if (now.linear) now.linear = now.linear->apply_gradients(grads.linear.value(), linear_rate);
    now.tables() = now.tables().apply_gradients(grads.tables(), factor);
    return std::pair{State{now, after}, concatenate({total[newaxis], sum(signals, {0})})};
  });
  const auto outcomes = [&schema](const Network& own, const Batch& batch) {
    return concatenate({own.predictions(schema, batch.inputs), batch.targets, batch.weights}, 1);
  };
  predict_ = jit(ramie::shard_map(outcomes, {mesh_, {P(), P(kAxis)}, P(kAxis)}));
  vectors_ = jit([&schema](const Network& own, const Inputs& inputs) { return own.vectors(schema, inputs); });
}

Batch Learner::placed(const Batch& batch) const {
  const auto put = [&](const Array& x) { return make_array_from_process_local_data({mesh_, P(kAxis)}, x); };
  return {{put(batch.inputs.numbers), batch.inputs.ids.shard_local(mesh_), tree::map(put, batch.inputs.outcomes)},
          put(batch.targets),
          put(batch.weights)};
}

std::pair<double, Signals> Learner::step(const Batch& batch, Rates rates, Signals own) {
  const auto of_device = [&](const std::vector<Slice>& /*index*/) {
    return array(std::vector<float>{own.checkpoint ? 1.0f : 0, own.stop ? 1.0f : 0}, {1, 2});
  };
  const Array signals = make_array_from_callback({mesh_.size(), 2}, {mesh_, P(kAxis)}, of_device);
  auto [state, results] =
      step_({std::move(network), std::move(optimizer)}, placed(batch), rates.linear, rates.deep, signals);
  std::tie(network, optimizer) = std::move(state);
  const std::vector<double> all = results.to_vector<double>();
  return {all[0], {all[1] > 0, all[2] > 0}};
}

void Learner::measure(const Batch& batch, AllMetrics& metrics) const {
  const std::vector<float> outcomes = predict_(network, placed(batch)).to_vector<float>();
  const size_t labels = metrics.size();
  for (std::span<const float> rest = outcomes; !rest.empty(); rest = rest.subspan(2 * labels + 1)) {
    if (rest[2 * labels] > 0) metrics.add(rest, rest.subspan(labels), rest[2 * labels]);
  }
}

Array Learner::vectors(std::span<const Example> examples, bool of_users) const {
  constexpr size_t kRows = 1024;
  std::vector<float> all;
  for (size_t first = 0; first < examples.size(); first += kRows) {
    Inputs inputs = batch_of(schema_, examples.subspan(first, std::min(kRows, examples.size() - first)), kRows).inputs;
    inputs.ids.values =
        pad(inputs.ids.values,
            {{0, static_cast<int64_t>(std::bit_ceil<size_t>(inputs.ids.capacity())) - inputs.ids.capacity()}});
    const auto [users, items] = vectors_(network, inputs);
    std::ranges::copy((of_users ? users : items).to_vector<float>(), std::back_inserter(all));
  }
  all.resize(examples.size() * schema_.architecture.width);
  return array(std::move(all), {std::ssize(examples), schema_.architecture.width});
}

int64_t Learner::rebalance() {
  int64_t bytes = 0;
  for (embedding::EmbeddingBagCollection* tables : {network.linear ? &*network.linear : nullptr, &network.tables()}) {
    if (!tables) continue;
    embedding::Moved moved;
    std::tie(*tables, moved) = tables->reshard(tables->rebalance().plan);
    bytes += moved.weight_bytes + moved.state_bytes;
  }
  return bytes;
}

}  // namespace ramie::detail::tabular
