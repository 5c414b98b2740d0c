#include <ramie/eigen.h>
#include <ramie/linalg.h>

#include "support/compare.h"

namespace ramie::testing {
namespace {

template <class T>
struct Body {
  Eigen::Vector3<T> position;
  T mass;
  RAMIE_FIELDS(position, mass);
};

struct PlainBody {
  Eigen::Vector3d position;
  RAMIE_FIELDS(position);
};

TEST(Eigen, AGradientHasItsArgumentsTypeInEitherOrder) {
  const auto corner = [](const Array& m) { return 3 * m[{0, 1}]; };
  const Eigen::Matrix2d m{{1, 2}, {3, 4}}, expected{{0, 3}, {0, 0}};
  static_assert(std::same_as<decltype(grad(corner)(m)), Eigen::Matrix2d>);
  EXPECT_EQ(grad(corner)(m), expected);
  EXPECT_EQ(grad(corner)(Eigen::Matrix<double, 2, 2, Eigen::RowMajor>(m)), expected);
  EXPECT_EQ(grad([](const auto& a) { return a.determinant(); })(m), (Eigen::Matrix2d{{4, -3}, {-2, 1}}));
  EXPECT_TRUE(holds(array(m.row(1)), {3, 4}));
  EXPECT_FAILS(grad([](const Eigen::Vector3<Array>& v) { return v[0]; })(array(m)), "does not fit");
}

TEST(Eigen, AFieldGetsItsGradientOrElseAnError) {
  const Body<double> body{{1, 2, 3}, 0.1};
  const Body<double> slope = grad([](const auto& b) { return b.mass * b.position.squaredNorm(); })(body);
  EXPECT_EQ(slope.position, 0.2 * body.position);
  EXPECT_EQ(slope.mass, 14);
  EXPECT_FAILS(grad([](const PlainBody& b) { return sum(array(b.position)); })(PlainBody{{1, 2, 3}}),
               "make Array its scalar");
}

TEST(Eigen, CodeThatBranchesOnItsScalarIsCompiledAndBatched) {
  const auto unit = [](const Eigen::Vector3<Array>& v) { return v.normalized(); };
  const Eigen::Vector3d y = jit(unit)(Eigen::Vector3d(3, 0, 4));
  EXPECT_TRUE(y.isApprox(Eigen::Vector3d(0.6, 0, 0.8), 1e-15));
  const auto total = [&](const Array& rows) { return sum(vmap(unit)(rows)); };
  EXPECT_TRUE(holds(jit(grad(total))(array({0.0, 0.0, 0.0, 2.0, 0.0, 0.0}, {2, 3})), {1, 1, 1, 0, 0.5, 0.5}, 1e-15));

  const Eigen::Quaterniond q = Eigen::Quaterniond(1, 2, 3, 4).normalized();
  const Eigen::Vector3d turned = jit([](const auto& r, const auto& v) { return r.inverse() * v; })(q, y);
  EXPECT_TRUE(turned.isApprox(q.inverse() * y, 1e-14));
}

TEST(Eigen, AHandleReadsAndWritesBlocksInPlace) {
  Eigen::Matrix3d m{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  Compiled call = jit([](const Array& a, const Array& v) { return a * v; }).compile(m.topRows<2>(), m.row(2));
  call({m.topRows<2>(), m.row(2)}, {m.bottomRows<2>()});
  EXPECT_EQ(m, (Eigen::Matrix3d{{1, 2, 3}, {7, 16, 27}, {28, 40, 54}}));
  EXPECT_FAILS(call({m.leftCols<2>(), m.row(2)}, {m.bottomRows<2>()}), "must be f64[2,3], not f64[3,2]");
}

TEST(Branches, EachPathIsTracedOnceAndThereIsALimit) {
  const auto steps = [](int count) {
    return [count](Array x) {
      for (int i = 0; i < count; ++i) x = x > 1 ? x / 2 : x + 3;
      return x;
    };
  };
  EXPECT_TRUE(holds(jit(vmap(trace_branches(steps(3))))(array({0.0, 8.0, 2.0})), {0.75, 1, 2}));
  EXPECT_FAILS(jit(trace_branches(steps(7)))(1.0), "over 64 paths");
  EXPECT_FAILS(jit(steps(1))(1.0), "trace_branches");
}

TEST(Doubles, KeepTheirDigitsWithNoSetting) {
  const Array x = array({0.1})[0];
  EXPECT_EQ(zeros({3}).at(0).set(x)[0].item<double>(), 0.1);
  EXPECT_DOUBLE_EQ((cos(Array(0.1)) * x).item<double>(), std::cos(0.1) * 0.1);
  Array number = 0.1;
  double plain = 0.1;
  for (int i = 0; i < 100; ++i) number = number + 0.1, plain += 0.1;
  EXPECT_EQ((number * x).item<double>(), plain * 0.1);
}

TEST(Indices, APlainNumberOutOfRangeIsAnError) {
  const Array x = arange(3);
  EXPECT_THROW(static_cast<void>(x[3]), IndexError);
  EXPECT_THROW(static_cast<void>(x.at(-4).set(1)), IndexError);
  EXPECT_TRUE(holds(x.at(3).get({OutOfRange::clamp}), {2}));
}

TEST(Handles, TakeSmallEighAndSvd) {
  const auto errors = [](const Array& a) {
    const Array symmetric = matmul(a, transpose(a)) - eye(a.shape(0));
    const auto [w, v] = linalg::eigh(symmetric);
    const auto [u, s, vh] = linalg::svd(a);
    const Array product = matmul(u[{Slice{}, Slice{0, s.size()}}] * s, vh[Slice{0, s.size()}]);
    const auto skew = [](const Array& q) { return max(abs(matmul(transpose(q), q) - eye(q.shape(1)))); };
    return concatenate({w, s,
                        stack({max(abs(matmul(v * w, transpose(v)) - symmetric)), max(abs(product - a)), skew(u),
                               skew(v), skew(vh)})});
  };
  for (const Shape& shape : std::vector<Shape>{{1, 1}, {2, 2}, {3, 3}, {4, 9}, {16, 11}}) {
    Compiled call = jit(errors).compile(placeholder(shape, float64));
    const Array full = sample(shape, float64, 1);
    for (const Array& a : {full, outer(full[{Slice{}, 0}], full[0]), zeros_like(full)}) {
      const Array expected = errors(a);
      std::vector<double> got(expected.size());
      call({a.span<double>()}, {got});
      EXPECT_TRUE(close(array(got), expected, 1e-12)) << shape;
    }
  }
}

}  // namespace
}  // namespace ramie::testing
