#include "libs/solvers/normal_equations.h"

#include "core/base/clones.h"
#include "ramie/ops.h"

namespace ramie::detail {

BlockGraph::BlockGraph(const BlockModel& source) : model(source) {
  std::vector<bool> moves;
  for (const BlockModel::Kind& kind : model.kinds) {
    for (const bool is_free : kind.moves.span<bool>()) {
      for (int64_t i = 0; !is_free && i < kind.width; ++i) still.push_back(starts.back() + i);
      moves.push_back(is_free);
      starts.push_back(starts.back() + kind.width);
    }
  }
  for (const BlockModel::Term& term : model.terms) {
    const size_t reads = term.reads.size();
    std::vector<int32_t>& own = blocks.emplace_back(term.count * reads);
    for (size_t slot = 0; const auto& [unknowns, read] : term.reads) {
      for (size_t i = slot++; const int32_t given : read.span<int32_t>()) {
        const int32_t block = model.kinds[unknowns].first_block + given;
        own[std::exchange(i, i + reads)] = moves[block] ? block : -1;
      }
    }
  }
}

Graph BlockGraph::neighbours() const {
  Graph graph(starts.size() - 1);
  for (size_t term = 0; const std::vector<int32_t>& own : blocks) {
    const size_t reads = model.terms[term++].reads.size();
    for (size_t i = 0; i < own.size(); ++i) {
      for (const int32_t other : std::span(own).subspan(i - i % reads, reads)) {
        if (own[i] >= 0 && other >= 0 && other != own[i]) graph[own[i]].push_back(other);
      }
    }
  }
  return graph;
}

std::vector<int32_t> BlockGraph::widths() const {
  std::vector<int32_t> all;
  for (const BlockModel::Kind& kind : model.kinds) all.insert(all.end(), kind.count, static_cast<int32_t>(kind.width));
  return all;
}

NormalLayout::NormalLayout(const BlockModel& source) : BlockGraph(source), cholesky(neighbours(), widths()) {
  for (const std::vector<int32_t>& own : blocks) {
    const size_t reads = model.terms[offsets.size()].reads.size();
    std::vector<size_t>& places = offsets.emplace_back();
    places.reserve(own.size() * reads);
    for (size_t i = 0; i < own.size(); ++i) {
      for (const int32_t column : std::span(own).subspan(i - i % reads, reads)) {
        const bool is_stored = own[i] >= 0 && column >= 0 && cholesky.stores(own[i], column);
        places.push_back(is_stored ? cholesky.offset(own[i], column) : SIZE_MAX);
      }
    }
  }
}

RAMIE_FOR_EACH_PROCESSOR void NormalEquations::add(size_t term, const double* a, int64_t a_step, const double* b,
                                                   int64_t rows, const double* residuals) {
  const BlockModel::Term& own = layout_.model.terms[term];
  const int64_t reads = std::ssize(own.reads), size = own.starts.back();
  const int64_t* starts = own.starts.data();
  const int32_t* blocks = layout_.blocks[term].data();
  const size_t* offset = layout_.offsets[term].data();
  for (int64_t n = 0; n < own.count; ++n, a += a_step, b += rows * size, blocks += reads) {
    for (int64_t i = 0; i < reads; ++i) {
      const Columns<const double> left{a + starts[i], size};
      const int64_t height = starts[i + 1] - starts[i];
      for (int64_t j = 0; j < reads; ++j, ++offset) {
        if (*offset == SIZE_MAX) continue;
        const Columns<double> target{&matrix_[*offset], layout_.cholesky.stride(blocks[j])};
        BlockProduct{target, left, {b + starts[j], size}, rows, 1}.add(height, starts[j + 1] - starts[j]);
      }
      if (residuals && blocks[i] >= 0)
        BlockProduct{{&gradient_[layout_.starts[blocks[i]]], 0}, left, {residuals + n * rows, 1}, rows, 1}.add(height,
                                                                                                               1);
    }
  }
}

void NormalEquations::clear() {
  matrix_.assign(layout_.cholesky.storage(), 0);
  gradient_.assign(layout_.starts.back(), 0);
}

void NormalEquations::note_diagonal() {
  const std::vector<size_t>& places = layout_.cholesky.diagonal();
  for (const int64_t element : layout_.still) matrix_[places[element]] = 1;
  diagonal_.clear();
  for (const size_t place : places) diagonal_.push_back(matrix_[place]);
}

void NormalEquations::assemble(const std::vector<BlockModel::Linearization>& terms) {
  clear();
  for (size_t term = 0; const auto& [residuals, jacobians, costs] : terms) {
    const double* j = jacobians.span<double>().data();
    add(term++, j, jacobians.shape(1) * jacobians.shape(2), j, jacobians.shape(1), residuals.span<double>().data());
  }
  note_diagonal();
}

void NormalEquations::assemble(const BlockModel::List& hessians) {
  clear();
  for (size_t term = 0; const Array& own : hessians) {
    const Array identity = eye(own.shape(1), {.dtype = float64});
    add(term++, identity.span<double>().data(), 0, own.span<double>().data(), own.shape(1), nullptr);
  }
  note_diagonal();
}

bool NormalEquations::factorize(std::span<const double> damping) {
  const std::vector<size_t>& places = layout_.cholesky.diagonal();
  for (size_t i = 0; i < damping.size(); ++i) matrix_[places[i]] += damping[i];
  layout_.cholesky.factorize(matrix_.data());
  return std::ranges::all_of(places, [&](size_t place) { return matrix_[place] > 0; });
}

void NormalEquations::factorize() {
  constexpr double kLeastPivot = 1e-13;
  factorize({});
  for (size_t i = 0; const size_t place : layout_.cholesky.diagonal()) {
    if (matrix_[place] * matrix_[place] > kLeastPivot * diagonal_[i++]) continue;
    const int64_t block =
        std::ranges::lower_bound(layout_.starts, static_cast<int64_t>(i)) - layout_.starts.begin() - 1;
    const auto& kinds = layout_.model.kinds;
    const auto kind = std::ranges::upper_bound(kinds, block, {}, &BlockModel::Kind::first_block) - 1;
    fail(
        "this is no isolated minimum: block {} of unknowns {} can move, perhaps with others; fix a block, or add a "
        "prior",
        block - kind->first_block, kind - kinds.begin());
  }
}

void NormalEquations::solve(std::span<double> x) const {
  for (const int64_t element : layout_.still) x[element] = 0;
  layout_.cholesky.solve(matrix_.data(), x);
}

}  // namespace ramie::detail
