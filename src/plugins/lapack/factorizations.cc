#include "plugins/lapack/routines.h"
#include "runtime/cpu/lapack.h"
#include "runtime/cpu/one_thread.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::lapack {
namespace {

using Kind = attr::Factorize::Kind;
constexpr int kByRows = LAPACK_ROW_MAJOR;

bool succeeded(lapack_int status) {
  if (status == LAPACK_WORK_MEMORY_ERROR || status == LAPACK_TRANSPOSE_MEMORY_ERROR) throw std::bad_alloc();
  if (status < 0) throw InternalError("LAPACK refused an argument");
  return status == 0;
}

lapack_int as_workspace_size(double size) {
  if (size > INT32_MAX) throw std::length_error("workspace");
  return static_cast<lapack_int>(size);
}

/// Calls `routine(work, size)` twice: to ask for the size of its workspace, and then with that.
template <class T>
bool with_workspace(const auto& routine) {
  T wanted = 0;
  succeeded(routine(&wanted, -1));
  // The size comes back in T, which may have rounded it down.
  std::vector<T> work(
      as_workspace_size(std::ceil(std::nextafter(std::real(wanted), decltype(std::real(wanted)){INFINITY}))));
  return succeeded(routine(work.data(), static_cast<lapack_int>(work.size())));
}

/// Each function says whether it could make the factors.
template <class T>
struct Factorizer : Factorization {
  using Real = decltype(std::real(T()));
  static constexpr T kOne = 1, kMinusOne = -1;

  /// By panels, so that the threads can share what lies below each.
  bool cholesky() const {
    T* l = std::copy_n(a, m * m, out(0)) - m * m;
    for (int k = 0; k < m; k += kPanel) {
      const int width = std::min(kPanel, m - k);
      const int next = k + width;
      if (!succeeded(RAMIE_LAPACK(potrf, potrf)(LAPACK_COL_MAJOR, 'U', width, l + k * m + k, m))) return false;
      const auto for_each_panel_below = [&](const auto& update) {
        share_out(ceil_div(m - next, kPanel), kPanel * kPanel * kPanel, [&](int64_t i) {
          const int first = next + static_cast<int>(i) * kPanel;
          update(first, std::min(kPanel, m - first), l + first * m);
        });
      };
      for_each_panel_below([&](int /*first*/, int height, T* below) {
        RAMIE_CBLAS(trsm)(CblasRowMajor, CblasRight, CblasLower, CblasConjTrans, CblasNonUnit, height, width,
                          factor(kOne), l + k * m + k, m, below + k, m);
      });
      for_each_panel_below([&](int first, int height, T* below) {
        RAMIE_CBLAS(gemm)(CblasRowMajor, CblasNoTrans, CblasConjTrans, height, first + height - next, width,
                          factor(kMinusOne), below + k, m, l + next * m + k, m, factor(kOne), below + next, m);
      });
    }
    return std::real(l[m * m - 1]) > 0;  // OpenBLAS lets a NaN pass.
  }

  bool lu() const {
    std::vector<lapack_int> pivots(rank);
    std::copy_n(a, m * n, out(0));
    // A zero pivot is no failure.
    if (rank > 0) succeeded(RAMIE_LAPACK(getrf, getrf)(kByRows, m, n, out(0), n, pivots.data()));
    for (int i = 0; i < m; ++i) out(2)[i] = static_cast<Real>(i);
    for (int i = 0; i < rank; ++i) {
      out(1)[i] = static_cast<Real>(pivots[i] - 1);
      std::swap(out(2)[i], out(2)[pivots[i] - 1]);
      // Some versions of OpenBLAS take scaling by NaN for scaling by zero.
      for (int below = i + 1; below < m && std::isnan(std::real(out(0)[i * n + i])); ++below)
        out(0)[below * n + i] = NAN;
    }
    return true;
  }

  bool qr(T* work) const {
    std::vector<T> scales(rank);
    with_workspace<T>([&](T* room, lapack_int size) {
      return RAMIE_LAPACK(geqrf, geqrf)(kByRows, m, n, work, n, scales.data(), room, size);
    });
    std::copy_n(work, left * n, out(1));
    std::fill_n(out(0), m * left, 0);
    for (int i = 0; i < m; ++i) std::copy_n(work + i * n, rank, out(0) + i * left);
    return with_workspace<T>([&](T* room, lapack_int size) {
      return RAMIE_LAPACK(orgqr, ungqr)(kByRows, m, left, rank, out(0), left, scales.data(), room, size);
    });
  }

