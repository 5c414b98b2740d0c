#include "libs/tabular/training/batches.h"

#include "libs/tabular/training/shuffle.h"
#include "ramie/device.h"

namespace ramie::detail::tabular {
namespace {

constexpr size_t kWordsInLine = 16;

struct Stopped {};

/// Which places of each batch are this process's.
struct Share {
  int64_t batch_size, first, size;

  bool has(int64_t place) const { return place % batch_size >= first && place % batch_size < first + size; }
};

/// Tells of each row in turn whether it will fall to this process, by shuffling the rows' numbers ahead of the rows.
class Foresight {
 public:
  Foresight(const Pass& pass, Share share)
      : rows_(pass.rows.value()),
        numbers_(pass.circumstances.noise.value_or(0), pass.window,
                 [this, share](int64_t row) { known_[row - asked_] = share.has(given_++); }) {}

  bool next() {
    if (asked_ == rows_) refuse<InputError>("the log has grown while it was read");
    while (known_.empty() || !known_.front()) {
      if (added_ < rows_) known_.emplace_back();
      added_ < rows_ ? numbers_.add(added_++) : numbers_.finish();
    }
    const bool is_own = known_.front() == true;
    known_.pop_front(), ++asked_;
    return is_own;
  }

 private:
  int64_t rows_, asked_ = 0, added_ = 0, given_ = 0;
  std::deque<std::optional<bool>> known_;
  Shuffler<int64_t> numbers_;
};

/// Gathers this process's rows of one batch after another.
class Batcher {
 public:
  Batcher(const Schema& schema, Share share, int64_t first_batch, FunctionRef<void(Batch)> take)
      : schema_(schema), share_(share), first_batch_(first_batch), take_(take) {}

  void add(Example& example) {
    if (share_.has(place_) && !example.empty()) {
      for (size_t word = 0; word < example.size(); word += kWordsInLine) __builtin_prefetch(&example[word]);
      examples_.push_back(std::move(example));
    }
    if (++place_ == share_.batch_size) finish();
  }

  void finish() {
    if (std::exchange(place_, 0) > 0 && batch_++ >= first_batch_) take_(batch_of(schema_, examples_, share_.size));
    examples_.clear();
  }

 private:
  const Schema& schema_;
  Share share_;
  int64_t first_batch_, batch_ = 0, place_ = 0;
  FunctionRef<void(Batch)> take_;
  Examples examples_;
};

/// False for a row whose label is bad.
bool is_surely_positive(const Reader& reader, const Chunk& chunk, size_t row) try {
  return reader.is_positive(chunk, row);
} catch (const BadRow&) {
  return false;
}

void keep_rows_of(const Pass& pass, const Schema& schema, const Reader& reader, Chunk& chunk) {
  chunk.keep_rows([&](size_t row) {
    return pass.holdout.has(chunk, row, reader) == pass.takes_held_out &&
           (!schema.is_two_tower() || is_surely_positive(reader, chunk, row));
  });
}

int64_t own_rows(int64_t batch_size) {
  const int64_t count = std::ssize(devices());
  return (batch_size + count - 1) / count * (count / process_count());
}

}  // namespace

int64_t count_rows(Log& log, const Schema& schema, const Pass& pass) {
  const Reader reader(schema, pass.extras);
  int64_t rows = 0;
  log.for_each([&](Chunk& chunk) { keep_rows_of(pass, schema, reader, chunk), rows += std::ssize(chunk); });
  return rows;
}

Batches::Batches(Log& log, const Schema& schema, const Pass& pass)
    : log_(log), schema_(schema), share_(own_rows(pass.batch_size)), thread_([this, pass](const std::stop_token& stop) {
        std::exception_ptr failure;
        try {
          produce(pass, stop);
        } catch (...) {
          failure = std::current_exception();
        }
        const std::lock_guard lock(mutex_);
        std::tie(has_ended_, failure_) = std::pair{true, failure};
        changed_.notify_all();
      }) {}

void Batches::produce(const Pass& pass, const std::stop_token& stop) {
  // It reads in long turns, since the step's threads lose a little at each change.
  const size_t ahead = std::clamp<size_t>(pass.window / 8 / share_, 4, 32);
  const auto hand_over = [&](Batch batch) {
    std::unique_lock lock(mutex_);
    if (ready_.size() == ahead) changed_.wait(lock, stop, [&] { return ready_.size() <= ahead / 2; });
    if (stop.stop_requested()) throw Stopped();
    ready_.push_back(std::move(batch));
    changed_.notify_all();
  };
  const Share share =
      log_.is_shared() ? Share{share_, 0, share_} : Share{pass.batch_size, process_index() * share_, share_};
  Batcher batcher(schema_, share, pass.first_batch, hand_over);
  Shuffler<Example> shuffler(pass.circumstances.noise.value_or(0), pass.window,
                             [&](Example& example) { batcher.add(example); });
  std::optional<Interleaver> classes;
  std::optional<Foresight> foresight;
  if (pass.window > 0 && pass.circumstances.order.value_or(Order()).is_by_label && !schema_.is_two_tower())
    classes.emplace();
  else if (pass.rows)
    foresight.emplace(pass, share);
  Reader reader(schema_, pass.extras);
  std::vector<bool> is_own;
  const auto add = [&](Chunk& chunk) {
    if (stop.stop_requested()) throw Stopped();
    keep_rows_of(pass, schema_, reader, chunk);
    is_own.clear();
    chunk.keep_rows([&](size_t /*row*/) { return is_own.emplace_back(!foresight || foresight->next()); });
    reader.read(chunk);  // The survey has reported the bad rows.
    Examples examples = reader.encode(chunk, pass.circumstances);
    for (size_t row = 0; const bool own : is_own) {
      classes ? classes->add(examples[row], is_surely_positive(reader, chunk, row))
              : shuffler.add(own ? std::move(examples[row]) : Example());
      row += own;
    }
  };
  log_.for_each_own(add, true);
  if (classes) classes->finish([&](Example example) { shuffler.add(std::move(example)); });
  shuffler.finish();
  batcher.finish();
}

std::optional<Batch> Batches::next() {
  std::optional<Batch> batch = next_own();
  if (summed(log_, {batch ? 1.0 : 0})[0] == 0) return {};
  return batch ? batch : batch_of(schema_, {}, share_);
}

std::optional<Batch> Batches::next_own() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty() || has_ended_; });
  if (failure_) std::rethrow_exception(failure_);
  if (ready_.empty()) return {};
  std::optional batch = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return batch;
}

}  // namespace ramie::detail::tabular
