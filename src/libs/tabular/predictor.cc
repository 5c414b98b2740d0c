#include <fmt/format.h>

#include "libs/tabular/folder.h"
#include "ramie/tabular.h"

namespace ramie::tabular {

using namespace detail::tabular;

struct Predictor::Loaded : Model {
  explicit Loaded(const std::filesystem::path& folder) : Model(load_model(folder)) {
    for (const Column& column : schema.columns) positions.emplace(folded(column.name), positions.size());
  }

  /// The row's cells in the order of the columns.
  std::vector<std::string_view> cells_of(const Row& row) const {
    std::vector<std::string_view> cells(positions.size());
    for (const auto& [name, cell] : row) {
      const auto found = positions.find(folded(name));
      if (found == positions.end()) continue;
      if (cells[found->second].data()) throw BadRow(name, "it is there twice");
      cells[found->second] = trimmed(cell);
    }
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].data()) continue;
      std::vector<std::string> names;
      for (const auto& [name, cell] : row) names.push_back(positions.contains(folded(name)) ? "" : name);
      const std::optional<std::size_t> alike = find_name(names, schema.columns[i].name);
      if (!alike) throw BadRow(schema.columns[i].name, "the row lacks it; give an empty cell for what is not known");
      cells[i] = trimmed(row.at(names[*alike]));
    }
    return cells;
  }

  std::map<std::string, std::size_t> positions;
};

Predictor::Predictor(const std::filesystem::path& folder) : loaded_(std::make_shared<Loaded>(folder)) {}

std::vector<std::string> Predictor::columns() const {
  std::vector<std::string> names;
  std::ranges::transform(in_file_order(loaded_->schema.columns), std::back_inserter(names), &Column::name);
  return names;
}

std::string Predictor::positive() const { return loaded_->schema.positive; }
char Predictor::decimal_mark() const { return loaded_->schema.decimal == Decimal::comma ? ',' : '.'; }

float Predictor::predict(const Row& row) const { return predict({&row, 1})[0]; }

std::vector<float> Predictor::predict(std::span<const Row> rows) const {
  const Columns& columns = loaded_->schema.columns;
  std::vector<float> all;
  ParsedRow parsed;
  while (all.size() < rows.size()) {
    Encoded encoded(columns);
    for (std::size_t i = all.size(); i < rows.size() && encoded.rows < kRowsInPrediction; ++i) {
      try {
        parsed.parse(columns, loaded_->cells_of(rows[i]), loaded_->schema.decimal);
      } catch (const BadRow& cause) {
        throw Error(fmt::format("row {}, {}", i, cause.what()));
      }
      encoded.add(columns, parsed);
    }
    std::ranges::copy(probabilities(loaded_->network, columns, std::move(encoded)), std::back_inserter(all));
  }
  return all;
}

}  // namespace ramie::tabular