  bool column_order(T* work) const {
    std::vector<T> scales(rank);
    std::vector<lapack_int> order(n);
    succeeded(RAMIE_ROUTINE(LAPACKE_, geqp3, geqp3, )(kByRows, m, n, work, n, order.data(), scales.data()));
    std::ranges::transform(order, out(0), [](lapack_int column) { return static_cast<Real>(column - 1); });
    return true;
  }

  // These two check their workspace's size first, since LAPACK's own sum for it could overflow.
  bool eigh(T* work) const {
    std::vector<Real> values(m);
    const lapack_int most = as_workspace_size(how.values_only ? m : 2.0 * m * m + 6.0 * m + 1);
    std::vector<Real> reals(kIsReal<T> ? 0 : most);
    std::vector<lapack_int> integers(5 * m + 3);
    const bool converged = with_workspace<T>([&](T* room, lapack_int size) {
      const auto call = [&](auto... more) {
        return RAMIE_LAPACK(syevd, heevd)(kByRows, how.values_only ? 'N' : 'V', 'L', m, work, m, values.data(), room,
                                          size, more..., integers.data(), 5 * m + 3);
      };
      if constexpr (kIsReal<T>)
        return call();
      else
        return call(reals.data(), most);
    });
    std::ranges::copy(values, out(0));
    if (!how.values_only) std::copy_n(work, m * m, out(1));
    return converged;
  }

  bool svd(T* work) const {
    const double longer = std::max(m, n);
    as_workspace_size((how.values_only ? 0 : 4.0 * rank * rank) + 7.0 * rank + longer);
    std::vector<Real> values(rank);
    std::vector<Real> reals(
        kIsReal<T> ? 0 : as_workspace_size(rank * (7 + (how.values_only ? 0 : 5.0 * rank + 2 * longer))));
    std::vector<lapack_int> integers(8 * rank);
    const char job = how.values_only ? 'N' : how.complete ? 'A' : 'S';
    const bool converged = with_workspace<T>([&](T* room, lapack_int size) {
      const auto call = [&](auto... more) {
        return RAMIE_LAPACK(gesdd, gesdd)(kByRows, job, m, n, work, n, values.data(), out(1), left, out(2), n, room,
                                          size, more..., integers.data());
      };
      if constexpr (kIsReal<T>)
        return call();
      else
        return call(reals.data());
    });
    std::ranges::copy(values, out(0));
    return converged;
  }

  bool eig(T* work) const {
    if constexpr (kIsReal<T>) {
      return false;
    } else {
      if (std::all_of(work, work + m * m, [](T x) { return x.imag() == 0; })) return real_eig();
      return succeeded(RAMIE_ROUTINE(LAPACKE_, geev, geev, )(
          kByRows, how.complete ? 'V' : 'N', how.values_only ? 'N' : 'V', m, work, m, out(0), out(2), m, out(1), m));
    }
  }

  /// Its values are exactly real or in conjugate pairs. A pair's vectors come as a real and an imaginary column.
  bool real_eig() const {
    std::vector<Real> work(m * m), re(m), im(m);
    std::array<std::vector<Real>, 2> vectors = {std::vector<Real>(m * m), std::vector<Real>(m * m)};
    std::transform(a, a + m * m, work.begin(), [](T x) { return x.real(); });
    const auto geev = of_type<Real>(RAMIE_BLAS(LAPACKE_sgeev), RAMIE_BLAS(LAPACKE_dgeev));
    if (!succeeded(geev(kByRows, how.complete ? 'V' : 'N', how.values_only ? 'N' : 'V', m, work.data(), m, re.data(),
                        im.data(), vectors[1].data(), m, vectors[0].data(), m)))
      return false;
    for (int j = 0; j < m; ++j) out(0)[j] = {re[j], im[j]};
    for (int side = 0; side < (how.values_only ? 0 : 1 + how.complete); ++side) {
      for (int i = 0; i < m * m; ++i) {
        const Real* v = &vectors[side][i];
        out(1 + side)[i] = im[i % m] == 0 ? T(v[0]) : im[i % m] > 0 ? T(v[0], v[1]) : T(v[-1], -v[0]);
      }
    }
    return true;
  }

