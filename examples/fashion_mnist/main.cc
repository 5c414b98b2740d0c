// Trains a small convolutional network on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), and reports its test
// accuracy.
#include <fmt/format.h>
#include <ramie/ramie.h>

#include <CLI/CLI.hpp>

#include "dataset.h"

namespace fashion_mnist {
namespace {

namespace nn = ramie::nn;
namespace optim = ramie::optim;
using ramie::Array;

constexpr int kBatch = 100;

struct Stage {
  nn::Conv conv;
  nn::BatchNorm norm;
  RAMIE_FIELDS(conv, norm);

  Stage() = default;
  Stage(int inputs, int outputs, nn::Rng& rng)
      : conv(inputs, outputs, {3, 3}, rng, {.use_bias = false}), norm(outputs, {.momentum = 0.9}) {}

  Array operator()(const Array& x) { return nn::relu(norm(max_pool(conv(x), {.window = {2, 2}}))); }
};

struct Classifier {
  nn::Sequential<Stage, Stage> stages;
  nn::Dropout dropout;
  nn::MLP head;
  RAMIE_FIELDS(stages, dropout, head);

  Classifier() = default;
  explicit Classifier(nn::Rng& rng)
      : stages{Stage(1, 32, rng), Stage(32, 64, rng)}, dropout(0.2, rng), head({7 * 7 * 64, 128, 10}, rng) {}

  Array operator()(const Array& images) {
    const Array features = stages(expand_dims(images / 255.0, -1));
    return head(dropout(features.reshape({images.shape(0), -1})));
  }
};

Array loss_of(Classifier& model, const Array& images, const Array& labels) {
  return mean(nn::softmax_cross_entropy_with_integer_labels(model(images), labels));
}

double accuracy(Classifier model, const Dataset& data) {
  nn::eval(model);
  const auto classify = nn::jit(model);
  int correct = 0;
  for (std::int64_t first = 0; first < data.labels.size(); first += kBatch) {
    const ramie::Slice rows{first, first + kBatch};
    correct += sum(argmax(classify(data.images[rows]), {.axis = -1}) == data.labels[rows]).item<int>();
  }
  return correct / static_cast<double>(data.labels.size());
}

void run(const std::string& folder, int epochs, int seed) {
  const Dataset training = read_dataset(folder, "train");
  const Dataset test = read_dataset(folder, "t10k");
  const std::int64_t batches = training.labels.size() / kBatch;
  nn::Rng rng(seed);
  Classifier model(rng);
  fmt::print("{}\n", nn::summary(model));

  const auto optimizer = optim::adamw(optim::cosine_decay_schedule(2e-3, epochs * batches));
  optim::State state = optimizer.init(model);
  const auto step = ramie::jit([&](Classifier now, const optim::State& before, const Array& rows) {
    const auto [loss, grads] = nn::value_and_grad(loss_of)(now, training.images[rows], training.labels[rows]);
    const auto [updates, after] = optimizer.update(grads, before, now);
    return std::tuple{optim::apply_updates(now, updates), after, loss};
  });

  for (int epoch = 1; epoch <= epochs; ++epoch) {
    const Array order = ramie::random::permutation(rng.next(), training.labels.size());
    double total = 0;
    for (std::int64_t i = 0; i < batches; ++i) {
      Array loss;
      std::tie(model, state, loss) =
          step(std::move(model), std::move(state), order[ramie::Slice{i * kBatch, (i + 1) * kBatch}]);
      total += loss.item<double>();
    }
    fmt::print("epoch {}  loss {:.4f}  test accuracy {:.2f}%\n", epoch, total / batches, 100 * accuracy(model, test));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace fashion_mnist

int main(int argc, char** argv) try {
  std::string folder = "/usr/share/datasets/fashion-mnist";
  int epochs = 2;
  int seed = 0;
  CLI::App app("Trains a small convolutional network on Fashion-MNIST, and reports its test accuracy.");
  app.option_defaults()->always_capture_default();
  app.add_option("--data", folder, "A folder with the four gzipped IDX files");
  app.add_option("--epochs", epochs)->check(CLI::Range(1, 1000));
  app.add_option("--seed", seed);
  CLI11_PARSE(app, argc, argv);
  fashion_mnist::run(folder, epochs, seed);
} catch (const std::exception& error) {
  std::fprintf(stderr, "fashion_mnist: %s\n", error.what());
  return 1;
}
