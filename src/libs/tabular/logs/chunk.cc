#include "libs/tabular/logs/chunk.h"

#include <algorithm>

namespace ramie::detail::tabular {

size_t Chunk::add_row(const Place& place) {
  for (std::vector<std::string_view>& column : columns) column.emplace_back("");
  places.push_back(place);
  return size() - 1;
}

std::string_view Chunk::kept(std::string_view text) {
  return written(text.size() + 1, [&](char* copy) { return std::ranges::copy(text, copy).out; });
}

void Chunk::add_room(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1 << 15);
  room_ = {text_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get(), bytes};
}

void Chunk::keep_rows(FunctionRef<bool(size_t)> is_wanted) {
  std::vector<size_t> rows;
  std::map<size_t, std::string> own_faults;
  for (size_t row = 0; row < size(); ++row) {
    if (!is_wanted(row)) continue;
    if (!is_sound(row)) own_faults.emplace(rows.size(), faults.at(row));
    rows.push_back(row);
  }
  if (rows.size() == size()) return;
  const auto compact = [&](auto& list) {
    for (size_t i = 0; i < rows.size(); ++i) list[i] = list[rows[i]];
    list.resize(rows.size());
  };
  std::ranges::for_each(columns, compact);
  compact(places);
  faults = std::move(own_faults);
}

void Chunk::clear() {
  for (std::vector<std::string_view>& column : columns) column.clear();
  places.clear();
  faults.clear();
  text_.clear();
  room_ = {};
  bytes_ = 0;
}

}  // namespace ramie::detail::tabular
