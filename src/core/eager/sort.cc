#include "core/base/thread_pool.h"
#include "core/eager/kernels.h"

namespace ramie::detail::cpu {
namespace {

/// An integer that orders as the element does, with the two zeros equal and NaN above all.
template <class T>
std::uint64_t sort_key(T x) {
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  if constexpr (std::integral<T>) {
    return static_cast<std::uint64_t>(x) ^ (std::is_signed_v<T> ? kSign : 0);
  } else {
    const double value = convert_element<double>(x) + 0.0;
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return std::isnan(value) ? UINT64_MAX : bits & kSign ? ~bits : bits | kSign;
  }
}

}  // namespace

void argsort(const attr::Argsort& how, const Tensor& x, const Tensor& result) {
  const int64_t length = x.shape().back();
  parallel_for(result.type->size() / how.count, 32 * length, [&](int64_t begin, int64_t end) {
    // The position breaks ties, so any sort is stable.
    SmallVector<std::pair<std::uint64_t, int64_t>, 2048> entries(length);
    for (int64_t row = begin; row < end; ++row) {
      visit_dtype(x.dtype(), [&]<class T>() {
        for (int64_t i = 0; i < length; ++i) {
          const std::uint64_t key = sort_key(x.as<T>()[row * length + i]);
          entries[i] = {how.descending ? ~key : key, i};
        }
      });
      std::nth_element(entries.begin(), entries.begin() + how.count, entries.end());
      std::sort(entries.begin(), entries.begin() + how.count);
      visit_width(how.dtype, [&]<class Word>() {
        for (int64_t i = 0; i < how.count; ++i) result.as<Word>()[row * how.count + i] = entries[i].second;
      });
    }
  });
}

}  // namespace ramie::detail::cpu
