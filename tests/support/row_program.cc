#include "support/row_program.h"

#include <random>

namespace ramie::testing {
namespace {

using Pair = std::pair<Array, Array>;

constexpr int64_t kWeights = 40000;

/// Every value is a matrix with the same rows. Each choice is a statement of its own, as in random_program.cc.
class RowGenerator {
 public:
  RowGenerator(unsigned seed, const Inputs& inputs)
      : random_(seed), values_{inputs[0]}, weights_(inputs[1]), rows_(inputs[0].shape(0)) {}

  Inputs run() {
    for (int steps = 3 + below(6); steps > 0; --steps) {
      const Array x = pick();
      const int family = below(8);
      values_.push_back(family < 3 ? within_rows(x) : family < 5 ? product(x) : family < 7 ? across_rows(x) : loop(x));
    }
    const Array last = values_.back();
    const Array other = pick();
    return {last, matmul(transpose(last), other) / rows_, max(other, {0}), mean(last * last)};
  }

 private:
  int below(int64_t limit) { return static_cast<int>(random_() % limit); }
  Array pick() { return values_[below(3) > 0 ? values_.size() - 1 : below(std::ssize(values_))]; }
  int64_t width() { return std::array{3, 8, 17, 32, 50, 64, 128}[below(7)]; }

  Array weights(int64_t rows, int64_t columns) {
    const int64_t first = below(kWeights - rows * columns);
    const Array some = weights_[Slice{first, first + rows * columns}] / std::sqrt(rows);
    return below(2) == 0 ? some.reshape({rows, columns}) : transpose(some.reshape({columns, rows}));
  }

  Array positions(int64_t limit) { return arange(rows_) * (1 + below(9)) % (limit + 2) - 1; }

  Array within_rows(const Array& x) {
    const int64_t columns = x.shape(1);
    const int64_t cut = 1 + below(columns - 1);
    const Array left = x[{Slice{}, Slice{.stop = cut}}];
    const Array right = x[{Slice{}, Slice{cut}}];
    switch (below(9)) {
      case 0: return nn::softmax(3 * x) * std::sqrt(columns);
      case 1: return (x - mean(x, {1, true})) * rsqrt(var(x, {1, true}) + 0.1);
      case 2: return concatenate({sin(right), tanh(left)}, 1);
      case 3: return roll(x, cut, 1) - pad(left, {{0, 0}, {columns - cut, 0}});
      case 4: return tanh(cumsum(x, {1}));
      case 5: return x * take_along_axis(x, abs(positions(columns - 1)).reshape({-1, 1}), {.axis = 1});
      case 6: return where(random::uniform(random::key(cut), x.shape()) < 0.8, x, 0);
      case 7: return where(x == max(x, {1, true}), 0, nn::gelu(x));
      default: return sort(x, {1});
    }
  }

  Array product(const Array& x) {
    const int64_t columns = width();
    const Array w = weights(x.shape(1), columns);
    const Array narrow = x[{Slice{}, Slice{.stop = 2 + below(6)}}];
    const Array outer = expand_dims(narrow, 1) * expand_dims(tanh(matmul(x, w)), 2);
    switch (below(6)) {
      case 0: return logsumexp(-square(expand_dims(narrow, 1) - weights(columns, narrow.shape(1))), {2});
      case 1: return x * mean(square(outer).reshape({rows_, -1}), {1, true});
      case 2: return matmul(tanh(matmul(x, w)), mean(outer, {0}));
      case 3: {
        const Array groups = x.reshape({-1, rows_ % 24 == 0 ? 24 : 1, x.shape(1)});
        return matmul(nn::softmax(matmul(groups, swapaxes(groups, 1, 2)) / x.shape(1)), groups).reshape(x.shape());
      }
      default: return tanh(matmul(x, w) + w[0]);
    }
  }

  Array across_rows(const Array& x) {
    const Array table = weights(29, x.shape(1));
    const Array ids = positions(29);
    switch (below(6)) {
      case 0: return (x - mean(x, {0})) * rsqrt(var(x, {0}) + 0.1);
      case 1: return x - 0.5 * roll(x, 1 + below(40), 0);
      case 2: return x + take(table, ids, {.axis = 0, .fill_value = 0.5});
      case 3: return x + tanh(table.at(ids).add(x / 99))[ids];
      case 4: return transpose(nn::softmax(transpose(x), 0));
      default: return x + sin(arange(rows_).astype(x.dtype())).reshape({-1, 1});
    }
  }

  /// Beside its rows, the loop adds up something of all of them, or of all of a slice.
  Array with_totals(const Array& x, const Array& drives) {
    const int kind = below(4);
    const bool of_carry = below(2) == 0;
    const Array ids = positions(3);
    const auto step = [&](const Pair& c, const Array& drive) {
      const Array all = of_carry ? c.first : drive;
      const Array term = kind == 0   ? mean(all, {0})
                         : kind == 1 ? max(all, {0})
                         : kind == 2 ? min(all, {0})
                                     : ones({3, x.shape(1)}, x.dtype()).at(ids).add(all / rows_)[1];
      return std::pair{Pair{sin(c.first + drive), c.second + term}, std::nullopt};
    };
    const Pair last = scan(step, Pair{x, zeros({x.shape(1)}, x.dtype())}, drives).first;
    return last.first + tanh(last.second);
  }

  Array loop(const Array& x) {
    const Array w = weights(x.shape(1), x.shape(1));
    const Array drives = stack({x, -x, x * x, flip(x, 1)});
    const bool reverse = below(2) == 0;
    const auto recurrent = [&](const Pair& c, const Array& drive) {
      const Array h = tanh(matmul(c.first, w) + drive + w[1] * c.second);
      return std::pair{Pair{h, c.second + 0.25}, Pair{h * drive, mean(h)}};
    };
    const auto swing = [&](const Array& start) {
      const auto step = [&](const Array& angle, const Array& push) {
        return Pair{angle - 0.1 * sin(angle) + push * w[0][1], angle};
      };
      return mean(scan(step, start, weights_[Slice{.stop = 40}], {.reverse = reverse}).second);
    };
    if (below(4) == 0) return with_totals(x, drives);
    if (below(2) == 0) return x * vmap(swing)(mean(x, {1})).reshape({-1, 1});
    if (below(3) == 0) {
      const auto visit = [](const Array& table, const Array& id) {
        const Array next = table.at(id).add(sin(table[id + 1]));
        return Pair{next, table[id]};
      };
      const auto [table, seen] = scan(visit, x, positions(rows_)[Slice{.stop = 9}]);
      return table + mean(seen, {0});
    }
    const auto [last, ys] = scan(recurrent, Pair{x, zeros({}, x.dtype())}, drives, {.reverse = reverse});
    return last.first * last.second + mean(ys.first, {0}) + sum(ys.second);
  }

  std::mt19937 random_;
  Inputs values_;
  Array weights_;
  int64_t rows_;
};

}  // namespace

Inputs RowProgram::inputs(DType dtype) const {
  const int64_t rows = std::array{384, 1009, 1200, 2051}[seed % 4];
  return {sample({rows, std::array{5, 48, 64}[seed % 3]}, dtype, seed, -1, 1), sample({kWeights}, dtype, ~seed, -1, 1)};
}

Inputs RowProgram::operator()(const Inputs& inputs) const { return RowGenerator(seed, inputs).run(); }

}  // namespace ramie::testing
