#include <bit>

#include "core/base/thread_pool.h"
#include "runtime/cpu/combine.h"
#include "runtime/cpu/kernels.h"

namespace ramie::detail::cpu {
namespace {

/// The operand as [planes, rows, width], and the gathered array as [planes, picks, width].
struct Indexing {
  Indexing(const Shape& shape, const Tensor& index_tensor, int64_t axis, int64_t batch)
      : indices(index_tensor),
        planes(product(part(shape, 0, axis))),
        planes_per_batch(product(part(shape, batch, axis))),
        rows(shape[axis]),
        picks(product(part(index_tensor.shape(), batch))),
        width(product(part(shape, axis + 1))) {}

  /// Where in the operand a pick's row starts, or -1 if it is out of range.
  int64_t row_start(int64_t plane, int64_t pick) const {
    const int64_t position = plane / planes_per_batch * picks + pick;
    const int64_t row =
        indices.dtype() == int32 ? indices.as<std::int32_t>()[position] : indices.as<int64_t>()[position];
    return row < 0 || row >= rows ? -1 : (plane * rows + row) * width;
  }

  const Tensor& indices;
  int64_t planes, planes_per_batch, rows, picks, width;
};

/// Adds one plane's updates. A float32 sum of very many terms stalls, so the rows that a sample of the picks meets
/// again and again are summed in float64.
class LongSums {
 public:
  LongSums(const Indexing& at, int64_t plane) : at_(at), plane_(plane) {
    std::vector<int64_t> sample;
    for (std::uint64_t first = 0, state = 0; first < static_cast<std::uint64_t>(at.picks - kStride); first += kStride)
      sample.push_back(at.row_start(plane, static_cast<int64_t>(first + ((state = state * kMix + 1) >> 32) % kStride)));
    std::ranges::sort(sample);
    for (size_t i = kLeastHits - 1; i < sample.size(); ++i) {
      if (sample[i] >= 0 && sample[i] == sample[i + 1 - kLeastHits] && (busy_.empty() || busy_.back() != sample[i]))
        busy_.push_back(sample[i]);
    }
  }

  bool has_any() const { return !busy_.empty(); }

  void add(const float* updates, float* result) const {
    // Where most rows are busy all are, which saves looking them up.
    const bool takes_all = at_.rows <= 8 * std::ssize(busy_) || 8 * at_.rows <= at_.picks;
    const int64_t first = plane_ * at_.rows * at_.width;
    std::vector<double> sums((takes_all ? at_.rows : std::ssize(busy_)) * at_.width, -0.0);
    std::vector<std::int32_t> places(takes_all ? 0 : std::bit_ceil(16 * busy_.size()), -1);
    const auto place_of = [&](int64_t start) -> std::int32_t& {
      size_t slot = start * kMix >> 32;
      while (places[slot &= places.size() - 1] >= 0 && busy_[places[slot]] != start) ++slot;
      return places[slot];
    };
    for (size_t i = 0; i < busy_.size() && !takes_all; ++i) place_of(busy_[i]) = static_cast<std::int32_t>(i);
    const auto add_row = [&](const auto* terms, auto* row) {
      for (int64_t i = 0; i < at_.width; ++i) row[i] += terms[i];
    };
    for (int64_t pick = 0; pick < at_.picks; ++pick, updates += at_.width) {
      const int64_t start = at_.row_start(plane_, pick);
      if (start < 0) continue;
      const int64_t own = takes_all ? start - first : place_of(start) * at_.width;
      own < 0 ? add_row(updates, result + start) : add_row(updates, sums.data() + own);
    }
    for (int64_t i = 0; i < std::ssize(sums); i += at_.width)
      add_row(sums.data() + i, result + (takes_all ? first + i : busy_[i / at_.width]));
  }

 private:
  static constexpr std::uint64_t kMix = 0x9e3779b97f4a7c15;
  static constexpr int64_t kStride = kLongestPlainSum / 4;
  static constexpr size_t kLeastHits = 2;

  const Indexing& at_;
  int64_t plane_;
  std::vector<int64_t> busy_;  ///< Where those rows start.
};

}  // namespace

void gather(const attr::Gather& how, const Tensor& x, const Tensor& indices, const Tensor& result) {
  const Indexing at(x.shape(), indices, how.axis, how.batch);
  visit_bytes(x.dtype(), [&]<class Word>() {
    parallel_for(at.planes * at.picks, at.width + 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        Word* out = result.as<Word>() + i * at.width;
        const int64_t start = at.row_start(i / at.picks, i % at.picks);
        start < 0 ? std::fill_n(out, at.width, Word()) : std::copy_n(x.as<Word>() + start, at.width, out);
      }
    });
  });
}

void scatter(const attr::Scatter& how, const Tensor& indices, const Tensor& updates, const Tensor& result) {
  const Indexing at(result.shape(), indices, how.axis, how.batch);
  const bool may_be_long = result.dtype() == float32 && how.combiner == Primitive::add && at.picks > kLongestPlainSum;
  const auto run = [&]<class T>(auto combine) {
    parallel_for(at.planes, at.picks * (at.width + 8), [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        if (may_be_long) {
          if (const LongSums sums(at, plane); sums.has_any()) {
            sums.add(updates.as<float>() + plane * at.picks * at.width, result.as<float>());
            continue;
          }
        }
        for (int64_t pick = 0; pick < at.picks; ++pick) {
          const int64_t start = at.row_start(plane, pick);
          if (start < 0) continue;
          T* row = result.as<T>() + start;
          std::transform(row, row + at.width, updates.as<T>() + (plane * at.picks + pick) * at.width, row, combine);
        }
      }
    });
  };
  if (how.combiner != Primitive::select) return visit_combiner(how.combiner, result.dtype(), run);
  visit_width(result.dtype(),
              [&]<class Word>() { run.template operator()<Word>([](Word /*old*/, Word update) { return update; }); });
}

}  // namespace ramie::detail::cpu
