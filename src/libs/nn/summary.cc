#include <fmt/format.h>

#include "core/tracing/slots.h"
#include "ramie/nn/module.h"

namespace ramie::detail {

std::string summary(const Tree& module) {
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows = {{"path", "collection", "type", "elements", "bytes"}};
  const auto add_row = [&](std::string path, std::string collection, std::string type, int64_t size, size_t bytes) {
    rows.push_back({std::move(path), std::move(collection), std::move(type), fmt::to_string(fmt::group_digits(size)),
                    fmt::to_string(fmt::group_digits(bytes))});
  };

  std::map<std::string, std::pair<int64_t, size_t>> totals;
  const Slots slots = slots_of(module);
  const std::vector<std::string> paths = paths_of(slots, module.structure);
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i].value.defined()) continue;
    const Type& type = type_of(slots[i].value);
    const std::string collection =
        fmt::format("{}{}", slots[i].collection(), slots[i].label && slots[i].label->frozen ? ", frozen" : "");
    add_row(paths[i], collection, to_string(type), type.size(), type.bytes());
    totals[collection].first += type.size();
    totals[collection].second += type.bytes();
  }
  for (const auto& [collection, total] : totals) add_row("total", collection, "", total.first, total.second);

  std::array<size_t, 5> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    table += fmt::format("{:<{}}  {:<{}}  {:<{}}  {:>{}}  {:>{}}\n", row[0], widths[0], row[1], widths[1], row[2],
                         widths[2], row[3], widths[3], row[4], widths[4]);
  }
  return table;
}

}  // namespace ramie::detail
