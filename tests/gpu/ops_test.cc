#include <cstdlib>
#include <numeric>

#include "gpu/fixture.h"
#include "support/op_cases.h"
#include "support/random_program.h"
#include "support/row_program.h"

// The CPU's eager kernels are the oracle.

namespace ramie::testing {
namespace {

class GpuOp : public OnGpu, public ::testing::WithParamInterface<std::tuple<const char*, OpCase>> {
  const char* kind() const override { return std::get<0>(GetParam()); }
};

// A driver takes far longer to build a kernel than LLVM does. So each case has float32 and one other dtype in turn,
// unless RAMIE_TEST_EVERY_DTYPE asks for all.
TEST_P(GpuOp, GivesTheCpusResults) {
  const OpCase& op = std::get<1>(GetParam());
  std::vector<DType> dtypes;
  std::ranges::copy_if(kAllDTypes, std::back_inserter(dtypes), [&](DType dtype) { return op.accepts(dtype); });
  const DType other = dtypes[std::hash<std::string>()(op.name) % dtypes.size()];
  std::erase_if(dtypes, [&](DType dtype) {
    return dtype != float32 && dtype != other && !std::getenv("RAMIE_TEST_EVERY_DTYPE");
  });
  std::vector<Inputs> cases;
  for (const DType dtype : dtypes) {
    cases.push_back(op.inputs(dtype == float32 ? Shape{2, 3, 65} : Shape{2, 3, 5}, dtype));
    if (op.flags & OpCase::elementwise) cases.push_back(edge_inputs(dtype));
  }
  if (op.accepts(Shape{3, 0, 2})) cases.push_back(op.inputs({3, 0, 2}, other));
  const auto of_each = [&](const std::vector<Inputs>& all) {
    Inputs results;
    std::ranges::transform(all, std::back_inserter(results), op);
    return results;
  };
  if (op.flags & OpCase::not_on_accelerators) {
    EXPECT_FAILS(block_until_ready(jit(of_each)(put(cases))), R"(use compute_on("host"))");
    return;
  }
  const Inputs results = jit(of_each)(put(cases));
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(results[i].device(), device());
    EXPECT_TRUE(close(results[i], op(cases[i]), op.tolerance_for(results[i].dtype())))
        << "\non " << placeholder(cases[i][0].shape(), cases[i][0].dtype());
  }
}

INSTANTIATE_TEST_SUITE_P(Table, GpuOp, ::testing::Combine(each_kind(), ::testing::ValuesIn(op_cases())),
                         [](const auto& each) {
                           return std::string(std::get<1>(each.param).name) + "_" + std::get<0>(each.param);
                         });

TEST_P(Gpu, RandomProgramsAndTheirGradientsGiveTheCpusResults) {
  const char* asked = std::getenv("RAMIE_TEST_PROGRAMS");
  for (unsigned seed = 0; seed < (asked ? std::stoul(asked) : 12); ++seed) {
    const RandomProgram program{seed};
    const RowProgram rows{seed};
    const std::function<Inputs(const Inputs&)> f = [&](const Inputs& x) {
      return seed % 4 == 3 ? rows(x) : program(x);
    };
    const auto g = seed % 2 == 0 ? f : grad([&](const Inputs& x) { return sum(sin(f(x)[0])); });
    const Inputs x = seed % 4 == 3 ? rows.inputs(float64) : program.inputs(float64);
    EXPECT_TRUE(close(jit(g)(put(x)), g(x), 1e-9)) << "\nwith the seed " << seed;
  }
}

TEST_P(Gpu, EagerWorkStaysOnTheDevice) {
  for (const int64_t length : {3, 1000}) {
    const Array x = sample({length}, float32, 0);
    const Array there = put(x);
    const Profile profile;
    const Array y = cumsum(2 * sin(there))[Slice{1}];
    EXPECT_EQ(y.device(), device());
    EXPECT_THAT(profile.launches(), ::testing::Each(::testing::Field(&Launch::place, "device")));
    EXPECT_TRUE(close(y, cumsum(2 * sin(x))[Slice{1}], 1e-5));
  }
}

TEST_P(Gpu, AKernelNeverHasMoreArgumentsThanTheDeviceTakes) {
  Inputs many;
  while (many.size() < 600) many.push_back(full({4}, std::ssize(many)));
  const auto total = jit([](const Inputs& all) { return std::accumulate(all.begin(), all.end(), Array(0)); });
  EXPECT_TRUE(same(total(put(many)), full({4}, 599 * 300)));
}

}  // namespace
}  // namespace ramie::testing
