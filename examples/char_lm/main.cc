// Trains a character-level transformer on a text, reports its validation loss, and samples from it.
#include <fmt/core.h>
#include <ramie/ramie.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <chrono>
#include <clocale>

#include "adamw.h"
#include "corpus.h"
#include "model.h"

namespace char_lm {
namespace {

namespace random = ramie::random;

struct Options {
  std::optional<std::string> text;
  std::optional<int> steps;
  Sizes sizes;
  int batch = 12;
  int sample = 400;
  int seed = 0;
};

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// The windows of `tokens` that begin at `starts`.
Array windows_at(const Array& tokens, const Array& starts, int length) {
  return tokens[expand_dims(starts, 1) + ramie::arange(length)];
}

/// The best rate of a large matrix product, which eager `matmul` hands to oneDNN.
double product_flops_per_second() {
  constexpr int kSize = 1024;
  const Array a = ramie::ones({kSize, kSize});
  double fastest = INFINITY;
  for (int trial = 0; trial < 10; ++trial) {
    const Stopwatch watch;
    ramie::block_until_ready(matmul(a, a));
    fastest = std::min(fastest, watch.seconds());
  }
  return 2 * std::pow(kSize, 3) / fastest;
}

Transformer train(const Transformer& initial, const Corpus& corpus, const Array& key, const Options& options) {
  const int window = options.sizes.context + 1;
  const Array tokens = ramie::array(corpus.training());
  const auto step = ramie::jit([&](const AdamW<Transformer>& state, const Array& number, const Array& rate) {
    const Array starts = random::randint(random::fold_in(key, number), {options.batch}, 0, tokens.size() - window + 1);
    const auto loss_of = [&](const Transformer& model) {
      return mean(losses(model, windows_at(tokens, starts, window)));
    };
    const auto [loss, grads] = ramie::value_and_grad(loss_of)(state.model);
    return std::pair{state.updated(grads, rate), loss};
  });

  constexpr int kPaceKnown = 30;  // Steps, all within the warm-up, so the schedule does not yet depend on their number.
  const bool by_the_clock = !options.steps && !options.text;
  const int tokens_per_step = options.batch * options.sizes.context;
  int steps = options.steps.value_or(2000);
  auto state = AdamW<Transformer>::start(initial);
  Stopwatch watch;
  double pace = 0;
  double next_report = 0;
  for (int done = 1; done <= steps; ++done) {
    Array loss;
    std::tie(state, loss) = step(std::move(state), done, learning_rate(done - 1, steps));
    const auto value = loss.item<float>();
    if (done == 1) {
      fmt::print("compiled and ran the first step in {:.2f} s, loss {:.4f}\n", watch.seconds(), value);
      watch = {};
      continue;
    }
    pace = watch.seconds() / (done - 1);
    if (by_the_clock && done == kPaceKnown) steps = std::max(kPaceKnown, static_cast<int>(30 / pace));
    if (done == steps || (done >= kPaceKnown && watch.seconds() >= next_report)) {
      fmt::print("step {:5}/{}  loss {:.4f}  {:.0f} tokens/s  {:.0f} s left\n", done, steps, value,
                 tokens_per_step / pace, (steps - done) * pace);
      std::fflush(stdout);
      next_report = watch.seconds() + 3;
    }
  }
  if (pace > 0) {
    const double rate = product_flops_per_second();
    const double products = product_flops(options.sizes, corpus.vocabulary()) * tokens_per_step / rate;
    fmt::print("a step takes {:.1f} ms; its matrix products at oneDNN's {:.0f} GFLOP/s explain {:.0f}% of that\n",
               pace * 1e3, rate / 1e9, 100 * products / pace);
  }
  return state.model;
}

/// The mean loss over the held-out text, in which every character but the first is predicted once.
double validation_loss(const Transformer& model, const Corpus& corpus, const Options& options) {
  const int context = options.sizes.context;
  const Array tokens = ramie::array(corpus.validation());
  const auto batch_loss = ramie::jit([&](const Array& first) {
    const Array starts = first + context * ramie::arange(options.batch);
    const Array within_text = expand_dims(starts, 1) + ramie::arange(1, context + 1) < tokens.size();
    return sum(where(within_text, losses(model, windows_at(tokens, starts, context + 1)), 0));
  });
  double total = 0;
  for (std::int64_t first = 0; first < tokens.size(); first += std::int64_t{options.batch} * context)
    total += batch_loss(first).item<double>();
  return total / static_cast<double>(tokens.size() - 1);
}

/// Goes on from the end of the text.
std::string sample(const Transformer& model, const Corpus& corpus, const Array& key, const Options& options) {
  const auto next_token = [&](const Array& recent, const Array& draw) {
    const Array token = random::categorical(draw, model(expand_dims(recent, 0))[{0, -1}] / 0.8).astype(recent.dtype());
    return std::pair{roll(recent, -1).at(-1).set(token), token};
  };
  const auto write = ramie::jit(
      [&](const Array& prompt) { return ramie::scan(next_token, prompt, random::split(key, options.sample)).second; });
  return corpus.decode(write(ramie::array(corpus.validation().last(options.sizes.context))).to_vector<std::int32_t>());
}

void run(const Options& options) {
  if (options.sizes.width % options.sizes.heads != 0) throw std::runtime_error("--width must be a multiple of --heads");
  const Corpus corpus(options.text ? read_text(*options.text) : read_project(RAMIE_SOURCE_DIR),
                      options.sizes.context + 1);
  const auto [model_key, batch_key, sample_key] = random::split<3>(random::key(options.seed));
  const Transformer initial = Transformer::create(model_key, options.sizes, corpus.vocabulary());
  std::int64_t parameters = 0;
  for (const Array& leaf : ramie::tree::leaves(initial)) parameters += leaf.size();
  fmt::print("{} characters to train on, {} distinct; {} parameters\n", corpus.training().size(), corpus.vocabulary(),
             parameters);

  const Transformer model = train(initial, corpus, batch_key, options);
  fmt::print("validation loss {:.4f}\n", validation_loss(model, corpus, options));
  fmt::print("\n{}\n", sample(model, corpus, sample_key, options));
}

}  // namespace
}  // namespace char_lm

int main(int argc, char** argv) try {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  char_lm::Options options;
  CLI::App app("Trains a character-level transformer, reports its validation loss, and samples from it.");
  const CLI::Range positive(1, 1 << 20);
  app.add_option("--text", options.text, "A UTF-8 file. By default, Ramie's own documents and sources");
  app.add_option("--steps", options.steps, "By default 2000 with --text, and else half a minute's worth")
      ->check(CLI::Range(0, 1 << 30));
  app.option_defaults()->always_capture_default();
  app.add_option("--layers", options.sizes.layers)->check(positive);
  app.add_option("--heads", options.sizes.heads)->check(positive);
  app.add_option("--width", options.sizes.width)->check(positive);
  app.add_option("--context", options.sizes.context)->check(positive);
  app.add_option("--batch", options.batch)->check(positive);
  app.add_option("--sample", options.sample, "How many characters to write")->check(CLI::Range(0, 1 << 20));
  app.add_option("--seed", options.seed);
  CLI11_PARSE(app, argc, argv);
  char_lm::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "char_lm: %s\n", error.what());
  return 1;
}
