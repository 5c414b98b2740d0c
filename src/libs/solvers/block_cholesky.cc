#include "libs/solvers/block_cholesky.h"

#include <cmath>
#include <numeric>

#include "core/base/clones.h"
#include "ramie/linalg.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLeastWidthForLapack = 192;

void factorize_panel(Columns<double> a, int64_t height, int64_t width) {
  for (int64_t j = 0; j < width; ++j) {
    BlockProduct{a.from(j, j), a.from(j).read(), a.from(j).read(), j, -1}.add(height - j, 1);
    const double scale = 1 / std::sqrt(a(j, j));
    for (int64_t i = j; i < height; ++i) a(i, j) *= scale;
  }
}

}  // namespace

BlockCholesky::BlockCholesky(Graph neighbours, std::vector<int32_t> widths)
    : widths_(std::move(widths)), positions_(widths_.size()), dense_rows_(widths_.size()) {
  auto [order, sparse, below] = minimum_degree(std::move(neighbours), widths_);
  std::vector<int32_t> starts(widths_.size() + 1);
  std::partial_sum(widths_.begin(), widths_.end(), starts.begin() + 1);
  for (size_t i = 0; i < order.size(); ++i) positions_[order[i]] = static_cast<int32_t>(i);

  diagonal_.resize(starts.back());
  const auto add_panel = [&](std::span<const int32_t> own, std::span<const int32_t> others) {
    Panel panel{storage_, elements_.size(), entries_.size(), entries_.size() + own.size() + others.size()};
    const auto add_rows = [&](int32_t block) {
      entries_.push_back({block, static_cast<int32_t>(panel.height)});
      for (int32_t i = starts[block]; i < starts[block + 1]; ++i) elements_.push_back(i);
      panel.height += widths_[block];
    };
    std::ranges::for_each(own, add_rows);
    panel.width = panel.height;
    std::ranges::for_each(others, add_rows);
    for (int64_t j = 0; j < panel.width; ++j)
      diagonal_[elements_[panel.first_row + j]] = storage_ + j * (panel.height + 1);
    storage_ += panel.height * panel.width;
    panels_.push_back(panel);
  };
  for (const int32_t& block : std::span(order).first(sparse)) {
    std::ranges::sort(below[block], {}, [&](int32_t other) { return positions_[other]; });
    add_panel({&block, 1}, below[block]);
  }
  add_panel(std::span(order).subspan(sparse), {});
  for (const auto [block, row] : std::span(entries_).subspan(panels_.back().first_entry)) dense_rows_[block] = row;
}

size_t BlockCholesky::offset(int32_t row, int32_t column) const {
  const Panel& panel = panel_of(column);
  if (is_dense(column)) return panel.offset + dense_rows_[row] + dense_rows_[column] * panel.height;
  const auto position = [&](const Entry& entry) { return positions_[entry.block]; };
  return panel.offset + std::ranges::lower_bound(entries_.data() + panel.first_entry,
                                                 entries_.data() + panel.last_entry, positions_[row], {}, position)
                            ->row;
}

inline void BlockCholesky::update_later(double* matrix, const Panel& panel) const {
  const Columns<const double> factor{matrix + panel.offset, panel.height};
  const Entry* const end = entries_.data() + panel.last_entry;
  for (const Entry* column = entries_.data() + panel.first_entry + 1; column != end; ++column) {
    const Panel& later = panel_of(column->block);
    const bool is_last = is_dense(column->block);
    const Columns<double> target{matrix + later.offset + (is_last ? dense_rows_[column->block] * later.height : 0),
                                 later.height};
    const Entry* found = entries_.data() + later.first_entry;
    const auto row_of = [&](int32_t block) {
      if (is_last) return dense_rows_[block];
      while (found->block != block) ++found;
      return found->row;
    };
    // Blocks that follow each other in both panels are one product.
    for (const Entry* row = column; row != end;) {
      const int32_t from = row->row, to = row_of(row->block);
      int32_t rows = 0;
      do rows += widths_[row->block];
      while (++row != end && row_of(row->block) == to + rows);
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
  for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel) {
    const Columns<const double> l{factor + panel->offset, panel->height};
    const int32_t* places = elements_.data() + panel->first_row;
    for (int64_t j = panel->width; j-- > 0;) {
      double rest = x[places[j]];
      for (int64_t i = j + 1; i < panel->height; ++i) rest -= l(i, j) * x[places[i]];
      x[places[j]] = rest / l(j, j);
    }
  }
}

}  // namespace ramie::detail
