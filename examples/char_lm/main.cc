// Trains a character-level transformer on a text, reports its validation loss, and samples from it.
#include <fmt/format.h>
#include <ramie/ramie.h>

#include <CLI/CLI.hpp>
#include <clocale>

#include "corpus.h"
#include "model.h"
#include "progress.h"

namespace char_lm {
namespace {

namespace optim = ramie::optim;
namespace random = ramie::random;
using ramie::P;

constexpr int kWarmUp = 100;
constexpr double kTemperature = 0.8;
constexpr double kSecondsBetweenSaves = 10;

struct Options {
  std::optional<std::string> text, checkpoint;
  std::optional<int> steps;
  Sizes sizes;
  std::string device = "cpu";
  int devices = 1;
  int batch = 12;
  int sample = 400;
  int seed = 0;
  bool every_step = false;
};

/// All that a checkpoint holds.
struct Training {
  Transformer model;
  optim::State optimizer;
  nn::Rng batches;
  Array steps;
  RAMIE_FIELDS(model, optimizer, batches, steps);
};

optim::GradientTransformation make_optimizer(const Array& total_steps) {
  const optim::Schedule rate = optim::warmup_cosine_decay_schedule({.init_value = 1e-5,
                                                                    .peak_value = 1e-3,
                                                                    .warmup_steps = kWarmUp,
                                                                    .decay_steps = maximum(total_steps, kWarmUp + 1),
                                                                    .end_value = 1e-4});
  return optim::chain({optim::clip_by_global_norm(1.0),
                       optim::adamw(rate, {.b2 = 0.99, .weight_decay = 0.1, .mask = nn::path("*.weight")})});
}

/// The cross-entropy at each position of the windows of `tokens` that begin at `starts`.
Array losses(Transformer& model, const Array& tokens, const Array& starts) {
  const Array positions = expand_dims(starts, 1) + ramie::arange(model.positions.weight.shape(0));
  return nn::softmax_cross_entropy_with_integer_labels(model(tokens[positions]), tokens[positions + 1]);
}

ramie::Device first_device(const Options& options) {
  const std::vector<ramie::Device> found = ramie::local_devices(options.device);
  if (found.empty()) throw std::runtime_error("there is no " + options.device + " device; install a driver");
  return found[0];
}

Array mean_loss(Transformer& model, const Array& tokens, const Array& starts) {
  return mean(losses(model, tokens, starts));
}

/// Each device has its share of the windows.
Array mean_over_devices(Transformer& model, const Array& tokens, const Array& starts) {
  return ramie::pmean(mean_loss(model, tokens, starts), "batch");
}

void train(Training& training, const Corpus& corpus, const Options& options, const std::function<void()>& save) {
  const bool on_mesh = options.device == "cpu";
  Array tokens = ramie::array(corpus.training());
  if (!on_mesh) std::tie(training, tokens) = device_put(std::pair{training, tokens}, first_device(options));
  const ramie::Mesh mesh = ramie::make_mesh({std::ssize(ramie::devices())}, "batch");
  if (options.batch % mesh.size() != 0)
    throw std::runtime_error(fmt::format("--batch must be a multiple of {}, the number of devices", mesh.size()));
  const auto shared_loss = nn::shard_map(mean_over_devices, {.mesh = mesh, .in_specs = {P(), P("batch")}});
  const auto step = ramie::jit([&](Training now, const Array& total_steps) {
    const Array starts = random::randint(now.batches.next(), {options.batch}, 0, tokens.size() - options.sizes.context);
    const auto [loss, grads] = on_mesh ? nn::value_and_grad(shared_loss)(now.model, tokens, starts)
                                       : nn::value_and_grad(mean_loss)(now.model, tokens, starts);
    const auto [updates, state] = make_optimizer(total_steps).update(grads, now.optimizer, now.model);
    return std::pair{Training{optim::apply_updates(now.model, updates), state, std::move(now.batches), now.steps + 1},
                     loss};
  });

  int done = training.steps.item<int>();
  const bool by_the_clock = !options.steps && !options.text && ramie::process_count() == 1;
  int total = options.steps.value_or(by_the_clock ? done + 2000 : 2000);
  Progress progress(options.batch * options.sizes.context, options.every_step);
  for (Stopwatch unsaved; done < total;) {
    Array loss;
    std::tie(training, loss) = step(std::move(training), total);
    progress.step(++done, total, loss.item<float>());
    if (by_the_clock && progress.steps() == Progress::kSettled) total = done + static_cast<int>(30 / progress.pace());
    if (done == total || unsaved.seconds() > kSecondsBetweenSaves) save(), unsaved = {};
  }
  progress.finish(product_flops(options.sizes, corpus.vocabulary()) / ramie::process_count());
}

/// The mean loss over the held-out text, in which every character but the first is predicted once.
double validation_loss(Transformer& model, const Corpus& corpus, const Options& options) {
  const int context = options.sizes.context;
  const Array tokens = ramie::array(corpus.validation());
  const auto batch_loss = ramie::jit([&](const Array& first) {
    const Array starts = first + context * ramie::arange(options.batch);
    const Array within_text = expand_dims(starts, 1) + ramie::arange(1, context + 1) < tokens.size();
    return sum(where(within_text, losses(model, tokens, starts), 0));
  });
  double total = 0;
  for (std::int64_t first = 0; first < tokens.size(); first += std::int64_t{options.batch} * context)
    total += batch_loss(first).item<double>();
  return total / static_cast<double>(tokens.size() - 1);
}

/// Fills the context after a prompt, a token at a time through the decoding cache.
Array complete(Transformer model, const Array& prompt, const Array& key) {
  const std::int64_t context = model.positions.weight.shape(0);
  nn::start_decoding(model, {}, context);
  const Array logits = model(prompt)[-1];
  const auto write_token = [&](std::pair<Transformer, Array> now, const Array& position) {
    const Array token = random::categorical(random::fold_in(key, position), now.second / kTemperature);
    now.second = now.first(token[ramie::newaxis], position)[0];
    return std::pair{now, token};
  };
  return ramie::scan(write_token, std::pair{model, logits}, ramie::arange(prompt.size(), context)).second;
}

/// Goes on from the end of the text. Whenever the context is full, its second half is the next prompt.
std::string sample(const Transformer& model, const Corpus& corpus, nn::Rng& rng, const Options& options) {
  const auto compiled = ramie::jit(complete);
  const std::size_t kept = options.sizes.context / 2;
  std::vector<std::int32_t> tokens(corpus.validation().end() - kept, corpus.validation().end());
  while (tokens.size() < kept + options.sample) {
    const Array written = compiled(model, ramie::array(std::span(tokens).last(kept)), rng.next());
    std::ranges::copy(written.to_vector<std::int32_t>(), std::back_inserter(tokens));
  }
  return corpus.decode(std::span(tokens).subspan(kept, options.sample));
}

void run(const Options& options) {
  if (options.sizes.width % options.sizes.heads != 0) throw std::runtime_error("--width must be a multiple of --heads");
  const Corpus corpus(options.text ? read_text(*options.text) : read_project(RAMIE_SOURCE_DIR),
                      options.sizes.context + 1);
  nn::Rng rng(options.seed);
  Training training{
      Transformer(options.sizes, corpus.vocabulary(), rng), {}, rng.fork("batches"), ramie::zeros({}, ramie::int32)};
  training.optimizer = make_optimizer(0).init(training.model);
  std::int64_t parameters = 0;
  for (const Array& leaf : ramie::tree::leaves(training.model)) parameters += leaf.size();
  fmt::print("{} characters to train on, {} distinct; {} parameters\n", corpus.training().size(), corpus.vocabulary(),
             parameters);

  // No array's shape shows these two.
  const ramie::io::Metadata about = {{"alphabet", corpus.alphabet()}, {"heads", std::to_string(options.sizes.heads)}};
  if (options.checkpoint && std::filesystem::exists(*options.checkpoint)) {
    if (ramie::io::load_metadata(*options.checkpoint) != about)
      throw std::runtime_error(*options.checkpoint + " was trained on other characters, or with other --heads");
    training = ramie::io::load(*options.checkpoint, training);
    fmt::print("resumed after step {}\n", training.steps.item<int>());
  }
  // Every device has all the weights, so the first process can do the rest alone, by its own clock.
  const auto own = [&](const auto& tree) { return ramie::device_put(tree, first_device(options)); };
  train(training, corpus, options, [&] {
    if (options.checkpoint && ramie::process_index() == 0) ramie::io::save(*options.checkpoint, own(training), about);
  });
  if (ramie::process_index() != 0) return;
  training = own(training);
  fmt::print("validation loss {:.4f}\n", validation_loss(training.model, corpus, options));
  fmt::print("\n{}\n", sample(training.model, corpus, rng, options));
}

}  // namespace
}  // namespace char_lm

