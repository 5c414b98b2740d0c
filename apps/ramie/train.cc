#include <ramie/config.h>

#include <bit>
#include <cmath>
#include <csignal>

#include "commands.h"
#include "learner.h"
#include "out_folder.h"
#include "plan.h"
#include "progress.h"
#include "run_logs.h"
#include "survey.h"
#include "vocabularies.h"

namespace ramie::app {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int kPatience = 3;    // Validations in a row that do not improve.
constexpr double kDecay = 0.5;  // Of the rates, at each of those.
constexpr double kLeastGain = 1e-5;
constexpr double kClearGain = 4;  // Over a constant, in nats on all the validation rows. Luck seldom gives as much.
constexpr int64_t kLeastStepsInEpoch = 128;
constexpr int64_t kMostStepsUnvalidated = 1024;
constexpr int64_t kMostRowsKept = 1 << 17;        // For validation. More are read again each time.
constexpr int64_t kMostRowsToFinish = 2'000'000;  // With more, the held-out rows would add little.
constexpr double kSecondsBetweenReports = 5;

volatile std::sig_atomic_t is_interrupted = 0;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

class Run {
 public:
  Run(const TrainOptions& options, bool resumes) : options_(options), checkpoint_(fs::path(options.out) / kCheckpoint) {
    const std::string source = resumes ? checkpoint_.string() : options_.init_from;
    if (!source.empty()) schema_ = load_schema(source);
    logs_.emplace(options_, schema_);
    resumes ? recall() : look_over();
    batch_size_ = options_.batch.value_or(std::clamp<int64_t>(
        static_cast<int64_t>(std::bit_floor<std::uint64_t>(progress_.training_rows / kLeastStepsInEpoch)), 16, 2048));
    say(stdout, "{}\n{} rows to train on, {} to validate on, in batches of {}\n", describe(schema_),
        progress_.training_rows, progress_.validation_rows, batch_size_);
    const embedding::Proposal proposal = plan_for(schema_, options_, batch_size_);
    say(stdout, "{}", to_string(proposal));
    learner_.emplace(schema_,
                     NetworkOptions{options_.learning_rate,
                                    options_.seed,
                                    log_odds_,
                                    {mesh_to_train_on(options_.device, options_.devices), proposal.plan}},
                     source, resumes);
    if (process_index() != 0 || resumes) return;
    fs::remove_all(checkpoint_ / "manifest.json");
    fs::create_directories(checkpoint_);  // Until the end, it marks the run as unfinished.
  }

  Exit run() {
    // Later epochs of a large log mostly learn its ids by heart.
    const int64_t epochs = options_.epochs.value_or(std::clamp<int64_t>(10'000'000 / progress_.training_rows, 1, 20));
    if (progress_.steps > 0) say(stdout, "resuming after step {}", progress_.steps);
    if (progress_.final_epochs == 0) {
      if (progress_.best.empty()) validate();  // Training must beat the model that it starts from.
      if (!train_until(epochs)) return Exit::interrupted;
      if (!has_learnt())
        say(stderr, "warning: {}", why_useless());
      else if (options_.valid.empty() && progress_.training_rows <= kMostRowsToFinish)
        begin_final_epochs(epochs);
    }
    if (progress_.final_epochs > 0) {
      if (!train_until(progress_.final_epochs)) return Exit::interrupted;
      save_model(options_.out, schema_, learner_->network);
    }
    if (process_index() == 0) fs::remove_all(checkpoint_);
    say(stdout, "\nthe model is in {}; at best, on the validation rows: {}", options_.out, progress_.best);
    return Exit::done;
  }

 private:
  bool has_learnt() const {
    return (progress_.constant_loss - progress_.best_loss) * static_cast<double>(progress_.validation_rows) >=
           kClearGain;
  }

  std::string why_useless() const {
    return fmt::format(
        "as far as the {} validation rows show, the model is no better than a constant, whose log loss is {:.4f}",
        progress_.validation_rows, progress_.constant_loss);
  }

