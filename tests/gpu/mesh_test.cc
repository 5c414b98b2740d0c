#include "gpu/fixture.h"

namespace ramie::testing {
namespace {

using Function = std::function<Inputs(const Array&)>;

Inputs on_each_device(const Mesh& mesh, const Function& f, const Array& x) {
  return jit(shard_map(f, {mesh, P("d"), P("d")}))(x);
}

TEST_P(Gpu, CollectivesGiveWhatTheyDoOnCpuDevices) {
  const int64_t count = mesh().size();
  const Setting as_many("cpu_devices", count);
  const Function all = [&](const Array& x) {
    const Array index = axis_index("d"), sizes = full({count}, 1, int64);
    return Inputs{psum(x, "d"),
                  pmax(x, "d"),
                  pmin(x, "d"),
                  all_gather(x, "d"),
                  psum_scatter(x, "d", {.tiled = true}),
                  all_to_all(x, "d", {.concat_axis = 1, .tiled = true}),
                  ppermute(x, "d", {{0, count - 1}}),
                  x * astype(index, x.dtype()),
                  ragged_all_to_all(x, zeros_like(x), {arange(count, int64), sizes, sizes * index, sizes}, "d")};
  };
  for (const DType dtype : {float32, bfloat16, int16}) {
    Array x = sample({4 * count, 3}, dtype, 0, -9, 9);
    if (dtype == float32) x = x.at({1, 1}).set(NAN);
    const Inputs results = on_each_device(mesh(), all, x);
    EXPECT_TRUE(close(results, on_each_device(make_mesh({count}, "d"), all, x), 0)) << dtype;
    EXPECT_EQ(sharding_of(results[0])->mesh, mesh());
  }
}

TEST_P(Gpu, AShardedStepGivesTheGradientOfTheWholeBatch) {
  const auto loss = [](const Array& w, const Array& x) { return mean(square(tanh(matmul(x, w)))); };
  const Array w = sample({5, 3}, float32, 0), x = sample({8, 5}, float32, 1);
  const Array rows = device_put(x, NamedSharding{mesh(), P("d")});
  EXPECT_TRUE(close(jit(grad(loss))(w, rows), grad(loss)(w, x), 1e-5));
  EXPECT_TRUE(close(rows + 1, x + 1, 0));
}

TEST_P(Gpu, AFailureOnOneDeviceLeavesNoneWaitingInACollective) {
  const Function checked = [](const Array& x) {
    debug::check(x > 0, "not positive");
    return Inputs{psum(x, "d")};
  };
  const Array x = arange(mesh().size(), float32);
  EXPECT_FAILS(on_each_device(mesh(), checked, x), "not positive");
  EXPECT_TRUE(close(on_each_device(mesh(), checked, x + 1)[0][0], sum(x + 1), 0));
}

}  // namespace
}  // namespace ramie::testing
