#pragma once

#include <ramie/embedding.h>

#include <random>

namespace ranker {

constexpr int kUsers = 1000, kItems = 300, kBatch = 96;

struct Clicks {
  ramie::embedding::KeyedJagged ids;
  ramie::Array labels;
  RAMIE_FIELDS(ids, labels);
};

/// Users mostly click on the items of their own genre, of which they have also seen some. A batch follows from its step
/// alone, so a job that resumes needs nothing else to find its place.
inline Clicks clicks_at(int step) {
  std::mt19937 random(step);
  std::vector<std::int64_t> ids(std::size_t{2} * kBatch);
  std::vector<std::int64_t> lengths(ids.size(), 1);
  std::vector<float> labels;
  for (int i = 0; i < kBatch; ++i) {
    const auto user = ids[i] = random() % kUsers;
    const auto item = ids[kBatch + i] = random() % kItems;
    for (auto left = lengths.emplace_back(random() % 10); left > 0; --left)
      ids.push_back(random() % (kItems / 2) * 2 + user % 2);
    labels.push_back(random() % 10 < (item % 2 == user % 2 ? 9 : 1));
  }
  return {{{"user", "item", "seen"}, ramie::array(ids), {.lengths = ramie::array(lengths)}}, ramie::array(labels)};
}

}  // namespace ranker