  void look_over() {
    const Survey found = survey(*logs_, options_, schema_);
    progress_ = {found.holdout.share, found.holdout.phase,   {},
                 found.training_rows, found.validation_rows, found.mean_weight};
    if (found.holdout.from_time) progress_.from_time = {*found.holdout.from_time};
    schema_.notes = {{"options", fingerprint(options_)}};
    std::tie(progress_.is_by_label, progress_.is_by_moment) =
        std::pair{found.order.is_by_label, found.order.is_by_moment};
    log_odds_ = found.log_odds;
  }

  void recall() {
    require_unchanged(options_, schema_.notes.at("options"));
    progress_ = progress_from(schema_.notes.extract("progress").mapped());
    if (std::ranges::any_of(schema_.columns, [](const Column& column) { return column.needed > 0; }))
      date_values(logs_->training, options_.extras, progress_.holdout(), progress_.order(), schema_);
  }

  /// The held-out rows hold much of what is known of rare ids. So the best model's linear part, which is slow to
  /// overfit, goes on over all the rows for three times as long, at a rate that falls to zero.
  void begin_final_epochs(int64_t most_epochs) {
    say(stdout, "finishing the linear part on all the rows");
    learner_->network = load_weights(options_.out, learner_->network).first;
    progress_.final_epochs =
        std::clamp<int64_t>(static_cast<int64_t>(std::ceil(3 * progress_.best_epochs)), 1, most_epochs);
    for (Column& column : schema_.columns) column.in_use = column.vocabulary.size();
    std::tie(progress_.epoch, progress_.stale) = std::pair{0, 0};
    save_checkpoint();  // The best model is about to be replaced.
  }

  /// These two give false if they were interrupted.
  bool train_until(int64_t epochs) {
    for (; progress_.epoch < epochs && progress_.stale < kPatience; ++progress_.epoch, progress_.batch = 0) {
      if (!train_epoch()) return false;
    }
    return true;
  }

  bool train_epoch() {
    const bool is_final = progress_.final_epochs > 0;
    const int64_t rows = progress_.training_rows + (is_final ? progress_.validation_rows : 0);
    const int64_t batches_in_epoch = (rows + batch_size_ - 1) / batch_size_;
    const int64_t validations =
        is_final ? 0 : std::max<int64_t>(batches_in_epoch / kMostStepsUnvalidated, batches_in_epoch < 32 ? 1 : 2);
    const std::uint64_t seed = (options_.seed * 2000 + progress_.epoch * 2 + is_final) << 40;
    Batches batches(logs_->training, schema_,
                    {options_.extras, is_final ? Holdout() : progress_.holdout(), false, batch_size_,
                     progress_.mean_weight, seed, progress_.batch, progress_.order()});
    const auto epochs_done = [&] {
      return static_cast<double>(progress_.epoch) +
             static_cast<double>(progress_.batch) / static_cast<double>(batches_in_epoch);
    };
    while (progress_.stale < kPatience) {
      const std::optional<Batch> batch = batches.next();
      if (!batch) break;
      const Rates rates = is_final
                              ? Rates{std::max(1 - epochs_done() / static_cast<double>(progress_.final_epochs), 0.0), 0}
                              : Rates{progress_.rate_factor, progress_.rate_factor};
      const auto [loss, signals] =
          learner_->step(*batch, rates, {seconds_since(saved_at_) >= options_.checkpoint_every, is_interrupted != 0});
      const int64_t done = ++progress_.batch;
      ++progress_.steps;
      epochs_done_ = epochs_done();
      report(loss);
      if (done <= batches_in_epoch &&
          done * validations / batches_in_epoch > (done - 1) * validations / batches_in_epoch)
        validate();
      if (options_.rebalance_every > 0 && progress_.steps % options_.rebalance_every == 0) {
        if (const int64_t bytes = learner_->rebalance())
          say(stdout, "rebalanced, moving {} bytes:\n{}", bytes, to_string(learner_->network.tables().describe()));
      }
      if (signals.checkpoint || signals.stop) save_checkpoint();
      if (!signals.stop) continue;
      say(stderr, "stopped after step {}, with a checkpoint; the same command with --resume goes on", progress_.steps);
      return false;
    }
    return true;
  }

