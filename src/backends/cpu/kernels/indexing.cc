#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/kernels/scalar.h"
#include "base/thread_pool.h"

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

}  // namespace

void gather(const attr::Gather& how, const Tensor& x, const Tensor& indices, const Tensor& result) {
  const Indexing at(x.shape(), indices, how.axis, how.batch);
  visit_width(x.dtype(), [&]<class Word>() {
    parallel_for(at.planes * at.picks, at.width + 8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        Word* out = result.as<Word>() + i * at.width;
        const int64_t start = at.row_start(i / at.picks, i % at.picks);
        start < 0 ? std::fill_n(out, at.width, 0) : std::copy_n(x.as<Word>() + start, at.width, out);
      }
    });
  });
}

void scatter(const attr::Scatter& how, const Tensor& indices, const Tensor& updates, const Tensor& result) {
  const Indexing at(result.shape(), indices, how.axis, how.batch);
  const auto run = [&]<class T>(auto combine) {
    parallel_for(at.planes, at.picks * (at.width + 8), [&](int64_t begin, int64_t end) {
      for (int64_t plane = begin; plane < end; ++plane) {
        for (int64_t pick = 0; pick < at.picks; ++pick) {
          const int64_t start = at.row_start(plane, pick);
          if (start < 0) continue;
          T* row = result.as<T>() + start;
          std::transform(row, row + at.width, updates.as<T>() + (plane * at.picks + pick) * at.width, row, combine);
        }
      }
    });
  };
  if (how.combiner != Primitive::select) return scalar::visit_combiner(how.combiner, result.dtype(), run);
  visit_width(result.dtype(),
              [&]<class Word>() { run.template operator()<Word>([](Word /*old*/, Word update) { return update; }); });
}

}  // namespace ramie::detail::cpu
