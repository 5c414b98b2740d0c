// Trains a stack of blocks on a 2 x 2 mesh. Along "model" each device computes half of a block's hidden units. Along
// "data" each has half of the batch, and also half of the weights, which it gathers only while it uses them. So a
// device holds a quarter of the weights and of Adam's state. It runs as it is, or under `mpirun -n 2` or `-n 4`.
#include <fmt/format.h>
#include <ramie/ramie.h>

namespace {

namespace nn = ramie::nn;
namespace optim = ramie::optim;
using ramie::Array;
using ramie::P;

constexpr int kWidth = 64, kDepth = 3, kBatch = 256, kSteps = 300;

struct Block {
  nn::Linear up, down;
  RAMIE_FIELDS(up, down);

  Block() = default;
  explicit Block(nn::Rng& rng)
      : up(kWidth, 4 * kWidth, rng, {.use_bias = false}), down(4 * kWidth, kWidth, rng, {.use_bias = false}) {}

  /// The transpose of a gather scatters the sum, so each device also gets just its quarter of the gradient.
  Array operator()(const Array& x) const {
    const Array hidden = nn::gelu(matmul(x, all_gather(up.weight, "data", {.axis = 0, .tiled = true})));
    return x + ramie::psum(matmul(hidden, all_gather(down.weight, "data", {.axis = 1, .tiled = true})), "model");
  }
};

/// The backward pass gathers the weights again, rather than keep them.
using Model = std::vector<nn::Remat<Block>>;

Array loss_of(const Model& model, Array x, const Array& y) {
  for (const auto& block : model) x = block(x);
  return ramie::pmean(mean(square(x - y)), "data");
}

/// Under jit each device computes only its own blocks of the weights.
Model make_model(const ramie::Mesh& mesh) {
  nn::Rng rng(0);
  Model model;
  while (std::ssize(model) < kDepth) model.emplace_back(Block(rng));
  const auto place = [&](const std::string& path, const Array& weight) {
    return device_put(
        weight, ramie::NamedSharding{mesh, path.ends_with("up.weight") ? P("data", "model") : P("model", "data")});
  };
  return ramie::tree::map_with_path(place, model);
}

void print_shares(const auto& tree) {
  std::int64_t all = 0;
  std::int64_t own = 0;
  for (const Array& x : ramie::tree::leaves(tree)) {
    all += x.size();
    own += addressable_shards(x)[0].data.size();
  }
  fmt::print("a device holds {} of {} numbers\n", own, all);
}

}  // namespace

int main() try {
  ramie::distributed::initialize();
  ramie::config::update("cpu_devices", std::max(4 / ramie::process_count(), 1));
  const ramie::Mesh mesh = ramie::make_mesh({2, 2}, {"data", "model"});

  Model model = ramie::jit([&] { return make_model(mesh); })();
  const auto optimizer = optim::adam(3e-3);
  optim::State state = optimizer.init(model);

  const auto sharded_loss = ramie::shard_map(loss_of, {mesh, {specs_of(model), P("data"), P("data")}, P()});
  const auto step = ramie::jit([&](const Model& now, const optim::State& before, const Array& number) {
    const Array x = ramie::random::normal(ramie::random::key(number), {kBatch, kWidth});
    const auto [loss, grads] = ramie::value_and_grad(sharded_loss)(now, x, x + abs(roll(x, 1, 1)));
    const auto [updates, after] = optimizer.update(grads, before);
    return std::tuple{optim::apply_updates(now, updates), after, loss};
  });
  for (int i = 1; i <= kSteps; ++i) {
    Array loss;
    std::tie(model, state, loss) = step(std::move(model), std::move(state), i);
    if (i % 100 == 0 && ramie::process_index() == 0) fmt::print("step {}  loss {:.4f}\n", i, loss.item<float>());
  }
  if (ramie::process_index() == 0) print_shares(std::pair{model, state});
} catch (const std::exception& error) {
  std::fprintf(stderr, "tensor_parallel: %s\n", error.what());
  return 1;
}
