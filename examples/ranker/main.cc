// Everything at once: sharded tables under a scanned tower of lifted blocks, trained under shard_map and fed through
// the second queue. It reshards as it goes, and after a kill it resumes on any number of devices and processes:
//
//   ranker --checkpoint run --devices 2 --kill-at 130
//   mpirun -n 3 ranker --checkpoint run
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "model.h"

namespace ranker {
namespace {

namespace optim = ramie::optim;
using ramie::P;

constexpr int kSteps = 200, kSaveEvery = 20;

struct Options {
  std::filesystem::path checkpoint;
  int devices = 1;
  int kill_at = -1;
};

struct Metrics {
  Array accuracy, mean_prediction;
  RAMIE_FIELDS(accuracy, mean_prediction);
};

struct Job {
  Model model;
  optim::State state;
  RAMIE_FIELDS(model, state);
};

std::pair<Array, Metrics> loss_of(const Model& model, const Clicks& clicks) {
  const auto overall = [](const Array& x) { return ramie::pmean(mean(x), "data"); };
  const Array logits = model.tower(model.tables(clicks.ids));
  return {overall(nn::sigmoid_binary_cross_entropy(logits, clicks.labels)),
          {overall((logits > 0) == (clicks.labels > 0)), overall(nn::sigmoid(logits))}};
}

Clicks uploaded(int step, const ramie::Mesh& mesh) {
  const auto scope = ramie::queue(1);
  const Clicks clicks = clicks_at(step);
  return {clicks.ids.shard(mesh), device_put(clicks.labels, ramie::NamedSharding{mesh, P("data")})};
}

void say(const std::string& text) {
  if (ramie::process_index() == 0) fmt::print("{}\n", text);
  std::fflush(stdout);
}

void train(const Options& options) {
  const ramie::Mesh mesh = ramie::make_mesh({std::ssize(ramie::devices())}, "data");
  const auto optimizer = optim::adam(kRate);
  nn::Rng rng(0);
  Job job{.model = {{table_configs(), rng.next(), {.mesh = mesh}}, Tower(rng)}};
  job.state = optimizer.init(job.model.tower);

  int done = 0;
  if (std::filesystem::exists(options.checkpoint)) {
    job = E::load(options.checkpoint, job);
    done = std::stoi(E::load_metadata(options.checkpoint).at("steps"));
    say(fmt::format("resumed after step {}, on {} devices", done, mesh.size()));
  }

  const auto sharded_loss = ramie::shard_map(loss_of, {mesh, {P(), P("data")}, P()});
  const auto step = ramie::jit([&](const Job& now, const Clicks& clicks) {
    const auto [outcome, grads] = ramie::value_and_grad(sharded_loss)(now.model, clicks);
    const auto [updates, state] = optimizer.update(grads.tower, now.state);
    const Model model{now.model.tables.apply_gradients(grads.tables), optim::apply_updates(now.model.tower, updates)};
    return std::pair{Job{model, state}, outcome};
  });

  for (Clicks clicks = uploaded(done, mesh); done < kSteps;) {
    auto [next, outcome] = step(std::move(job), clicks);
    job = std::move(next);
    clicks = uploaded(++done, mesh);  // While the step runs.

    const auto& [loss, metrics] = outcome;
    if (done % 10 == 0) {
      say(fmt::format("step {}  loss {:.5f}  accuracy {:.3f}  mean prediction {:.5f}", done, loss.item<float>(),
                      metrics.accuracy.item<float>(), metrics.mean_prediction.item<float>()));
    }
    if (done == kSteps / 2) {
      auto [tables, moved] = job.model.tables.reshard({{"user", E::RowWise()}, {"item", E::ColumnWise()}});
      job.model.tables = std::move(tables);
      say(fmt::format("moved {} bytes of weights and {} of state", moved.weight_bytes, moved.state_bytes));
    }
    if (done % kSaveEvery == 0 && !options.checkpoint.empty())
      E::save(options.checkpoint, job, {{"steps", std::to_string(done)}});
    if (done == options.kill_at) std::raise(SIGKILL);
  }
}

}  // namespace
}  // namespace ranker

int main(int argc, char** argv) try {
  ranker::Options options;
  CLI::App app("Trains a small recommender with every transform at once.");
  app.add_option("--checkpoint", options.checkpoint, "A folder to save to, and to resume from");
  app.add_option("--devices", options.devices, "How many each process has")->check(CLI::PositiveNumber);
  app.add_option("--kill-at", options.kill_at, "The step after which it is killed");
  CLI11_PARSE(app, argc, argv);
  ramie::distributed::initialize();
  ramie::config::update("cpu_devices", options.devices);
  ranker::train(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "ranker: %s\n", error.what());
  return 1;
}
