#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "libs/tabular/out_folder.h"
#include "libs/tabular/scoring/describe.h"
#include "libs/tabular/training/inherit.h"
#include "libs/tabular/training/plan.h"
#include "libs/tabular/training/survey.h"
#include "libs/tabular/training/validator.h"
#include "libs/tabular/training/vocabularies.h"

namespace ramie::detail::tabular {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr int kPatience = 3;    // Validations in a row that do not improve.
constexpr double kDecay = 0.5;  // Of the rates, at each of those.
constexpr double kLeastGain = 1e-5;
constexpr double kClearGain = 4;  // Over a constant, in nats on all the validation rows. Luck seldom gives as much.
constexpr int64_t kLeastStepsInEpoch = 128;
constexpr int64_t kMostStepsUnvalidated = 1024;
constexpr int64_t kMostRowsToFinish = 2'000'000;  // With more, the held-out rows would add little.
constexpr double kShuffledBytes = 128 << 20;
constexpr double kSecondsBetweenReports = 5;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

class Run {
 public:
  Run(const TrainOptions& options, const Listener& listener, bool resumes)
      : options_(options), listener_(listener), checkpoint_(fs::path(options.out) / kCheckpoint) {
    const std::string source = resumes ? checkpoint_.string() : options_.init_from;
    if (!source.empty()) schema_ = load_schema(source);
    const Schema earlier = resumes ? Schema() : schema_;
    RunLogs& logs = logs_.emplace(options_, schema_, listener, resumes);
    constants_ = resumes ? recall(logs) : look_over(logs);
    if (schema_.is_sequential()) events_ = events_in(logs.training, schema_, logs.extras, events_of(schema_));
    // A two-tower model's negatives are the other rows of its batch.
    batch_size_ = options_.batch.value_or(std::clamp<int64_t>(
        static_cast<int64_t>(std::bit_floor<std::uint64_t>(progress_.training_rows / kLeastStepsInEpoch)),
        schema_.is_two_tower() ? 64 : 16, schema_.is_two_tower() ? 1024 : 2048));
    say(listener_, "{}\n{} rows to train on, {} to validate on, in batches of {}\n", describe(schema_),
        progress_.training_rows, progress_.validation_rows, batch_size_);
    const embedding::Proposal proposal = plan_for(schema_, options_, batch_size_);
    say(listener_, "{}", to_string(proposal));
    learner_ =
        std::make_unique<Learner>(schema_, NetworkOptions{options_.learning_rate,
                                                          options_.seed,
                                                          constants_,
                                                          {.mesh = mesh_to_train_on(options_.device, options_.devices),
                                                           .plan = proposal.plan,
                                                           .initialize = source.empty(),
                                                           .on_disk = options_.tables_on_disk}});
    if (resumes)
      std::tie(learner_->network, learner_->optimizer) = load_weights(source, learner_->network, learner_->optimizer);
    else if (!source.empty())
      learner_->network = inherited(source, earlier, schema_, learner_->network);
    if (process_index() != 0 || resumes) return;
    fs::remove_all(checkpoint_ / "manifest.json");
    fs::create_directories(checkpoint_);  // Until the end, it marks the run as unfinished.
  }

  void run() {
    // Later epochs of a large log mostly learn its ids by heart.
    const int64_t epochs = options_.epochs.value_or(std::clamp<int64_t>(10'000'000 / progress_.training_rows, 1, 20));
    if (progress_.steps > 0) say(listener_, "resuming after step {}", progress_.steps);
    if (progress_.final_epochs == 0) {
      validator_ = std::make_unique<Validator>(logs(), schema_, progress_, events_);
      if (progress_.best.empty()) validate();  // Training must beat the model that it starts from.
      train_until(epochs);
      validator_.reset();
      learner_->network = load_weights(options_.out, learner_->network).first;
      if (!has_learnt()) warn(listener_, "warning: {}", why_useless());
      if (!options_.valid && (schema_.is_two_tower() || (has_learnt() && progress_.training_rows <= kMostRowsToFinish)))
        begin_final_epochs(epochs);
    }
    if (progress_.final_epochs > 0) train_until(progress_.final_epochs);
    std::optional<Catalog> catalog;
    if (schema_.is_two_tower())
      catalog.emplace(logs().again, schema_, logs().extras, Holdout(), events_).embed(*learner_);
    publish(catalog);
    if (process_index() == 0) fs::remove_all(checkpoint_);
    say(listener_, "\nthe model is in {}; at best, on the validation rows: {}", options_.out, progress_.best);
  }

