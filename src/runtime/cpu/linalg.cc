#include "core/base/error.h"
#include "core/base/exit.h"
#include "core/base/thread_pool.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/lapack.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

const lapack::PlugIn& lapack_library() {
  static const lapack::PlugIn& loaded = plug_in<lapack::PlugIn>("lapack");
  return loaded;
}

/// With OpenBLAS held to each task's thread.
void share_out(int64_t count, int64_t cost, FunctionRef<void(int64_t)> task) {
  const LibraryCall within;  // Even if it is late, the main thread goes on: OpenBLAS ends after every global.
  parallel_for(count, cost, [&](int64_t begin, int64_t end) {
    lapack_library().on_one_thread([&] {
      for (int64_t i = begin; i < end; ++i) task(i);
    });
  });
}

int as_lapack_size(int64_t rows, int64_t columns) {
  if (rows * columns > INT32_MAX)
    fail("LAPACK cannot reach past 2^31 elements, and the matrix is {} x {}", rows, columns);
  return static_cast<int>(rows);
}

std::byte* element_at(const Tensor& x, int64_t position) { return x.as<std::byte>() + position * itemsize(x.dtype()); }

bool has_factors(const lapack::Factorization& task) {
  try {
    return lapack_library().factorize(task);
  } catch (const std::length_error&) {
    fail("LAPACK cannot reach past 2^31 elements, and this factorisation needs more");
  } catch (const std::bad_alloc&) {
    fail<OutOfMemoryError>("no memory is left for a factorisation");
  }
}

}  // namespace

void factorize(const attr::Factorize& how, const Tensor& a, const Tensor& result) {
  const int64_t rows = a.shape().end()[-2];
  const int64_t columns = a.shape().back();
  const int m = as_lapack_size(rows, how.complete ? std::max(rows, columns) : columns);
  const int n = as_lapack_size(columns, how.complete && how.kind == attr::Factorize::svd ? columns : 1);
  const std::vector<Shape> shapes = factor_shapes(how, rows, columns);
  const int64_t each = result.shape().back();
  const Scalar nan = Scalar{complex128, Scalar::of(double{NAN}).bits, Scalar::of(double{NAN}).bits}.cast(a.dtype());
  share_out(result.type->size() / each, each * (16 + std::min(m, n)), [&](int64_t i) {
    lapack::Factorization task{how, a.dtype(), element_at(a, i * m * n), m, n, {}, share_out};
    int64_t start = i * each;
    for (size_t part = 0; part < shapes.size(); start += product(shapes[part++]))
      task.factors[part] = element_at(result, start);
    if (has_factors(task)) return;
    for (int64_t k = 0; k < each; ++k) std::memcpy(element_at(result, i * each + k), &nan.bits, itemsize(a.dtype()));
  });
}

void triangular_solve(const attr::Triangular& how, const Tensor& a, const Tensor& b, const Tensor& result) {
  const int size = as_lapack_size(a.shape().back(), a.shape().back());
  const int columns = as_lapack_size(b.shape().back(), size);
  const int64_t panels = ceil_div(columns, 2 * lapack::kPanel);
  const int64_t cost = int64_t{size} * size * std::min(columns, lapack::kPanel) / 16 + 256;
  share_out(b.type->size() / size / columns * panels, cost, [&](int64_t task) {
    const int64_t first = columns * (task % panels) / panels;
    const auto width = static_cast<int>(columns * (task % panels + 1) / panels - first);
    const int64_t start = task / panels * size * columns + first;
    for (int64_t at = start; at < start + int64_t{size} * columns; at += columns)
      std::memcpy(element_at(result, at), element_at(b, at), width * itemsize(b.dtype()));
    lapack_library().substitute(
        {how, a.dtype(), element_at(a, task / panels * size * size), element_at(result, start), size, width, columns});
  });
}

}  // namespace ramie::detail::cpu
