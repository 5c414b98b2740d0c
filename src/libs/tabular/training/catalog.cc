#include "libs/tabular/training/catalog.h"

#include <cfloat>
#include <cmath>

#include "ramie/ops.h"

namespace ramie::detail::tabular {
namespace {

constexpr std::array kHalfLives = {0.0, 1.0 / 4, 1.0 / 16, 1.0 / 64, 1.0 / 256};
constexpr std::array kTastes = {0.25, 0.5, 1.0, 1.5};
constexpr double kShareOfDislike = 0.1;   // A row that is not positive still shows that its item is being looked at.
constexpr double kShareOfAllTime = 0.05;  // It orders the items that have had no rows of late.

}  // namespace

size_t Catalog::Entries::add(std::uint64_t hash, std::string_view name, double time, const Example& example) {
  const size_t i = hashes.find(hash).value_or(names.size());
  if (i == names.size()) hashes.add(hash), names.emplace_back(name), times.push_back(time), examples.emplace_back();
  if (time >= times[i]) std::tie(times[i], examples[i]) = std::tie(time, example);
  return i;
}

Catalog::Catalog(Log& log, const Schema& schema, const Extras& extras, const Holdout& holdout, const Events& events) {
  const double end = holdout.from_time.value_or(HUGE_VAL);
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (const Event& event : events.all())
    std::tie(first, last) =
        std::pair{std::min(first, event.time), event.time < end ? std::max(last, event.time) : last};
  std::vector<std::array<double, kHalfLives.size()>> counts;
  std::vector<float> likes;
  Reader reader(schema, extras);
  const ParsedColumn &users = reader.features[schema.position_of(schema.user)],
                     &items = reader.features[schema.position_of(schema.item)];
  log.for_each([&](Chunk& chunk) {
    chunk.keep_rows([&](size_t row) { return holdout.has(chunk, row, reader) == false; });
    reader.read(chunk);
    const Examples examples = reader.encode(chunk, {});
    chunk.for_each_sound([&](size_t row) {
      const double time = reader.times[row], age = (last - time) / std::max(last - first, 1e-9);
      users_.add(users.values(row)[0], users.texts(row)[0], time, examples[row]);
      const size_t item = items_.add(items.values(row)[0], items.texts(row)[0], time, examples[row]);
      if (item == likes.size()) likes.push_back(0), counts.emplace_back();
      const bool is_liked = reader.is_positive(chunk, row);
      likes[item] += is_liked ? reader.weights[row] : 0;
      for (size_t i = 0; i < kHalfLives.size(); ++i)
        counts[item].at(i) +=
            reader.weights[row] * (is_liked ? 1 : kShareOfDislike) * (i == 0 ? 1 : std::exp2(-age / kHalfLives.at(i)));
    });
  });
  std::array<double, kHalfLives.size()> totals = {};
  for (const auto& own : counts) std::ranges::transform(totals, own, totals.begin(), std::plus());
  for (size_t i = 0; i < kHalfLives.size(); ++i) {
    for (const auto& own : counts) {
      const double share = own.at(i) / std::max(totals.at(i), DBL_MIN) + kShareOfAllTime * own[0] / totals[0];
      popularity_[kHalfLives.at(i)].push_back(static_cast<float>(std::log(share + FLT_MIN)));
    }
  }
  arrays_["likes"] = array(std::move(likes));
  Names::store(std::exchange(users_.names, {}), "users", arrays_);
  Names::store(std::exchange(items_.names, {}), "items", arrays_);
  recall_events(schema, events, end);
}

void Catalog::recall_events(const Schema& schema, const Events& events, double end) {
  const HistoryWriter set_history(schema);
  std::vector<std::int32_t> seen;
  std::vector<int64_t> seen_ends;
  for (const std::uint64_t user : users_.hashes.hashes()) {
    const std::span own = events.before(user, end);
    if (schema.builds_history()) set_history(own, users_.examples[seen_ends.size()]);
    for (const Event& event : own) seen.push_back(static_cast<std::int32_t>(items_.hashes.find(event.item).value()));
    const auto first = seen.end() - std::ssize(own);
    std::sort(first, seen.end());
    seen.erase(std::unique(first, seen.end()), seen.end());
    seen_ends.push_back(std::ssize(seen));
  }
  arrays_.insert({{"seen", array(std::move(seen))}, {"seen_ends", array(std::move(seen_ends))}});
}

void Catalog::embed(const Learner& learner) {
  users_.vectors = learner.vectors(users_.examples, true);
  items_.vectors = learner.vectors(items_.examples, false);
}

bool Catalog::are_mostly_repeats(const Wishes& wishes) const {
  const ItemIndex own(index({}));
  return 2 * own.measure(wishes, {1, false}, true).wishes < own.measure(wishes, {1, true}, true).wishes;
}

NamedArrays Catalog::index(const Blend& blend) const {
  NamedArrays arrays = arrays_;
  const Array tastes = pad(blend.taste * users_.vectors, {{0, 1}, {0, 0}});
  arrays["user_vectors"] = concatenate({tastes, ones({tastes.shape(0), 1}, float32)}, 1);
  arrays["item_vectors"] = concatenate({items_.vectors, expand_dims(array(popularity_.at(blend.half_life)), 1)}, 1);
  return arrays;
}

std::pair<Blend, ItemIndex::Quality> Catalog::choose_blend(const Wishes& wishes, const RankOptions& options) const {
  constexpr size_t kMostScores = 1 << 26, kLeastUsers = 1024;
  const size_t users = std::min(wishes.size(), std::max(kMostScores / items_.hashes.size(), kLeastUsers));
  const Wishes some(wishes.begin(), std::next(wishes.begin(), static_cast<int64_t>(users)));
  std::pair<Blend, ItemIndex::Quality> best = {{}, {.ndcg = -1}};
  const auto consider = [&](const Blend& blend) {
    if (const ItemIndex::Quality own = ItemIndex(index(blend)).measure(some, options); own.ndcg > best.second.ndcg)
      best = {blend, own};
  };
  for (const double half_life : kHalfLives) consider({0, half_life});
  for (const double taste : kTastes) consider({taste, best.first.half_life});
  return best;
}

}  // namespace ramie::detail::tabular
