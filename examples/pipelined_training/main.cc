// Trains a small network with a backward pass written by hand, on memory that is allocated once. Queue 1 uploads the
// next batch while queue 0 computes; the buffers keep the two in order, so no event is needed.
#include <fmt/format.h>
#include <ramie/ramie.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cmath>
#include <random>

namespace {

using ramie::Array;
using ramie::Buffer;
namespace bw = ramie::backward;

constexpr std::int64_t kRows = 256;
constexpr std::int64_t kFeatures = 8;
constexpr std::int64_t kHidden = 64;
constexpr int kSteps = 2000;
constexpr float kRate = 0.05F;

/// A value of the forward pass, and the gradient of the loss by it.
struct Tensor {
  Tensor(const ramie::Shape& shape, ramie::Device on)
      : value(shape, ramie::float32, on), grad(shape, ramie::float32, on) {}
  Buffer value, grad;
};

struct Batch {
  explicit Batch(ramie::Device on) : x({kRows, kFeatures}, ramie::float32, on), y({kRows, 1}, ramie::float32, on) {}
  Buffer x, y;
};

/// Stands for a reader of files: it makes a batch in the host's own memory.
class Loader {
 public:
  void upload(const Batch& batch) {
    for (float& feature : x_) feature = normal_(random_);
    for (std::int64_t row = 0; row < kRows; ++row)
      y_[row] = std::sin(x_[row * kFeatures]) + 0.5F * std::abs(x_[row * kFeatures + 1]);
    const auto scope = ramie::queue(1);
    batch.x.write(x_);
    batch.y.write(y_);
  }

 private:
  std::mt19937 random_;
  std::normal_distribution<float> normal_;
  std::vector<float> x_ = std::vector<float>(kRows * kFeatures);
  std::vector<float> y_ = std::vector<float>(kRows);
};

void train(ramie::Device device) {
  const Tensor w1({kFeatures, kHidden}, device);
  const Tensor bias({kHidden}, device);
  const Tensor w2({kHidden, 1}, device);
  const Tensor product({kRows, kHidden}, device);
  const Tensor hidden({kRows, kHidden}, device);
  const Tensor prediction({kRows, 1}, device);
  const Buffer loss({}, ramie::float32, device);
  w1.value.write(0.3 * ramie::random::normal(ramie::random::key(1), w1.value.shape()));
  w2.value.write(0.1 * ramie::random::normal(ramie::random::key(2), w2.value.shape()));

  // A jitted function reads and writes its buffers at every call, so it is a recording that can be replayed.
  const auto forward = ramie::jit([&](const Array& x, const Array& y) {
    product.value.write(matmul(x, w1.value));
    hidden.value.write(ramie::nn::gelu(product.value + bias.value, {.approximate = true}));
    const Array error = matmul(hidden.value, w2.value) - y;
    loss.write(mean(square(error)));
    prediction.grad.write(2.0 / kRows * error);
  });
  const auto update = ramie::jit([&] {
    for (const Tensor* weight : {&w1, &bias, &w2}) weight->value.write(weight->value - kRate * weight->grad);
  });

  Loader loader;
  const std::array batches = {Batch(device), Batch(device)};
  loader.upload(batches[0]);
  for (int step = 0; step <= kSteps; ++step) {
    const Batch& batch = batches[step % 2];
    forward(batch.x, batch.y);
    loader.upload(batches[(step + 1) % 2]);

    bw::matmul_bw(prediction.grad, hidden.value, w2.value, {.out = {hidden.grad, w2.grad}});
    bw::bias_gelu_bw(hidden.grad, product.value, bias.value, bw::Gelu::tanh, {.out = {product.grad, bias.grad}});
    bw::matmul_bw(product.grad, batch.x, w1.value, {.required = {false, true}, .out = {std::nullopt, w1.grad}});
    update();
    if (step % 500 == 0) fmt::print("step {:4}  loss {:.4f}\n", step, loss.read().item<float>());
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::string kind = "cpu";
  CLI::App app("Trains a small network on two queues.");
  app.add_option("--device", kind, "The kind of device")->check(CLI::IsMember({"cpu", "cuda", "opencl"}));
  CLI11_PARSE(app, argc, argv);
  const std::vector<ramie::Device> found = ramie::devices(kind);
  if (found.empty()) throw std::runtime_error("there is no " + kind + " device; install a driver");
  train(found[0]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "pipelined_training: %s\n", error.what());
  return 1;
}
