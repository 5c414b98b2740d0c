#include <array>
#include <numeric>

#include "core/base/thread_pool.h"
#include "core/eager/kernels.h"
#include "runtime/cpu/combine.h"

namespace ramie::detail::cpu {
namespace {

constexpr int64_t kColumns = 64;

/// An array as [outer, length, inner], around the axes from `first` up to `last`.
struct Around {
  Around(const Shape& shape, int64_t first, int64_t last)
      : outer(product(part(shape, 0, first))),
        length(product(part(shape, first, last))),
        inner(product(part(shape, last))) {}
  int64_t outer, length, inner;
};

template <class T, class Combine>
struct Reducer {
  T identity;
  Combine combine;

  /// Combines rows of at most `kColumns` pairwise, so that rounding errors grow with the logarithm of their number.
  void columns(const T* x, int64_t rows, int64_t stride, int64_t width, T* result) const {
    std::array<T, kColumns> partial;
    if (rows > 32) {
      columns(x, rows / 2, stride, width, partial.data());
      columns(x + rows / 2 * stride, rows - rows / 2, stride, width, result);
      std::transform(partial.begin(), partial.begin() + width, result, result, combine);
      return;
    }
    std::fill_n(partial.begin(), width, identity);
    for (const T* row = x; rows-- > 0; row += stride) {
      for (int64_t i = 0; i < width; ++i) partial[i] = combine(partial[i], row[i]);
    }
    std::copy_n(partial.begin(), width, result);
  }

  T row(const T* x, int64_t length) const {
    constexpr int64_t kLanes = 16;
    if (length < kLanes) return std::accumulate(x, x + length, identity, combine);
    std::array<T, kLanes> lanes;
    columns(x, length / kLanes, kLanes, kLanes, lanes.data());
    return std::accumulate(lanes.begin(), lanes.end(), row(x + length / kLanes * kLanes, length % kLanes), combine);
  }

  void run(const T* x, Around at, T* result) const {
    const int64_t blocks = ceil_div(at.inner, kColumns);
    parallel_for(at.outer * blocks, at.length * std::min(at.inner, kColumns), [&](int64_t begin, int64_t end) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t column = task % blocks * kColumns;
        const T* first = x + task / blocks * at.length * at.inner + column;
        T* out = result + task / blocks * at.inner + column;
        if (at.inner == 1)
          *out = row(first, at.length);
        else
          columns(first, at.length, at.inner, std::min(kColumns, at.inner - column), out);
      }
    });
  }
};

}  // namespace

void reduce(const attr::Reduce& how, const Tensor& x, const Tensor& result) {
  // One run of neighbouring axes at a time, the last first.
  const int64_t last = how.axes.empty() ? 0 : how.axes.back() + 1;
  int64_t first = last;
  while (contains(how.axes, first - 1)) --first;
  const Shape earlier_axes = part(how.axes, 0, std::ssize(how.axes) - (last - first));
  const Type rest = x.type->with_shape(joined({part(x.shape(), 0, first), part(x.shape(), last)}));
  std::vector<std::byte> partial(earlier_axes.empty() ? 0 : rest.bytes());

  const Tensor target = earlier_axes.empty() ? result : Tensor{partial.data(), &rest};
  visit_combiner(how.combiner, x.dtype(), [&]<class T>(auto combine) {
    const Reducer<T, decltype(combine)> reducer{identity_of(how.combiner, x.dtype()).as<T>(), combine};
    reducer.run(x.as<T>(), Around(x.shape(), first, last), target.as<T>());
  });
  if (!earlier_axes.empty()) reduce({how.combiner, earlier_axes}, target, result);
}

void cumulative(const attr::Cumulative& how, const Tensor& x, const Tensor& result) {
  const Around at(x.shape(), how.axis, how.axis + 1);
  visit_combiner(how.combiner, x.dtype(), [&]<class T>(auto combine) {
    const T identity = identity_of(how.combiner, x.dtype()).as<T>();
    parallel_for(at.outer * at.inner, 4 * at.length, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t start = line / at.inner * at.length * at.inner + line % at.inner;
        T running = identity;
        double sum = 0;  // A running float32 sum would stall.
        for (int64_t i = 0; i < at.length; ++i) {
          const int64_t position = start + (how.reverse ? at.length - 1 - i : i) * at.inner;
          const T value = x.as<T>()[position];
          const bool widened = std::same_as<T, float> && how.combiner == Primitive::add;
          running = widened ? static_cast<T>(sum += static_cast<double>(value)) : combine(running, value);
          result.as<T>()[position] = running;
        }
      }
    });
  });
}

}  // namespace ramie::detail::cpu