 private:
  RunLogs& logs() { return logs_.value(); }

  bool has_learnt() const {
    if (schema_.is_two_tower()) return progress_.taste > 0 && progress_.best_epochs > 0;
    return (progress_.constant_loss - progress_.best_loss) * static_cast<double>(progress_.validation_rows) >=
           kClearGain;
  }

  std::string why_useless() const {
    return fmt::format(
        "as far as the {} validation rows show, the model is no better than {}", progress_.validation_rows,
        schema_.is_two_tower() ? "giving all users what is popular"
                               : fmt::format("a constant, whose loss is {:.4f}", progress_.constant_loss));
  }

  /// These two give the outputs that a network should begin with.
  std::vector<double> look_over(RunLogs& logs) {
    const Survey found = survey(logs, options_, schema_);
    progress_ = {found.holdout.share, found.holdout.phase,   {},
                 found.training_rows, found.validation_rows, found.mean_weight};
    if (found.holdout.from_time) progress_.from_time = {*found.holdout.from_time};
    schema_.notes = {{"options", fingerprint(options_, logs)}};
    std::tie(progress_.is_by_label, progress_.is_by_moment) =
        std::pair{found.order.is_by_label, found.order.is_by_moment};
    const double row_bytes =
        sizeof(Example::value_type) * (static_cast<double>(ExampleLayout(schema_).ids) + found.mean_ids);
    progress_.window = std::min(progress_.window, static_cast<size_t>(kShuffledBytes / row_bytes));
    // So that an item is mostly set against those of its own time.
    if (schema_.is_two_tower())
      progress_.window = std::min<size_t>(progress_.window, std::max<int64_t>(found.training_rows / 8, 2048));
    return found.constants;
  }

  std::vector<double> recall(RunLogs& logs) {
    require_unchanged(fingerprint(options_, logs), schema_.notes.at("options"));
    progress_ = progress_from(schema_.notes.extract("progress").mapped());
    if (std::ranges::any_of(schema_.columns, [](const Column& column) { return column.needed > 0; }))
      date_values(logs.training, logs.extras, progress_.holdout(), progress_.order(), schema_);
    return {};
  }

  /// The held-out rows hold much of what is known of rare ids. So the best model's linear part, which is slow to
  /// overfit, goes on over all the rows for three times as long, at a rate that falls to zero. Two towers go on over
  /// just those rows.
  void begin_final_epochs(int64_t most_epochs) {
    say(listener_, "{}",
        schema_.is_two_tower() ? "finishing on the held-out rows" : "finishing the linear part on all the rows");
    const double epochs = progress_.best_epochs * (schema_.is_two_tower() ? 1 : 3);
    progress_.final_epochs = std::clamp<int64_t>(static_cast<int64_t>(std::ceil(epochs)), 1, most_epochs);
    for (Column& column : schema_.columns) column.in_use = column.vocabulary.size();
    std::tie(progress_.epoch, progress_.stale) = std::pair{0, 0};
    rows_in_pass_.reset();
    save_checkpoint();  // The best model is about to be replaced.
  }

  void train_until(int64_t epochs) {
    for (; progress_.epoch < epochs && progress_.stale < kPatience; ++progress_.epoch, progress_.batch = 0)
      train_epoch();
  }

  Pass next_pass() {
    const bool is_final = progress_.final_epochs > 0;
    const std::uint64_t seed = (options_.seed * 2000 + progress_.epoch * 2 + is_final) << 40;
    Pass pass{logs().extras,
              is_final && !schema_.is_two_tower() ? Holdout() : progress_.holdout(),
              is_final && schema_.is_two_tower(),
              batch_size_,
              {&events_, progress_.order(), seed, progress_.mean_weight},
              progress_.window,
              progress_.batch};
    if (process_count() > 1 && !logs().training.is_shared() && !rows_in_pass_)
      rows_in_pass_ = count_rows(logs().again, schema_, pass);
    pass.rows = rows_in_pass_;
    return pass;
  }

