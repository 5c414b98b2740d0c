#include <numeric>

#include "core/base/error.h"
#include "core/base/exit.h"
#include "core/base/thread_pool.h"
#include "runtime/cpu/kernels.h"
#include "runtime/cpu/lapack.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

using Kind = attr::Factorize::Kind;

constexpr int kPanel = 192;  // It does not depend on the threads, and so neither does any result.

const lapack::PlugIn& library() {
  static const lapack::PlugIn& loaded = plug_in<lapack::PlugIn>("lapack");
  return loaded;
}

template <class T>
const lapack::Routines<T>& routines() {
  return std::get<lapack::Routines<T>>(library().routines);
}

/// Calls `task(i)` for each i below `count` on the pool, with OpenBLAS held to each task's thread.
void share_out(int64_t count, int64_t cost, const auto& task) {
  const LibraryCall within;  // Even if it is late, the main thread goes on: OpenBLAS ends after every global.
  parallel_for(count, cost, [&](int64_t begin, int64_t end) {
    library().on_one_thread([&] {
      for (int64_t i = begin; i < end; ++i) task(i);
    });
  });
}

bool succeeded(lapack_int status) {
  if (status == LAPACK_WORK_MEMORY_ERROR || status == LAPACK_TRANSPOSE_MEMORY_ERROR)
    fail<OutOfMemoryError>("no memory is left for a factorisation");
  ensure(status >= 0, "LAPACK refused an argument");
  return status == 0;
}

lapack_int as_workspace_size(double size) {
  if (size > INT32_MAX) fail("LAPACK cannot reach past 2^31 elements, and this factorisation needs {:.0f}", size);
  return static_cast<lapack_int>(size);
}

/// Calls `routine(work, size)` twice: to ask for the size of its workspace, and then with that.
template <class T>
bool with_workspace(const auto& routine) {
  T wanted = 0;
  succeeded(routine(&wanted, -1));
  // The size comes back in T, which may have rounded it down.
  std::vector<T> work(as_workspace_size(std::ceil(std::nextafter(wanted, std::numeric_limits<T>::infinity()))));
  return succeeded(routine(work.data(), static_cast<lapack_int>(work.size())));
}

int as_lapack_size(int64_t rows, int64_t columns) {
  if (rows * columns > INT32_MAX)
    fail("LAPACK cannot reach past 2^31 elements, and the matrix is {} x {}", rows, columns);
  return static_cast<int>(rows);
}

/// One row-major matrix, and the places of its factors. Each function says whether it could make them.
template <class T>
struct Factorization {
  /// By panels, so that the threads can share what lies below each.
  bool cholesky() const {
    T* l = std::copy_n(a, m * m, out[0]) - m * m;
    for (int k = 0; k < m; k += kPanel) {
      const int width = std::min(kPanel, m - k);
      const int next = k + width;
      if (!succeeded(call.potrf(LAPACK_COL_MAJOR, 'U', width, l + k * m + k, m))) return false;
      const auto for_each_panel_below = [&](const auto& update) {
        share_out(ceil_div(m - next, kPanel), kPanel * kPanel * kPanel, [&](int64_t i) {
          const int first = next + static_cast<int>(i) * kPanel;
          update(first, std::min(kPanel, m - first), l + first * m);
        });
      };
      for_each_panel_below([&](int /*first*/, int height, T* rows) {
        call.trsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, height, width, 1, l + k * m + k, m,
                  rows + k, m);
      });
      for_each_panel_below([&](int first, int height, T* rows) {
        call.gemm(CblasRowMajor, CblasNoTrans, CblasTrans, height, first + height - next, width, -1, rows + k, m,
                  l + next * m + k, m, 1, rows + next, m);
      });
    }
    return l[m * m - 1] > 0;  // OpenBLAS lets a NaN pass.
  }

  bool lu() const {
    std::vector<lapack_int> pivots(rank);
    std::copy_n(a, m * n, out[0]);
    if (rank > 0)
      succeeded(call.getrf(LAPACK_ROW_MAJOR, m, n, out[0], n, pivots.data()));  // A zero pivot is no failure.
    std::iota(out[2], out[2] + m, 0);
    for (int i = 0; i < rank; ++i) {
      out[1][i] = static_cast<T>(pivots[i] - 1);
      std::swap(out[2][i], out[2][pivots[i] - 1]);
      // Some versions of OpenBLAS take scaling by NaN for scaling by zero.
      for (int below = i + 1; below < m && std::isnan(out[0][i * n + i]); ++below) out[0][below * n + i] = NAN;
    }
    return true;
  }

  bool qr() const {
    std::vector<T> work(a, a + m * n);
    std::vector<T> scales(rank);
    if (!is_finite(work) || !with_workspace<T>([&](T* room, lapack_int size) {
          return call.geqrf(LAPACK_ROW_MAJOR, m, n, work.data(), n, scales.data(), room, size);
        }))
      return false;
    std::copy_n(work.data(), left * n, out[1]);
    std::fill_n(out[0], m * left, 0);
    for (int i = 0; i < m; ++i) std::copy_n(&work[i * n], rank, out[0] + i * left);
    return with_workspace<T>([&](T* room, lapack_int size) {
      return call.orgqr(LAPACK_ROW_MAJOR, m, left, rank, out[0], left, scales.data(), room, size);
    });
  }

  // These two check their workspace's size first, since LAPACK's own sum for it could overflow.

  bool eigh() const {
    if (!how.values_only) as_workspace_size(2.0 * m * m + 6.0 * m + 1);
    std::vector<T> work(m * m);
    for (int i = 0; i < m; ++i) std::copy_n(a + i * m, i + 1, &work[i * m]);
    std::vector<lapack_int> integers(5 * m + 3);
    if (!is_finite(work) || !with_workspace<T>([&](T* room, lapack_int size) {
          return call.syevd(LAPACK_ROW_MAJOR, how.values_only ? 'N' : 'V', 'L', m, work.data(), m, out[0], room, size,
                            integers.data(), static_cast<lapack_int>(integers.size()));
        }))
      return false;
    if (!how.values_only) std::ranges::copy(work, out[1]);
    return true;
  }

  bool svd() const {
    as_workspace_size((how.values_only ? 0 : 4.0 * rank * rank) + 7.0 * rank + std::max(m, n));
    std::vector<T> work(a, a + m * n);
    std::vector<lapack_int> integers(8 * rank);
    const char job = how.values_only ? 'N' : how.complete ? 'A' : 'S';
    return is_finite(work) && with_workspace<T>([&](T* room, lapack_int size) {
             return call.gesdd(LAPACK_ROW_MAJOR, job, m, n, work.data(), n, out[0], out[1], left, out[2], n, room, size,
                               integers.data());
           });
  }

  /// Of a matrix with no elements, the square factors alone have any.
  bool identities(const std::vector<Shape>& shapes) const {
    for (size_t part = 0; part < shapes.size(); ++part) {
      for (int64_t i = 0; i < product(shapes[part]); ++i) out[part][i] = i % (shapes[part].back() + 1) == 0;
    }
    return true;
  }

  bool run(const std::vector<Shape>& shapes) const {
    if (how.kind == Kind::lu) return lu();
    if (rank == 0) return identities(shapes);
    return how.kind == Kind::cholesky ? cholesky()
           : how.kind == Kind::qr     ? qr()
           : how.kind == Kind::eigh   ? eigh()
                                      : svd();
  }

  /// The iterations might never end otherwise.
  static bool is_finite(const std::vector<T>& all) {
    return std::ranges::all_of(all, [](T x) { return std::isfinite(x); });
  }

  const attr::Factorize& how;
  const T* a;
  int m, n;
  std::array<T*, 3> out = {};
  int rank = std::min(m, n);
  int left = how.complete ? m : rank;
  const lapack::Routines<T>& call = routines<T>();
};

