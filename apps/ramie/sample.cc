#include "sample.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

// Made-up logs. The seed picks the rows, and the world that they come from is always the same.

namespace ramie::app {
namespace {

std::uint64_t scrambled(std::uint64_t kind, std::uint64_t id) {
  std::uint64_t x = (id + 1) * 0x9e3779b97f4a7c15U + kind;
  for (int round = 0; round < 2; ++round) x = (x ^ x >> 31) * 0xd6e8feb86659fd93U;
  return x ^ x >> 32;
}

/// What an id adds to the log odds, between -1 and 1.
double effect(std::uint64_t kind, std::uint64_t id) {
  return static_cast<double>(scrambled(kind, id) % 2001) / 1000 - 1;
}

class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : random_(seed) {}

  std::string click(int64_t row) {
    constexpr std::array kDevices = {"phone", "tablet", "desktop"};
    constexpr std::array kTags = {"sport", "news", "music", "film", "travel", "food", "games", "cars"};
    const std::uint64_t user = skewed(3000);
    const std::uint64_t item = skewed(500);
    const std::uint64_t device = random_() % kDevices.size();
    const double price = std::exp(3 + 2 * effect(0, item));
    double logit = -1.5 + 1.5 * effect(1, user) + effect(2, item) + effect(3, device) - 0.3 * (std::log(price) - 3);
    std::vector<const char*> tags;
    for (size_t tag = 0; tag < kTags.size(); ++tag) {
      if (effect(4 + tag, item) < 0.5) continue;
      tags.push_back(kTags[tag]);
      logit += tag == user % kTags.size() ? 2 : 0;
    }
    const int64_t time = 1'700'000'000 + 10 * row;
    const char* clicked = happens(logit) ? "yes" : "no";
    return fmt::format("{},u{:04},i{:03},{},{},{},{}", time, user, item, kDevices[device],
                       uniform() < 0.03 ? "" : fmt::format("{:.2f}", price), fmt::join(tags, "|"), clicked);
  }

  /// Users mostly watch films of their own genre, and rate those higher.
  std::string rating(int64_t row) {
    constexpr std::array kGenres = {"drama",   "comedy",   "horror",  "western",
                                    "musical", "thriller", "cartoon", "documentary"};
    const std::uint64_t user = random_() % 2000, favourite = scrambled(0, user) % kGenres.size();
    const std::uint64_t genre = uniform() < 0.7 ? favourite : random_() % kGenres.size(),
                        item = kGenres.size() * skewed(100) + genre;
    const double stars = 3 + effect(1, user) + effect(2, item) + (genre == favourite ? 1 : 0) + 2 * uniform() - 1;
    return fmt::format("{},u{:04},i{:03},{},{}", 1'700'000'000 + 10 * row, user, item, kGenres.at(genre),
                       std::clamp(std::lround(stars), 1L, 5L));
  }

  std::string criteo() {
    std::string cells;
    double logit = -1.3;
    for (std::uint64_t column = 0; column < 39; ++column) {
      const std::uint64_t id = skewed(column < 13 ? 1000 : std::pow(10, 1 + column % 6));
      cells += '\t';
      if (column % 4 == 0 && uniform() < 0.2) continue;
      logit += column < 13 ? 0.1 * effect(0, column) * (std::log1p(id) - 3) : 0.5 * effect(column, id);
      column < 13 ? fmt::format_to(std::back_inserter(cells), "{}", static_cast<int64_t>(id) - 1)
                  : fmt::format_to(std::back_inserter(cells), "{:08x}", scrambled(~column, id) >> 32);
    }
    return (happens(logit) ? "1" : "0") + cells;
  }

 private:
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  std::uint64_t skewed(double count) { return static_cast<std::uint64_t>(std::pow(count + 1, uniform())) - 1; }
  bool happens(double logit) { return uniform() * (1 + std::exp(-logit)) < 1; }

  std::mt19937_64 random_;
};

}  // namespace

void write_sample(int64_t rows, const std::string& format, std::uint64_t seed) {
  Sampler sampler(seed);
  if (format == "csv") fmt::print("time,user,item,device,price,tags,clicked\n");
  if (format == "ratings") fmt::print("time,user,item,genre,rating\n");
  for (int64_t row = 0; row < rows; ++row)
    fmt::print("{}\n", format == "csv"       ? sampler.click(row)
                       : format == "ratings" ? sampler.rating(row)
                                             : sampler.criteo());
}

}  // namespace ramie::app