  void train_epoch() {
    const bool is_final = progress_.final_epochs > 0;
    const int64_t rows =
        (is_final && schema_.is_two_tower() ? 0 : progress_.training_rows) + (is_final ? progress_.validation_rows : 0);
    const int64_t batches_in_epoch = (rows + batch_size_ - 1) / batch_size_;
    const int64_t validations =
        is_final ? 0 : std::max<int64_t>(batches_in_epoch / kMostStepsUnvalidated, batches_in_epoch < 32 ? 1 : 2);
    const auto epochs_done = [&] {
      return static_cast<double>(progress_.epoch) +
             static_cast<double>(progress_.batch) / static_cast<double>(batches_in_epoch);
    };
    const auto is_due = [&](int64_t done) {
      return done <= batches_in_epoch &&
             done * validations / batches_in_epoch > (done - 1) * validations / batches_in_epoch;
    };
    Batches batches(logs().training, schema_, next_pass());
    while (progress_.stale < kPatience) {
      const std::optional<Batch> batch = batches.next();
      if (!batch) {
        // Where a batch is rounded up to share it among processes, an epoch has a few less.
        if (!is_final && progress_.batch < batches_in_epoch) validate();
        return;
      }
      Rates rates{progress_.rate_factor, progress_.rate_factor};
      if (is_final) {
        const double falling = std::max(1 - epochs_done() / static_cast<double>(progress_.final_epochs), 0.0);
        rates = {falling, schema_.is_two_tower() ? falling / 2 : 0};
      }
      const auto [loss, signals] = learner_->step(
          *batch, rates,
          {seconds_since(saved_at_) >= options_.checkpoint_every, listener_.should_stop && listener_.should_stop()});
      ++progress_.batch, ++progress_.steps;
      epochs_done_ = epochs_done();
      report(loss);
      if (is_due(progress_.batch)) validate();
      if (options_.rebalance_every > 0 && progress_.steps % options_.rebalance_every == 0) {
        if (const int64_t bytes = learner_->rebalance())
          say(listener_, "rebalanced, moving {} bytes:\n{}", bytes, to_string(learner_->network.tables().describe()));
      }
      if (signals.checkpoint || signals.stop) save_checkpoint();
      if (signals.stop)
        refuse<Interrupted>("stopped after step {}, with a checkpoint; the same command with --resume goes on",
                            progress_.steps);
    }
  }

  void report(double loss) {
    recent_loss_ += loss;
    recent_rows_ += static_cast<double>(batch_size_);
    const double seconds = seconds_since(reported_at_);
    if (seconds < kSecondsBetweenReports) return;
    say(listener_, "epoch {:5.2f}  training loss {:.4f}  {:.0f} rows/s", epochs_done_, recent_loss_ / recent_rows_,
        recent_rows_ / seconds);
    std::tie(recent_loss_, recent_rows_, reported_at_) = std::tuple{0, 0, Clock::now()};
  }

  void validate() {
    const auto [loss, rows, text, metrics, blend] = validator_->judge(*learner_);
    if (progress_.steps == 0 && !schema_.is_two_tower()) {
      progress_.constant_loss = 0;
      for (size_t i = 0; i < metrics.size(); ++i)
        progress_.constant_loss += metrics[i].rows() > 0 ? metrics[i].loss_of_constant(constants_[i]) : 0;
    }
    const bool improves = loss < progress_.best_loss - kLeastGain;
    say(listener_, "epoch {:5.2f}  validation {}{}", epochs_done_, text, improves ? "  *" : "");
    progress_.curve.push_back({epochs_done_, loss});
    progress_.stale = improves ? 0 : progress_.stale + 1;
    progress_.rate_factor *= improves ? 1 : kDecay;
    if (!improves) return;
    std::tie(progress_.best_loss, progress_.best, progress_.best_epochs, progress_.taste, progress_.half_life) =
        std::tuple{loss, text, epochs_done_, progress_.steps > 0 ? blend.taste : 0, blend.half_life};
    schema_.notes["validation"] =
        fmt::format("{} on {} {}, after {:.2f} epochs of {}", text, rows, schema_.is_two_tower() ? "users" : "rows",
                    epochs_done_, progress_.training_rows);
    has_learnt() ? void(schema_.notes.erase(kUseless)) : void(schema_.notes[kUseless] = why_useless());
    publish(validator_->catalog);
  }

