// Trains a DLRM on made-up clicks, with its tables spread over two devices. Half way, it moves them to the plan that
// suits the load that it has seen, and goes on. It runs as it is, or under `mpirun -n 2`.
#include <fmt/format.h>
#include <ramie/ramie.h>

#include <random>

namespace {

namespace E = ramie::embedding;
namespace nn = ramie::nn;
namespace optim = ramie::optim;
using ramie::Array;

constexpr int kUsers = 2000, kMovies = 500, kHistory = 30, kBatch = 512, kSteps = 400;

struct Clicks {
  Array numbers;
  E::KeyedJagged ids;
  Array labels;
  RAMIE_FIELDS(numbers, ids, labels);
};

/// Users mostly click on the movies of their own genre, of which they have also seen many.
Clicks next_clicks(std::mt19937& random, const ramie::Mesh& mesh) {
  std::vector<std::int64_t> ids(std::size_t{2} * kBatch);
  std::vector<std::int64_t> lengths(ids.size(), 1);
  std::vector<float> labels;
  for (int i = 0; i < kBatch; ++i) {
    const auto user = ids[i] = random() % kUsers;
    const auto movie = ids[kBatch + i] = random() % kMovies;
    for (auto left = lengths.emplace_back(random() % kHistory); left > 0; --left)
      ids.push_back(random() % (kMovies / 4) * 4 + user % 4);
    labels.push_back(random() % 10 < (movie % 4 == user % 4 ? 9 : 1));
  }
  const E::KeyedJagged batch({"user", "movie", "seen"}, ramie::array(ids), {.lengths = ramie::array(lengths)});
  const Array history = ramie::array(lengths)[ramie::Slice{2 * kBatch}].reshape({kBatch, 1});
  return {log1p(history), batch.shard(mesh), ramie::array(labels)};
}

Array loss_of(const E::DLRM& model, const Clicks& clicks) {
  return ramie::pmean(mean(nn::sigmoid_binary_cross_entropy(model(clicks.numbers, clicks.ids), clicks.labels)), "data");
}

void say(const std::string& text) {
  if (ramie::process_index() == 0) fmt::print("{}\n", text);
}

}  // namespace

int main() try {
  ramie::distributed::initialize();
  ramie::config::update("cpu_devices", std::max(2 / ramie::process_count(), 1));
  const ramie::Mesh mesh = ramie::make_mesh({2}, "data");

  const std::vector<E::Table> tables = {
      {.name = "user", .rows = kUsers, .width = 16, .optimizer = E::RowWiseAdagrad(0.05)},
      {.name = "movie",
       .rows = kMovies,
       .width = 16,
       .features = {"movie", "seen"},
       .pooling = E::Pooling::mean,
       .optimizer = E::Adam(0.01)}};
  nn::Rng rng(0);
  const E::Plan whole = {{"user", E::TableWise(0)}, {"movie", E::TableWise(1)}};
  E::DLRM model(E::EmbeddingBagCollection(tables, rng.next(), {.mesh = mesh, .plan = whole}), 1, rng,
                {.bottom = {32}, .top = {64}});
  const auto optimizer = optim::adam(3e-3);
  optim::State state = optimizer.init(model.dense);

  const auto sharded_loss = ramie::shard_map(loss_of, {mesh, {ramie::P(), ramie::P("data")}, ramie::P()});
  const auto step = ramie::jit([&](E::DLRM now, const optim::State& before, const Clicks& clicks) {
    const auto [loss, grads] = ramie::value_and_grad(sharded_loss)(now, clicks);
    const auto [updates, after] = optimizer.update(grads.dense, before);
    now.dense = optim::apply_updates(now.dense, updates);
    now.tables = now.tables.apply_gradients(grads.tables);
    return std::tuple{now, after, loss};
  });

  std::mt19937 random(0);
  for (int i = 1; i <= kSteps; ++i) {
    Array loss;
    std::tie(model, state, loss) = step(std::move(model), std::move(state), next_clicks(random, mesh));
    if (i % 100 == 0) say(fmt::format("step {}  loss {:.4f}", i, loss.item<float>()));
    if (i != kSteps / 2) continue;
    say("\n" + to_string(model.tables.describe()));
    E::Moved moved;
    std::tie(model.tables, moved) = model.tables.reshard(model.tables.rebalance().plan);
    say(fmt::format("moved {} bytes of weights and {} of state\n", moved.weight_bytes, moved.state_bytes));
    say(to_string(model.tables.describe()));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "recommender: %s\n", error.what());
  return 1;
}
