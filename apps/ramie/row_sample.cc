#include "row_sample.h"

#include <algorithm>
#include <random>

namespace ramie::app {
namespace {

constexpr size_t kSampleCells = 1 << 21;
constexpr size_t kSampleRows = 1 << 15;
constexpr size_t kSampleBytes = 64 << 20;

}  // namespace

RowSample::RowSample(Log& log) {
  std::mt19937_64 random;
  size_t most = std::min(kSampleRows, kSampleCells / log.header().size());
  size_t bytes = 0;
  log.for_each([&](Record& record) {
    const size_t place = records.size() < most ? records.size() : random() % (rows + 1);
    ++rows;
    if (place >= most) return;
    if (place == records.size()) records.emplace_back();
    bytes += record.text.size() - records[place].text.size();
    records[place] = record;
    for (; bytes > kSampleBytes; records.pop_back(), most = records.size()) bytes -= records.back().text.size();
  });
  std::ranges::sort(records, {}, &Record::ordinal);
}

void RowSample::for_each_sound(detail::FunctionRef<void(const Record&)> visit) const {
  for (const Record& record : records) {
    try {
      visit(record);
    } catch (const BadRow&) {
      continue;
    }
  }
}

}  // namespace ramie::app