  void report(double loss) {
    recent_loss_ += loss;
    recent_rows_ += static_cast<double>(batch_size_);
    const double seconds = seconds_since(reported_at_);
    if (seconds < kSecondsBetweenReports) return;
    say(stdout, "epoch {:5.2f}  training loss {:.4f}  {:.0f} rows/s", epochs_done_, recent_loss_ / recent_rows_,
        recent_rows_ / seconds);
    std::tie(recent_loss_, recent_rows_, reported_at_) = std::tuple{0, 0, Clock::now()};
  }

  void validate() {
    Metrics metrics;
    for (const Batch& batch : kept_) learner_->measure(batch, metrics);
    if (kept_.empty()) {
      std::optional<Log>& apart = logs_->validation;
      Pass pass{apart ? Extras{schema_.label, schema_.weight} : options_.extras, progress_.holdout(), !apart,
                kRowsInPrediction};
      if (!apart) pass.order = progress_.order();
      for (Batches batches(apart ? *apart : logs_->training, schema_, pass);
           const std::optional<Batch> batch = batches.next();) {
        learner_->measure(*batch, metrics);
        if (progress_.validation_rows <= kMostRowsKept) kept_.push_back(*batch);
      }
    }
    if (progress_.steps == 0) progress_.constant_loss = metrics.log_loss_of(1 / (1 + std::exp(-log_odds_)));
    const bool improves = metrics.log_loss() < progress_.best_loss - kLeastGain;
    say(stdout, "epoch {:5.2f}  validation {}{}", epochs_done_, metrics.to_string(), improves ? "  *" : "");
    progress_.stale = improves ? 0 : progress_.stale + 1;
    progress_.rate_factor *= improves ? 1 : kDecay;
    if (!improves) return;
    std::tie(progress_.best_loss, progress_.best, progress_.best_epochs) =
        std::tuple{metrics.log_loss(), metrics.to_string(), epochs_done_};
    schema_.notes["validation"] = fmt::format("{} on {} rows, after {:.2f} epochs of {}", progress_.best,
                                              metrics.rows(), epochs_done_, progress_.training_rows);
    has_learnt() ? void(schema_.notes.erase(kUseless)) : void(schema_.notes[kUseless] = why_useless());
    save_model(options_.out, schema_, learner_->network);
  }

  void save_checkpoint() {
    schema_.notes["progress"] = to_text(progress_);
    save_model(checkpoint_, schema_, learner_->network, learner_->optimizer);
    schema_.notes.erase("progress");
    saved_at_ = Clock::now();
  }

  TrainOptions options_;
  fs::path checkpoint_;
  Schema schema_;
  Progress progress_;
  std::optional<RunLogs> logs_;
  int64_t batch_size_ = 0;
  std::optional<Learner> learner_;
  std::vector<Batch> kept_;
  double log_odds_ = 0;
  double epochs_done_ = 0, recent_loss_ = 0, recent_rows_ = 0;
  Clock::time_point saved_at_ = Clock::now(), reported_at_ = Clock::now();
};

}  // namespace

Exit train(TrainOptions options) {
  config::update("cpu_devices", options.devices);
  distributed::initialize();
  mesh_to_train_on(options.device, options.devices);  // Refuses before any file is read.
  for (const auto* files : {&options.files, &options.valid}) {
    for (const std::string& file : *files) {
      if (file == "-" || (fs::exists(file) && !fs::is_regular_file(file)))
        refuse(Exit::bad_input, "training reads {} several times, so it must be a file", file);
    }
  }
  const fs::path out = options.out;
  const OutFolder held(out);
  const bool is_unfinished = fs::is_directory(out / kCheckpoint);
  const bool resumes = options.resume && fs::exists(out / kCheckpoint / "manifest.json");
  if (options.resume && !is_unfinished && fs::exists(out / "manifest.json")) {
    load_schema(out);  // It may be some other manifest.
    say(stdout, "the run in {} has finished already; to go on from its model, use --init-from", options.out);
    return Exit::done;
  }
  if (!options.overwrite && !(options.resume && is_unfinished))
    held.require_vacant(is_unfinished ? "--resume or --overwrite" : "--overwrite");
  distributed::barrier();  // Before the first process changes the folder.

  Run run(options, resumes);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int own) {
      is_interrupted = 1;
      if (own == SIGINT) std::signal(own, SIG_DFL);
    });
  }
  return run.run();
}

}  // namespace ramie::app
