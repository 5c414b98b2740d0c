#pragma once

#include <algorithm>

#include "libs/tabular/columns.h"
#include "libs/tabular/labels.h"
#include "ramie/io.h"

namespace ramie::detail::tabular {

inline constexpr const char* kTwoTower = "two-tower";

struct Architecture {
  std::string kind = "dcn";  ///< Or "dlrm", or `kTwoTower`.
  std::int64_t width = 16;
  bool is_quantized = false;
  int bits = 8;
};

/// All about a model but its weights.
struct Schema {
  Columns columns;
  Architecture architecture;
  std::vector<Label> labels = {};
  std::string weight = {}, time = {};  ///< Columns that are no features, or nothing.
  std::string user = {}, item = {};    ///< Two of the features, or nothing.
  std::int64_t history = 0;            ///< How many of a user's earlier items it sees.
  std::string history_from = {};       ///< The column that lists those. Without one they are taken from earlier rows.
  char history_separator = kItemMark;

  std::string format = {};                    ///< Of the files that it was trained on.
  std::vector<std::string> header = {};       ///< Of those, if they had none.
  std::vector<std::string> left_out = {};     ///< Their other columns.
  bool lists_left_out = false;                ///< Before version 3 it did not.
  Decimal decimal = Decimal::unknown;         ///< Of those too.
  DateOrder time_order = DateOrder::unknown;  ///< Of their column of times.
  io::Metadata notes = {};                    ///< Whatever else the trainer wants to keep.
  NamedArrays arrays = {};                    ///< The users' latest events, or a two-tower model's index.

  bool is_two_tower() const { return architecture.kind == kTwoTower; }
  bool builds_history() const { return history > 0 && history_from.empty(); }
  /// Whether the order of rows matters. Without a column of times, a row's place is then its time.
  bool is_sequential() const { return builds_history() || is_two_tower(); }
  std::vector<std::string> names_of_predictions() const {
    std::vector<std::string> names;
    for (const Label& label : labels)
      names.push_back(labels.size() > 1 ? label.name() : label.is_number() ? "prediction" : "probability");
    return names;
  }
  /// Of a feature, or else the number of those.
  std::size_t position_of(const std::string& name) const {
    return std::ranges::find(columns, folded(name), [](const Column& column) { return folded(column.name); }) -
           columns.begin();
  }
};

}  // namespace ramie::detail::tabular
