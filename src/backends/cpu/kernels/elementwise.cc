#include <array>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/kernels/scalar.h"
#include "base/thread_pool.h"

namespace ramie::detail::cpu {
namespace {

template <Primitive P, class T, class Function>
void loop(const void* a, const void* b, void* result, int64_t count) {
  auto* out = static_cast<std::conditional_t<is_comparison(P), bool, T>*>(result);
  for (int64_t i = 0; i < count; ++i) {
    if constexpr (is_unary(P))
      out[i] = Function()(static_cast<const T*>(a)[i]);
    else
      out[i] = Function()(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
}

template <Primitive P, class Function>
ArithmeticLoop loop_for(DType dtype, Function /*function*/) {
  return visit_dtype(dtype, []<class T>() -> ArithmeticLoop {
    if constexpr (!Half<T> && accepts(P, dtype_of<T>)) return loop<P, T, Function>;
    return nullptr;
  });
}

using ConvertLoop = void (*)(const void* x, void* result, int64_t count);

ConvertLoop convert_loop(DType from, DType to) {
  return visit_dtype(from, [&]<class From>() {
    return visit_dtype(to, []<class To>() -> ConvertLoop {
      return [](const void* x, void* result, int64_t count) {
        for (int64_t i = 0; i < count; ++i)
          static_cast<To*>(result)[i] = convert_element<To>(static_cast<const From*>(x)[i]);
      };
    });
  });
}

void* element(const Tensor& tensor, int64_t position) {
  return tensor.as<std::byte>() + position * itemsize(tensor.dtype());
}

constexpr int64_t kChunk = 256;

/// Presents an operand to a loop a chunk at a time: a scalar repeated, and a half type widened.
class Chunks {
 public:
  Chunks(const Tensor& tensor, int64_t count) : tensor_(tensor), repeated_(tensor.shape().empty()) {
    if (!repeated_) return;
    const Scalar value = Scalar::load(tensor.dtype(), tensor.data).cast(compute_dtype(tensor.dtype()));
    visit_width(value.dtype, [&]<class Word>() {
      std::fill_n(reinterpret_cast<Word*>(buffer_), std::min(count, kChunk), static_cast<Word>(value.bits));
    });
  }

  const void* at(int64_t position, int64_t count) {
    if (repeated_) return buffer_;
    if (!is_half(tensor_.dtype())) return element(tensor_, position);
    convert_loop(tensor_.dtype(), float32)(element(tensor_, position), buffer_, count);
    return buffer_;
  }

 private:
  const Tensor& tensor_;
  bool repeated_;
  alignas(64) std::byte buffer_[kChunk * sizeof(double)];
};

/// The neighbour of a half has to be found among halves.
template <Half T>
T next_half(T from, T toward) {
  if (from != from || toward != toward) return T(NAN);
  if (from == toward) return toward;
  if (from == 0)
    from.bits = (toward.bits & 0x8000) | 1;
  else
    from.bits += (from < toward) == (from > 0) ? 1 : -1;
  return from;
}

template <Half T>
void next_halves(const Tensor& a, const Tensor& b, const Tensor& result) {
  for (int64_t i = 0; i < result.type->size(); ++i) {
    result.as<T>()[i] = next_half(a.as<T>()[a.shape().empty() ? 0 : i], b.as<T>()[b.shape().empty() ? 0 : i]);
  }
}

}  // namespace

ArithmeticLoop arithmetic_loop(Primitive primitive, DType dtype) {
  switch (primitive) {
#define RAMIE_CASE(name, domain) \
  case Primitive::name: return loop_for<Primitive::name>(dtype, [](auto... x) { return scalar::name(x...); });
    RAMIE_UNARY_PRIMITIVES(RAMIE_CASE)
    RAMIE_BINARY_PRIMITIVES(RAMIE_CASE)
    RAMIE_INTERNAL_BINARY_PRIMITIVES(RAMIE_CASE)
#undef RAMIE_CASE
    default: return nullptr;
  }
}

void arithmetic(Primitive primitive, const Tensor& a, const Tensor& b, const Tensor& result) {
  if (primitive == Primitive::nextafter && a.dtype() == float16) return next_halves<Float16>(a, b, result);
  if (primitive == Primitive::nextafter && a.dtype() == bfloat16) return next_halves<BFloat16>(a, b, result);

  const ArithmeticLoop run = arithmetic_loop(primitive, compute_dtype(a.dtype()));
  const int64_t cost = domain_of(primitive) == Domain::floats ? 16 : 1;
  parallel_for(result.type->size(), cost, [&](int64_t begin, int64_t end) {
    Chunks left(a, end - begin);
    Chunks right(b, end - begin);
    for (int64_t position = begin; position < end; position += kChunk) {
      const int64_t count = std::min(kChunk, end - position);
      std::array<float, kChunk> wide;
      const bool narrow = is_half(result.dtype());
      run(left.at(position, count), is_unary(primitive) ? nullptr : right.at(position, count),
          narrow ? wide.data() : element(result, position), count);
      if (narrow) convert_loop(float32, result.dtype())(wide.data(), element(result, position), count);
    }
  });
}

void select(const Tensor& condition, const Tensor& a, const Tensor& b, const Tensor& result) {
  const auto step = [](const Tensor& tensor) -> int64_t { return tensor.shape().empty() ? 0 : 1; };
  visit_width(result.dtype(), [&]<class Word>() {
    parallel_for(result.type->size(), 2, [&](int64_t begin, int64_t end) {
      const std::array<const Word*, 2> sources = {b.as<Word>(), a.as<Word>()};  // Indexed, so that nothing branches.
      const std::array<int64_t, 3> steps = {step(b), step(a), step(condition)};
      const bool* chosen = condition.as<bool>();
      Word* out = result.as<Word>();
      for (int64_t i = begin; i < end; ++i) {
        const bool side = chosen[i * steps[2]];
        out[i] = sources[side][i * steps[side]];
      }
    });
  });
}

void convert(const Tensor& x, const Tensor& result) {
  const ConvertLoop run = convert_loop(x.dtype(), result.dtype());
  parallel_for(result.type->size(), 1,
               [&](int64_t begin, int64_t end) { run(element(x, begin), element(result, begin), end - begin); });
}

void iota(const Tensor& result) {
  visit_dtype(result.dtype(), [&]<class T>() {
    for (int64_t i = 0, size = result.type->size(); i < size; ++i) result.as<T>()[i] = convert_element<T>(i);
  });
}

}  // namespace ramie::detail::cpu
