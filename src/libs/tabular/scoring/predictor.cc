#include <cmath>

#include "libs/tabular/scoring/scorer.h"

namespace ramie::detail::tabular {
namespace {

/// Adds the row's cells in the order of the names, whose `positions` are by their folded forms.
void add_row(const Row& row, std::span<const std::string> names, const std::map<std::string, size_t>& positions,
             Chunk& chunk) {
  std::vector<bool> is_given(names.size());
  for (const auto& [name, cell] : row) {
    const auto found = positions.find(folded(name));
    if (found == positions.end()) continue;
    if (is_given[found->second]) throw BadRow(name, "it is there twice");
    is_given[found->second] = true;
    chunk.columns[found->second].back() = trimmed(cell);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_given[i]) continue;
    std::vector<std::string> others;
    for (const auto& [name, cell] : row) others.push_back(positions.contains(folded(name)) ? "" : name);
    const std::optional<size_t> alike = find_name(others, names[i]);
    if (!alike) throw BadRow(names[i], "the row lacks it; give an empty cell for what is not known");
    chunk.columns[i].back() = trimmed(row.at(others[*alike]));
  }
}

}  // namespace

}  // namespace ramie::detail::tabular

namespace ramie::tabular {

using namespace detail::tabular;

Predictor::Predictor(const std::filesystem::path& folder) : scorer_(std::make_shared<Scorer>(load_model(folder))) {
  scorer_->prepare();
}

void Predictor::save(const std::filesystem::path& folder) const {
  save_model(folder, scorer_->model.schema, scorer_->model.network);
}

std::vector<std::string> Predictor::columns() const {
  const Schema& schema = scorer_->model.schema;
  std::vector<std::string> names;
  std::ranges::transform(in_file_order(schema.columns), std::back_inserter(names), &Column::name);
  if (!schema.history_from.empty()) names.push_back(schema.history_from);
  return names;
}

std::vector<std::string> Predictor::labels() const {
  std::vector<std::string> names;
  std::ranges::transform(scorer_->model.schema.labels, std::back_inserter(names), &Label::name);
  return names;
}

std::string Predictor::positive() const { return scorer_->model.schema.labels[0].positive; }
char Predictor::decimal_mark() const { return scorer_->model.schema.decimal == Decimal::comma ? ',' : '.'; }

float Predictor::predict(const Row& row) const { return predict({&row, 1})[0]; }

std::vector<float> Predictor::predict(std::span<const Row> rows) const {
  const Schema& schema = scorer_->model.schema;
  const std::vector<std::string> names = names_of(schema, {});
  std::map<std::string, size_t> positions;
  for (const std::string& name : names) positions.emplace(folded(name), positions.size());
  Reader reader(schema, {.first_time = HUGE_VAL});
  std::vector<float> all;
  Chunk chunk(names.size());
  for (size_t first = 0; first < rows.size(); first += chunk.size(), chunk.clear()) {
    for (const Row& row : rows.subspan(first, std::min(kRowsInChunk, rows.size() - first))) {
      const size_t own = chunk.add_row({.decimal = schema.decimal});
      try {
        add_row(row, names, positions, chunk);
      } catch (const BadRow& cause) {
        chunk.faults.emplace(own, cause.what());
      }
    }
    reader.read(chunk);
    for (const auto& [row, cause] : chunk.faults) refuse<InputError>("row {}, {}", first + row, cause);
    std::ranges::copy((*scorer_)(reader.encode(chunk, {&scorer_->events})), std::back_inserter(all));
  }
  return all;
}

std::vector<float> Predictor::predict(const Frame& rows, const Listener& listener) const {
  std::vector<float> all;
  Feed(*scorer_, {.frame = rows}, listener, false)
      .score([&](const Chunk& /*chunk*/, const Reader& /*reader*/, std::span<const float> predictions) {
        all.insert(all.end(), predictions.begin(), predictions.end());
      });
  return all;
}

}  // namespace ramie::tabular
