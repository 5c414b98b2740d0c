// Trains a small network with a backward pass written by hand, on memory that is allocated once. Queue 1 uploads the
// next batch while queue 0 computes; the buffers keep the two in order, so no event is needed.
#include <fmt/core.h>
#include <ramie/ramie.h>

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

Buffer floats(const ramie::Shape& shape) { return {shape, ramie::float32}; }

/// A value of the forward pass, and the gradient of the loss by it.
struct Tensor {
  explicit Tensor(const ramie::Shape& shape) : value(floats(shape)), grad(floats(shape)) {}
  Buffer value, grad;
};

struct Batch {
  Buffer x = floats({kRows, kFeatures});
  Buffer y = floats({kRows, 1});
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

}  // namespace

int main() {
  const Tensor w1({kFeatures, kHidden});
  const Tensor bias({kHidden});
  const Tensor w2({kHidden, 1});
  const Tensor product({kRows, kHidden});
  const Tensor hidden({kRows, kHidden});
  const Tensor prediction({kRows, 1});
  const Buffer loss = floats({});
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
  const std::array<Batch, 2> batches;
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