  bool schur() const {
    std::copy_n(a, m * m, out(0));
    std::vector<T> values(2 * m);
    lapack_int selected = 0;
    const auto call = [&](auto... more) {
      return succeeded(RAMIE_ROUTINE(LAPACKE_, gees, gees, )(kByRows, 'V', 'N', nullptr, m, out(0), m, &selected,
                                                             values.data(), more..., out(1), m));
    };
    if constexpr (kIsReal<T>)
      return call(values.data() + m);
    else
      return call();
  }

  bool hessenberg() const {
    std::vector<T> scales(m);
    std::copy_n(a, m * m, out(0));
    succeeded(RAMIE_ROUTINE(LAPACKE_, gehrd, gehrd, )(kByRows, m, 1, m, out(0), m, scales.data()));
    std::copy_n(out(0), m * m, out(1));
    return succeeded(RAMIE_ROUTINE(LAPACKE_, orghr, unghr, )(kByRows, m, 1, m, out(1), m, scales.data()));
  }

  /// Of a matrix with no elements, only the square factors and the order of the columns have any.
  bool of_nothing() const {
    for (int i = 0; i < n && how.kind == Kind::column_order; ++i) out(0)[i] = static_cast<Real>(i);
    const auto make_identity = [](T* square, int size) {
      for (int i = 0; i < size * size; ++i) square[i] = i % (size + 1) == 0;
    };
    if (how.complete) make_identity(out(how.kind == Kind::svd), m);
    if (how.complete && how.kind == Kind::svd) make_identity(out(2), n);
    return true;
  }

  bool run() const {
    if (how.kind == Kind::lu) return lu();
    if (rank == 0) return of_nothing();
    if (how.kind == Kind::cholesky) return cholesky();
    std::vector<T> work(a, a + m * n);
    for (int i = 0; i < m && how.kind == Kind::eigh; ++i)
      std::fill(work.begin() + i * m + i + 1, work.begin() + i * m + m, 0);
    // The iterations might never end otherwise.
    if (!std::ranges::all_of(work, [](T x) { return std::isfinite(std::real(x)) && std::isfinite(std::imag(x)); }))
      return false;
    switch (how.kind) {
      case Kind::qr: return qr(work.data());
      case Kind::column_order: return column_order(work.data());
      case Kind::eigh: return eigh(work.data());
      case Kind::svd: return svd(work.data());
      case Kind::eig: return eig(work.data());
      case Kind::schur: return schur();
      default: return hessenberg();
    }
  }

  T* out(size_t i) const { return static_cast<T*>(factors[i]); }

  const T* a = static_cast<const T*>(matrix);
  int m = rows, n = columns;
  int rank = std::min(m, n);
  int left = how.complete ? m : rank;
};

auto for_elements(DType dtype, const auto& f) {
  if (dtype == float32) return f.template operator()<float>();
  if (dtype == float64) return f.template operator()<double>();
  return dtype == complex64 ? f.template operator()<std::complex<float>>()
                            : f.template operator()<std::complex<double>>();
}

bool factorize(const Factorization& task) {
  return for_elements(task.dtype, [&]<class T>() { return Factorizer<T>{task}.run(); });
}

void substitute(const Substitution& task) {
  for_elements(task.dtype, [&]<class T>() {
    const auto [lower, transposed, unit_diagonal] = task.how;
    RAMIE_CBLAS(trsm)(CblasRowMajor, CblasLeft, lower ? CblasLower : CblasUpper, transposed ? CblasTrans : CblasNoTrans,
                      unit_diagonal ? CblasUnit : CblasNonUnit, task.size, task.width, factor(Factorizer<T>::kOne),
                      static_cast<const T*>(task.matrix), task.size, static_cast<T*>(task.sides), task.columns);
  });
}

void on_one_thread(FunctionRef<void()> work) {
  const cpu::OneThread one_thread;
  work();
}

}  // namespace
}  // namespace ramie::detail::lapack

void* ramie::detail::ramie_plug_in() {
  static lapack::PlugIn entry{lapack::factorize, lapack::substitute, lapack::on_one_thread};
  RAMIE_BLAS(openblas_set_num_threads)(1);
  return &entry;
}
