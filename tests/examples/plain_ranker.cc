// What examples/ranker must print: its model on one device, eagerly, with no transform but the gradient.
#include <fmt/format.h>

#include "ranker/model.h"

namespace ranker {
namespace {

struct Plain {
  std::vector<Block> blocks;
  nn::Linear head;
  RAMIE_FIELDS(blocks, head);
};

std::pair<Array, Array> loss_and_logits(const E::EmbeddingBagCollection& tables, const Plain& dense,
                                        const Clicks& clicks) {
  Array x = tables(clicks.ids);
  for (const Block& block : dense.blocks) x = block(x);
  const Array logits = squeeze(dense.head(x), 1);
  return {mean(nn::sigmoid_binary_cross_entropy(logits, clicks.labels)), logits};
}

void train(int steps) {
  nn::Rng rng(0);
  E::EmbeddingBagCollection tables(table_configs(), rng.next());
  Plain dense;
  for (int i = 0; i <= kDepth; ++i) dense.blocks.emplace_back(rng);
  dense.head = nn::Linear(kWidth, 1, rng);
  const auto optimizer = ramie::optim::adam(kRate);
  ramie::optim::State state = optimizer.init(dense);

  for (int step = 1; step <= steps; ++step) {
    const Clicks clicks = clicks_at(step - 1);
    const auto [outcome, grads] = ramie::value_and_grad<0, 1>(loss_and_logits)(tables, dense, clicks);
    const auto [updates, next] = optimizer.update(std::get<1>(grads), state);
    tables = tables.apply_gradients(std::get<0>(grads));
    dense = ramie::optim::apply_updates(dense, updates);
    state = next;
    const auto& [loss, logits] = outcome;
    fmt::print("{} {} {} {}\n", step, loss.item<float>(), mean((logits > 0) == (clicks.labels > 0)).item<float>(),
               mean(nn::sigmoid(logits)).item<float>());
  }
}

}  // namespace
}  // namespace ranker

int main() { ranker::train(200); }
