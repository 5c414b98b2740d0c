#include "batches.h"

#include <ramie/spmd.h>

#include "shuffle.h"

namespace ramie::app {
namespace {

constexpr size_t kBatchesAhead = 4;

struct Stopped {};

/// Gathers this process's rows of one batch after another.
class Batcher {
 public:
  Batcher(const Schema& schema, const Pass& pass, ExampleReader& reader, detail::FunctionRef<void(Batch)> take)
      : columns_(schema.columns), pass_(pass), reader_(reader), take_(take), encoded_(columns_) {
    const int64_t devices = std::ssize(ramie::devices());
    share_ = (pass.batch_size + devices - 1) / devices * (devices / process_count());
  }

  void add(const Record& record) {
    if (batch_ >= pass_.first_batch && place_ / share_ == process_index()) parse(record);
    if (++place_ == pass_.batch_size) finish();
  }

  void finish() {
    if (std::exchange(place_, 0) == 0 || batch_++ < pass_.first_batch) return;
    while (encoded_.rows < share_) encoded_.add_blank(columns_);
    labels_.resize(share_);
    weights_.resize(share_);
    take_({inputs_for(columns_, std::exchange(encoded_, Encoded(columns_))), array(std::exchange(labels_, {})),
           array(std::exchange(weights_, {}))});
  }

 private:
  void parse(const Record& record) {
    try {
      reader_.read(record);
    } catch (const BadRow&) {
      return;  // The survey has reported it.
    }
    Circumstances circumstances;
    if (pass_.order) circumstances.moment = pass_.order->moment_of(record, reader_.time);
    if (pass_.seed) circumstances.noise = *pass_.seed + record.ordinal;
    encoded_.add(columns_, reader_.features, circumstances);
    labels_.push_back(reader_.label);
    weights_.push_back(static_cast<float>(reader_.weight / pass_.mean_weight));
  }

  const Columns& columns_;
  const Pass& pass_;
  ExampleReader& reader_;
  detail::FunctionRef<void(Batch)> take_;
  int64_t share_;
  int64_t batch_ = 0, place_ = 0;
  Encoded encoded_;
  std::vector<float> labels_, weights_;
};

}  // namespace

Batches::Batches(Log& log, const Schema& schema, const Pass& pass)
    : thread_([this, &log, &schema, pass](const std::stop_token& stop) {
        std::exception_ptr failure;
        try {
          produce(log, schema, pass, stop);
        } catch (...) {
          failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        std::tie(has_ended_, failure_) = std::pair{true, failure};
        changed_.notify_all();
      }) {}

void Batches::produce(Log& log, const Schema& schema, const Pass& pass, const std::stop_token& stop) {
  const auto hand_over = [&](Batch batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return ready_.size() < kBatchesAhead; });
    if (stop.stop_requested()) throw Stopped();
    ready_.push_back(std::move(batch));
    changed_.notify_all();
  };
  ExampleReader reader(log, schema, pass.extras);
  Batcher batcher(schema, pass, reader, hand_over);
  const auto add = [&](Record& record) { batcher.add(record); };
  Shuffler shuffler(pass.seed.value_or(0), add);
  std::optional<Interleaver> classes;
  if (pass.seed && pass.order && pass.order->is_by_label) classes.emplace();
  log.for_each([&](Record& record) {
    if (stop.stop_requested()) throw Stopped();
    try {
      if (pass.holdout.has(record, reader) != pass.takes_held_out) return;
      if (classes) return classes->add(record, reader.is_positive(record));
    } catch (const BadRow&) {
      return;
    }
    pass.seed ? shuffler.add(record) : batcher.add(record);
  });
  if (classes) classes->finish([&](Record& record) { shuffler.add(record); });
  shuffler.finish();
  batcher.finish();
}

std::optional<Batch> Batches::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty() || has_ended_; });
  if (failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return {};
  std::optional batch = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return batch;
}

}  // namespace ramie::app
