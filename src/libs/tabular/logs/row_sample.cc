#include "libs/tabular/logs/row_sample.h"

#include <xxhash.h>
#include <cstring>

namespace ramie::detail::tabular {
namespace {

constexpr size_t kSampleCells = 1 << 21;
constexpr size_t kSampleRows = 1 << 15;
constexpr size_t kSampleBytes = 64 << 20;

/// Keeps the rows whose ordinals have the least hashes, so that the samples of the parts of a log give that of the
/// whole.
class LeastRows {
 public:
  explicit LeastRows(size_t columns) : most_(std::min(kSampleRows, kSampleCells / columns)) {}

  bool wants(const Place& place) const { return key_of(place) < limit_; }
  void add(const Place& place, std::string packed) {
    bytes_ += packed.size();
    rows.emplace(key_of(place), std::pair{place, std::move(packed)});
    for (; rows.size() > most_ || bytes_ > kSampleBytes; rows.erase(limit_)) {
      limit_ = rows.rbegin()->first;
      bytes_ -= rows.rbegin()->second.second.size();
    }
  }

  std::map<std::uint64_t, std::pair<Place, std::string>> rows;

 private:
  static std::uint64_t key_of(const Place& place) { return XXH3_64bits(&place.ordinal, sizeof place.ordinal); }

  size_t most_, bytes_ = 0;
  std::uint64_t limit_ = UINT64_MAX;
};

void pack(std::string_view text, std::string& packed) {
  const auto size = static_cast<std::uint32_t>(text.size());
  (packed += bytes_of(std::span(&size, 1))) += text;
}

std::string_view unpack(std::string_view& packed) {
  std::uint32_t size = 0;
  std::memcpy(&size, packed.data(), sizeof size);
  return std::exchange(packed, packed.substr(sizeof size + size)).substr(sizeof size, size);
}

}  // namespace

RowSample sample_rows(Log& log) {
  LeastRows own(log.chosen()), all(log.chosen());
  double count = 0;
  log.for_each_own([&](Chunk& chunk) {
    count += static_cast<double>(chunk.size());
    chunk.for_each_sound([&](size_t row) {
      if (!own.wants(chunk.places[row])) return;
      std::string packed;
      for (const std::vector<std::string_view>& column : chunk.columns) pack(column[row], packed);
      own.add(chunk.places[row], std::move(packed));
    });
  });
  std::string parcel;
  for (const auto& [key, row] : std::exchange(own.rows, {}))
    pack(bytes_of(std::span(&row.first, 1)), parcel), pack(row.second, parcel);
  for (const std::string& theirs : log.gather(parcel)) {
    for (std::string_view rest = theirs; !rest.empty();) {
      const Place place = values_in<Place>(unpack(rest))[0];
      if (const std::string_view packed = unpack(rest); all.wants(place)) all.add(place, std::string(packed));
    }
  }
  std::map<int64_t, const std::pair<Place, std::string>*> in_order;
  for (const auto& [key, row] : all.rows) in_order[row.first.ordinal] = &row;
  RowSample sample{Chunk(log.chosen()), static_cast<int64_t>(summed(log, {count})[0])};
  for (const auto& [ordinal, row] : in_order) {
    sample.rows.add_row(row->first);
    for (std::string_view rest = sample.rows.kept(row->second); auto& column : sample.rows.columns)
      column.back() = unpack(rest);
  }
  return sample;
}

}  // namespace ramie::detail::tabular
