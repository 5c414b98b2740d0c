#include "learner.h"

#include <ramie/core.h>
#include <ramie/nn.h>

#include "report.h"

namespace ramie::app {
namespace {

constexpr const char* kAxis = "rows";
constexpr double kDenseRate = 0.003;  // As a share of the tables'.

/// A sum and not a mean, so that what Adagrad makes of a row does not depend on the size of its batch.
Array loss_of(const Network& network, const Batch& batch) {
  return psum(sum(batch.weights * nn::sigmoid_binary_cross_entropy(network(batch.inputs), batch.labels)), kAxis);
}

}  // namespace

Mesh mesh_to_train_on(const std::string& kind, int count) {
  std::vector<Device> chosen = devices(kind);
  if (kind == "cpu") return {{std::ssize(chosen)}, kAxis, chosen};
  if (process_count() > 1) refuse(Exit::usage, "GPUs train in one process; use --devices in place of a launcher");
  if (chosen.empty()) refuse(Exit::usage, "there is no {} device, or no driver for it", kind);
  if (std::ssize(chosen) < count)
    refuse(Exit::usage, "this needs {} of the {} devices, and there are {}; `ramie devices` lists them", count, kind,
           chosen.size());
  return {{count}, kAxis, {chosen.begin(), chosen.begin() + count}};
}

Learner::Learner(const Schema& schema, NetworkOptions options, const std::string& folder, bool is_checkpoint)
    : mesh_(options.tables.mesh.value()) {
  options.tables.initialize = folder.empty();
  network = Network(schema.columns, schema.architecture, options);
  const optim::GradientTransformation adam = optim::adam(kDenseRate * options.learning_rate.value());
  optimizer = adam.init(network.dense());
  if (is_checkpoint)
    std::tie(network, optimizer) = load_weights(folder, network, optimizer);
  else if (!folder.empty())
    network = load_weights(folder, network).first;

  const auto loss = shard_map(loss_of, {mesh_, {P(), P(kAxis)}, P()});
  step_ = jit([=](State state, const Batch& batch, const Array& linear_rate, const Array& factor,
                  const Array& signals) {
    auto& [now, before] = state;
    auto [total, grads] = value_and_grad(loss)(now, batch);
    const auto [updates, after] = adam.update(grads.dense(), before);
    now.set_dense(optim::apply_updates(now.dense(), tree::map([&](const Array& x) { return factor * x; }, updates)));
    now.linear = now.linear.apply_gradients(grads.linear, linear_rate);
    now.tables() = now.tables().apply_gradients(grads.tables(), factor);
    return std::pair{State{now, after}, concatenate({total[newaxis], sum(signals, {0})})};
  });
  const auto outcomes = [](const Network& own, const Batch& batch) {
    return stack({nn::sigmoid(own(batch.inputs)), batch.labels, batch.weights}, 1);
  };
  predict_ = jit(shard_map(outcomes, {mesh_, {P(), P(kAxis)}, P(kAxis)}));
}

Batch Learner::placed(const Batch& batch) const {
  const auto put = [&](const Array& x) { return make_array_from_process_local_data({mesh_, P(kAxis)}, x); };
  return {{put(batch.inputs.numbers), batch.inputs.ids.shard_local(mesh_)}, put(batch.labels), put(batch.weights)};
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

void Learner::measure(const Batch& batch, Metrics& metrics) const {
  const std::vector<double> outcomes = predict_(network, placed(batch)).to_vector<double>();
  for (size_t i = 0; i < outcomes.size(); i += 3) {
    if (outcomes[i + 2] > 0) metrics.add(outcomes[i], outcomes[i + 1] > 0, outcomes[i + 2]);
  }
}

int64_t Learner::rebalance() {
  int64_t bytes = 0;
  for (embedding::EmbeddingBagCollection* tables : {&network.linear, &network.tables()}) {
    embedding::Moved moved;
    std::tie(*tables, moved) = tables->reshard(tables->rebalance().plan);
    bytes += moved.weight_bytes + moved.state_bytes;
  }
  return bytes;
}

}  // namespace ramie::app