int main(int argc, char** argv) try {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  char_lm::Options options;
  CLI::App app("Trains a character-level transformer, reports its validation loss, and samples from it.");
  const CLI::Range positive(1, 1 << 20);
  app.add_option("--text", options.text, "A UTF-8 file. By default, Ramie's own documents and sources");
  app.add_option("--steps", options.steps, "By default 2000 with --text or mpirun, and else half a minute's worth")
      ->check(CLI::Range(0, 1 << 30));
  app.add_option("--checkpoint", options.checkpoint,
                 "A file to save training to, and to resume it from if it is there");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "The kind of device")->check(CLI::IsMember({"cpu", "cuda", "opencl"}));
  app.add_option("--devices", options.devices, "How many devices of each process share a batch")
      ->check(CLI::Range(1, 1024));
  app.add_option("--layers", options.sizes.layers)->check(positive);
  app.add_option("--heads", options.sizes.heads)->check(positive);
  app.add_option("--width", options.sizes.width)->check(positive);
  app.add_option("--context", options.sizes.context)->check(CLI::Range(2, 1 << 20));
  app.add_option("--batch", options.batch)->check(positive);
  app.add_option("--sample", options.sample, "How many characters to write")->check(CLI::Range(0, 1 << 20));
  app.add_option("--seed", options.seed);
  app.add_flag("--every-step", options.every_step, "Report the loss of every step");
  CLI11_PARSE(app, argc, argv);
  ramie::config::update("cpu_devices", options.devices);
  ramie::distributed::initialize();
  if (ramie::process_index() != 0) stdout = std::freopen("/dev/null", "w", stdout);
  if (options.device != "cpu" && ramie::devices().size() > 1)
    throw std::runtime_error("only CPU devices can share a batch");
  char_lm::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "char_lm: %s\n", error.what());
  return 1;
}
