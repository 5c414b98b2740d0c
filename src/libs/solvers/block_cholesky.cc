#include "libs/solvers/block_cholesky.h"

#include <cmath>
#include <numeric>

#include "core/base/clones.h"
#include "ramie/linalg.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLeastWidthForLapack = 192;

constexpr int64_t kWidestPanel = 48;  // So that the rows of a product stay in the cache.

void factorize_panel(Columns<double> a, int64_t height, int64_t width) {
  constexpr int64_t kGroup = 6;
  for (int64_t j = 0; j < width; ++j) {
    const int64_t first = j - j % kGroup;
    if (j == first && j > 0)
      BlockProduct{a.from(j, j), a.from(j).read(), a.from(j).read(), j, -1}.add(height - j,
                                                                                std::min(kGroup, width - j));
    if (j > first)
      BlockProduct{a.from(j, j), a.from(j, first).read(), a.from(j, first).read(), j - first, -1}.add(height - j, 1);
    const double scale = 1 / std::sqrt(a(j, j));
    for (int64_t i = j; i < height; ++i) a(i, j) *= scale;
  }
}

/// The blocks of each panel, in order. One joins the first block below it if their rows are otherwise the same.
Graph supernodes_of(const Elimination& elimination, const std::vector<int32_t>& widths) {
  const auto& [order, sparse, below] = elimination;
  std::vector<size_t> positions(order.size());
  for (size_t i = 0; i < order.size(); ++i) positions[order[i]] = i;
  Graph panels, waiting(order.size());
  for (const int32_t block : std::span(order).first(sparse)) {
    std::vector<int32_t> own = std::move(waiting[block]);
    own.push_back(block);
    const int32_t parent = below[block].empty()
                               ? block
                               : std::ranges::min(below[block], {}, [&](int32_t other) { return positions[other]; });
    const bool joins = positions[parent] < sparse && below[parent].size() + 1 == below[block].size() &&
                       waiting[parent].empty() && std::ssize(own) * widths[block] < kWidestPanel;
    (joins ? waiting[parent] : panels.emplace_back()) = std::move(own);
  }
  panels.emplace_back(order.begin() + static_cast<std::ptrdiff_t>(sparse), order.end());
  return panels;
}

}  // namespace

BlockCholesky::BlockCholesky(Graph neighbours, std::vector<int32_t> widths)
    : widths_(std::move(widths)), positions_(widths_.size()), panel_of_(widths_.size()), columns_(widths_.size()) {
  Elimination elimination = minimum_degree(std::move(neighbours), widths_);
  const Graph supernodes = supernodes_of(elimination, widths_);
  for (int32_t position = 0; const std::vector<int32_t>& own : supernodes) {
    for (const int32_t block : own) positions_[block] = position++;
  }
  std::vector<int32_t> starts(widths_.size() + 1), none;
  std::partial_sum(widths_.begin(), widths_.end(), starts.begin() + 1);

  diagonal_.resize(starts.back());
  for (const std::vector<int32_t>& own : supernodes) {
    std::vector<int32_t>& below = &own == &supernodes.back() ? none : elimination.below[own.back()];
    std::ranges::sort(below, {}, [&](int32_t other) { return positions_[other]; });
    const size_t first = entries_.size();
    Panel panel{storage_, elements_.size(), first + own.size(), first + own.size() + below.size()};
    const auto add_rows = [&](int32_t block) {
      entries_.push_back({block, static_cast<int32_t>(panel.height)});
      for (int32_t i = starts[block]; i < starts[block + 1]; ++i) elements_.push_back(i);
      panel.height += widths_[block];
    };
    for (const int32_t block : own) {
      panel_of_[block] = static_cast<int32_t>(panels_.size()), columns_[block] = static_cast<int32_t>(panel.height);
      add_rows(block);
    }
    panel.width = panel.height;
    std::ranges::for_each(below, add_rows);
    for (int64_t j = 0; j < panel.width; ++j)
      diagonal_[elements_[panel.first_row + j]] = storage_ + j * (panel.height + 1);
    storage_ += panel.height * panel.width;
    panels_.push_back(panel);
  }
}

size_t BlockCholesky::offset(int32_t row, int32_t column) const {
  const Panel& panel = panels_[panel_of_[column]];
  const size_t start = panel.offset + columns_[column] * panel.height;
  if (panel_of_[row] == panel_of_[column]) return start + columns_[row];
  const auto position = [&](const Entry& entry) { return positions_[entry.block]; };
  return start + std::ranges::lower_bound(entries_.data() + panel.first_below, entries_.data() + panel.last_entry,
                                          positions_[row], {}, position)
                     ->row;
}

inline void BlockCholesky::update_later(double* matrix, const Panel& panel) const {
  const Columns<const double> factor{matrix + panel.offset, panel.height};
  const Entry* const end = entries_.data() + panel.last_entry;
  for (const Entry* column = entries_.data() + panel.first_below; column != end; ++column) {
    const int32_t owner = panel_of_[column->block];
    const Panel& later = panels_[owner];
    const Columns<double> target{matrix + later.offset + columns_[column->block] * later.height, later.height};
    const Entry* found = entries_.data() + later.first_below;
    const auto row_of = [&](int32_t block) {
      if (panel_of_[block] == owner) return columns_[block];
      while (found->block != block) ++found;
      return found->row;
    };
    // Blocks that follow each other in both panels are one product.
    for (const Entry* row = column; row != end;) {
      const int32_t from = row->row, to = row_of(row->block);
      int32_t rows = 0;
      for (; row != end && row_of(row->block) == to + rows; ++row) rows += widths_[row->block];
      BlockProduct{target.from(to), factor.from(from), factor.from(column->row), panel.width, -1}.add(
          rows, widths_[column->block]);
    }
  }
}

RAMIE_FOR_EACH_PROCESSOR void BlockCholesky::eliminate_sparse(double* matrix) const {
  for (const Panel& panel : panels_) {
    const bool is_last = &panel == &panels_.back();
    if (is_last && panel.width >= kLeastWidthForLapack) break;
    factorize_panel({matrix + panel.offset, panel.height}, panel.height, panel.width);
    if (!is_last) update_later(matrix, panel);
  }
}

void BlockCholesky::factorize(double* matrix) const {
  eliminate_sparse(matrix);
  const int64_t size = panels_.back().width;
  if (size < kLeastWidthForLapack) return;
  const std::span dense(matrix + panels_.back().offset, size * size);
  const Array factor = transpose(linalg::cholesky(array(dense, {size, size}), {linalg::Triangle::upper}));
  std::ranges::copy(factor.span<double>(), dense.begin());
}

void BlockCholesky::solve(const double* factor, std::span<double> x) const {
  for (const Panel& panel : panels_) {
    const Columns<const double> l{factor + panel.offset, panel.height};
    const int32_t* places = elements_.data() + panel.first_row;
    for (int64_t j = 0; j < panel.width; ++j) {
      const double solved = x[places[j]] /= l(j, j);
      for (int64_t i = j + 1; i < panel.height; ++i) x[places[i]] -= l(i, j) * solved;
    }
  }
  for (size_t left = panels_.size(); left-- > 0;) {
    const Panel& panel = panels_[left];
    const Columns<const double> l{factor + panel.offset, panel.height};
    const int32_t* places = elements_.data() + panel.first_row;
    for (int64_t j = panel.width; j-- > 0;) {
      double rest = x[places[j]];
      for (int64_t i = j + 1; i < panel.height; ++i) rest -= l(i, j) * x[places[i]];
      x[places[j]] = rest / l(j, j);
    }
  }
}

}  // namespace ramie::detail