  /// A checkpoint has only the events from before this log, which is read again.
  void publish(const std::optional<Catalog>& catalog) {
    NamedArrays arrays = catalog ? catalog->index({progress_.taste, progress_.half_life}) : NamedArrays();
    if (has_record(schema_)) arrays[kEvents] = events_.latest(schema_.history);
    schema_.notes[kCurve] = nlohmann::json(progress_.curve).dump();
    std::swap(schema_.arrays, arrays);
    save_model(options_.out, schema_, learner_->network);
    std::swap(schema_.arrays, arrays);
  }

  void save_checkpoint() {
    schema_.notes["progress"] = to_text(progress_);
    save_model(checkpoint_, schema_, learner_->network, learner_->optimizer);
    schema_.notes.erase("progress");
    saved_at_ = Clock::now();
  }

  TrainOptions options_;
  const Listener& listener_;
  fs::path checkpoint_;
  Schema schema_;
  Progress progress_;
  std::optional<RunLogs> logs_;
  Events events_;
  int64_t batch_size_ = 0;
  std::optional<int64_t> rows_in_pass_;
  std::vector<double> constants_;
  std::unique_ptr<Learner> learner_;
  std::unique_ptr<Validator> validator_;
  double epochs_done_ = 0, recent_loss_ = 0, recent_rows_ = 0;
  Clock::time_point saved_at_ = Clock::now(), reported_at_ = Clock::now();
};

void require_in_range(const TrainOptions& options) {
  const auto require = [](const char* name, std::optional<double> value, double least, double most) {
    if (value && !(*value >= least && *value <= most))
      refuse<OptionError>("--{} may be from {} to {}, not {}", name, least, most, *value);
  };
  require("width", options.width, 1, 1024);
  require("batch", options.batch, 1, options.model == kTwoTower ? 1 << 14 : 1 << 20);
  require("epochs", options.epochs, 1, 1000);
  require("learning-rate", options.learning_rate, 1e-9, 100);
  require("max-ids", static_cast<double>(options.max_ids), 1, 1 << 30);
  require("devices", options.devices, 1, 1024);
  require("rebalance-every", static_cast<double>(options.rebalance_every), 0, HUGE_VAL);
  require("checkpoint-every", options.checkpoint_every, 0, HUGE_VAL);
  if (options.model && options.model != "dcn" && options.model != "dlrm" && options.model != kTwoTower)
    refuse<OptionError>("--model may be dcn, dlrm or two-tower, not {}", in_quotes(*options.model));
}

}  // namespace

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

void train(const TrainOptions& options, const Listener& listener) {
  require_in_range(options);
  mesh_to_train_on(options.device, options.devices);  // Refuses before any file is read.
  const std::filesystem::path out = options.out;
  const OutFolder held(out);
  const bool is_unfinished = is_directory(out / kCheckpoint);
  const bool resumes = options.resume && exists(out / kCheckpoint / "manifest.json");
  if (options.resume && !is_unfinished && exists(out / "manifest.json")) {
    load_schema(out);  // It may be some other manifest.
    return say(listener, "the run in {} has finished already; to go on from its model, use --init-from", options.out);
  }
  if (!options.overwrite && !(options.resume && is_unfinished))
    held.require_vacant(is_unfinished ? "--resume or --overwrite" : "--overwrite");
  distributed::barrier();  // Before the first process changes the folder.
  Run(options, listener, resumes).run();
}

}  // namespace ramie::tabular
