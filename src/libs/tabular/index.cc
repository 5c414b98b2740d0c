#include "libs/tabular/index.h"

#include <cmath>
#include <set>

#include "ramie/ops.h"

namespace ramie::detail::tabular {

Names::Names(const NamedArrays& arrays, const std::string& key)
    : text_(arrays.at(key + "_text")), ends_(arrays.at(key + "_ends")) {
  for (int64_t i = 0; i < ends_.size(); ++i) hashes_.add(hash_of((*this)[i]));
}

void Names::store(std::span<const std::string> names, const std::string& key, NamedArrays& arrays) {
  std::vector<std::uint8_t> text;
  std::vector<int64_t> ends;
  for (const std::string& name : names)
    text.insert(text.end(), name.begin(), name.end()), ends.push_back(std::ssize(text));
  std::tie(arrays[key + "_text"], arrays[key + "_ends"]) = std::pair{array(std::move(text)), array(std::move(ends))};
}

std::string_view Names::operator[](size_t i) const {
  const std::span ends = ends_.span<int64_t>();
  const char* text = reinterpret_cast<const char*>(text_.span<std::uint8_t>().data());
  return {text + (i == 0 ? 0 : ends[i - 1]), text + ends[i]};
}

ItemIndex::ItemIndex(const NamedArrays& arrays)
    : users(arrays, "users"),
      items(arrays, "items"),
      user_vectors(arrays.at("user_vectors")),
      item_vectors(arrays.at("item_vectors")),
      items_across_(transpose(item_vectors)),
      seen_(arrays.at("seen")),
      seen_ends_(arrays.at("seen_ends")),
      likes_(arrays.at("likes")) {}

std::span<const std::int32_t> ItemIndex::seen_by(std::uint64_t user) const {
  const std::optional<size_t> i = users.find(user);
  if (!i) return {};
  const std::span ends = seen_ends_.span<int64_t>();
  return seen_.span<std::int32_t>().first(ends[*i]).subspan(*i == 0 ? 0 : ends[*i - 1]);
}

void ItemIndex::rank(std::span<const std::uint64_t> hashes, const RankOptions& options, bool by_likes,
                     TakeBest take) const {
  constexpr size_t kScoresAtOnce = 1 << 22;
  if (options.k < 1) refuse<OptionError>("k must be at least 1, not {}", options.k);
  const size_t block = std::max<size_t>(kScoresAtOnce / items.size(), 8);
  const auto is_better = [](const Scored& a, const Scored& b) {
    return std::pair(a.score, b.item) > std::pair(b.score, a.item);
  };
  std::vector<Scored> best;  // A heap, with the worst on top.
  for (size_t first = 0; first < hashes.size(); first += block) {
    std::vector<int64_t> rows;
    for (const std::uint64_t hash : hashes.subspan(first, std::min(block, hashes.size() - first)))
      rows.push_back(static_cast<int64_t>(users.find(hash).value_or(users.size())));
    const Array all = by_likes ? likes_ : matmul(user_vectors[array(rows)], items_across_);
    for (size_t i = 0; i < rows.size(); ++i, best.clear()) {
      const std::span scores = all.span<float>().subspan(by_likes ? 0 : i * items.size(), items.size());
      const std::span seen = options.keep_seen ? std::span<const std::int32_t>() : seen_by(hashes[first + i]);
      float worst = -HUGE_VALF;
      for (std::int32_t item = 0; item < std::ssize(scores); ++item) {
        if (!(scores[item] > worst) || std::ranges::binary_search(seen, item)) continue;
        if (std::ssize(best) == options.k) std::ranges::pop_heap(best, is_better), best.pop_back();
        best.push_back({scores[item], item});
        std::ranges::push_heap(best, is_better);
        if (std::ssize(best) == options.k) worst = best[0].score;
      }
      std::ranges::sort_heap(best, is_better);
      take(first + i, best);
    }
  }
}

ItemIndex::Quality ItemIndex::measure(const Wishes& wishes, const RankOptions& options, bool by_likes) const {
  std::vector<std::uint64_t> hashes;
  std::vector<std::set<std::uint64_t>> wanted;  // An item's position or, if the model lacks it, its hash.
  for (const auto& [user, liked] : wishes) {
    std::set<std::uint64_t> own;
    for (const std::uint64_t hash : liked) {
      const std::optional<size_t> item = items.find(hash);
      if (!item || options.keep_seen || !std::ranges::binary_search(seen_by(user), static_cast<std::int32_t>(*item)))
        own.insert(item.value_or(hash));
    }
    if (!own.empty()) hashes.push_back(user), wanted.push_back(std::move(own));
  }
  Quality quality{std::ssize(hashes)};
  rank(hashes, options, by_likes, [&](size_t i, std::span<const Scored> best) {
    quality.wishes += std::ssize(wanted[i]);
    double hits = 0, gain = 0, ideal = 0;
    for (size_t place = 0; place < best.size(); ++place) {
      if (wanted[i].contains(best[place].item)) ++hits, gain += 1 / std::log2(place + 2);
    }
    for (size_t place = 0; place < std::min<size_t>(wanted[i].size(), options.k); ++place)
      ideal += 1 / std::log2(place + 2);
    quality.recall += hits / static_cast<double>(wanted[i].size() * hashes.size());
    quality.ndcg += gain / ideal / static_cast<double>(hashes.size());
  });
  return quality;
}

}  // namespace ramie::detail::tabular