template <class T>
void factorize_each(const attr::Factorize& how, const Tensor& a, const Tensor& result) {
  const int64_t rows = a.shape().end()[-2];
  const int64_t columns = a.shape().back();
  const int m = as_lapack_size(rows, how.complete ? std::max(rows, columns) : columns);
  const int n = as_lapack_size(columns, how.complete && how.kind == Kind::svd ? columns : 1);
  const std::vector<Shape> shapes = factor_shapes(how, rows, columns);
  const int64_t each = result.shape().back();
  share_out(result.type->size() / each, each * (16 + std::min(m, n)), [&](int64_t i) {
    Factorization<T> one{how, a.as<T>() + i * m * n, m, n, {result.as<T>() + i * each}};
    for (size_t part = 1; part < shapes.size(); ++part) one.out[part] = one.out[part - 1] + product(shapes[part - 1]);
    if (!one.run(shapes)) std::fill_n(one.out[0], each, NAN);
  });
}

template <class T>
void solve_each(const attr::Triangular& how, const Tensor& a, const Tensor& b, const Tensor& result) {
  const int size = as_lapack_size(a.shape().back(), a.shape().back());
  const int columns = as_lapack_size(b.shape().back(), size);
  const int64_t panels = ceil_div(columns, 2 * kPanel);
  const int64_t matrices = b.type->size() / size / columns;
  share_out(matrices * panels, int64_t{size} * size * std::min(columns, kPanel) / 16 + 256, [&](int64_t task) {
    const int64_t first = columns * (task % panels) / panels;
    const auto width = static_cast<int>(columns * (task % panels + 1) / panels - first);
    const int64_t start = task / panels * size * columns + first;
    for (int64_t row = 0; row < size; ++row)
      std::copy_n(b.as<T>() + start + row * columns, width, result.as<T>() + start + row * columns);
    routines<T>().trsm(CblasRowMajor, CblasLeft, how.lower ? CblasLower : CblasUpper,
                       how.transposed ? CblasTrans : CblasNoTrans, how.unit_diagonal ? CblasUnit : CblasNonUnit, size,
                       width, 1, a.as<T>() + task / panels * size * size, size, result.as<T>() + start, columns);
  });
}

}  // namespace

void factorize(const attr::Factorize& how, const Tensor& a, const Tensor& result) {
  (a.dtype() == float32 ? factorize_each<float> : factorize_each<double>)(how, a, result);
}

void triangular_solve(const attr::Triangular& how, const Tensor& a, const Tensor& b, const Tensor& result) {
  (a.dtype() == float32 ? solve_each<float> : solve_each<double>)(how, a, b, result);
}

}  // namespace ramie::detail::cpu
