#include <ramie/detail/interop.h>
#include <ramie/linalg.h>

#include <mutex>
#include <set>

#include "real_time/counting_allocator.h"
#include "support/op_cases.h"

namespace ramie::testing {
namespace {

std::int64_t counted_in(const auto& work) {
  const std::int64_t before = allocations_and_locks();
  work();
  return allocations_and_locks() - before;
}

TEST(RealTime, TheCounterSeesAllocationsAndLocks) {
  std::mutex mutex;
  EXPECT_EQ(counted_in([&] { const std::lock_guard lock(mutex); }), 1);
  EXPECT_EQ(counted_in([] { return std::vector<int>(1000).size(); }), 1);
  EXPECT_GT(counted_in([] { jit([](const Array& x) { return x + 1; })(1); }), 0);
}

TEST(RealTime, AMillionCallsFromTheFirstOnNeitherAllocateNorLock) {
  const Array a = eye(3) * 2 + 1;
  const auto step = [&](const Array& x, const Array& turns) {
    return std::pair{linalg::solve(a + outer(x, x) / 99, cos(x)), turns + 1};
  };
  Compiled handle = jit(step).compile(placeholder({3}, float32), placeholder({}, int32));
  std::array<float, 3> x = {1, 2, 3};
  int turns = 0;
  const auto run = [&] {
    while (turns < 1'000'000) handle({x, turns}, {x, turns});
  };
  EXPECT_EQ(counted_in(run), 0);
  const Array fixed_point = array(std::span(x));
  EXPECT_TRUE(close(step(fixed_point, 0).first, fixed_point, 1e-6));
}

TEST(RealTime, NorDoesALoopOfKernelsOnThePoolsThreadsOrOnOne) {
  using Carry = std::pair<Array, Array>;
  const auto f = [](const Array& x) {
    const auto step = [](const Carry& c) { return Carry{c.first + 1, tanh(matmul(c.second, c.second))}; };
    return while_loop([](const Carry& c) { return c.first < 3; }, step, Carry{0, x}).second;
  };
  const Array x = sample({200, 200}, float32, 0) / 20;
  for (const bool on_calling_thread : {true, false}) {
    Compiled handle = jit(f).compile(CompileOptions{on_calling_thread}, x);
    std::vector<float> y(x.size());
    const std::span input = x.span<float>();
    EXPECT_EQ(counted_in([&] { handle({input}, {y}); }), 0);
    EXPECT_TRUE(close(array(y, x.shape()), f(x), 1e-5));
  }
}

TEST(RealTime, EachOpKeepsThePromiseOrIsRefused) {
  std::set<std::string> refused;
  for (const OpCase& op : op_cases()) {
    const Inputs x = op.inputs({2, 3, 5}, op.accepts(float32) ? float32 : int32);
    const Array expected = op(x);
    std::optional<Compiled> handle;
    if (message_of([&] { handle = jit(op).compile(x); }).find("may_allocate") != std::string::npos) {
      refused.insert(op.name);
      continue;
    }
    std::vector<ConstView> inputs;
    for (const Array& one : x) inputs.emplace_back(one.dtype(), one.shape(), detail::export_elements(one, {}));
    std::vector<std::uint64_t> memory(expected.size() + 1);
    const std::array outputs = {View(expected.dtype(), expected.shape(), memory.data())};
    EXPECT_EQ(counted_in([&] { handle.value()(inputs, outputs); }), 0) << op.name;
    const Array got =
        detail::copy_from_host({expected.dtype(), memory.data(), outputs[0].size()}, &expected.shape(), {});
    EXPECT_TRUE(close(got, expected, op.tolerance_for(got.dtype()))) << op.name;
  }
  EXPECT_THAT(refused, ::testing::IsEmpty());
}

}  // namespace
}  // namespace ramie::testing
