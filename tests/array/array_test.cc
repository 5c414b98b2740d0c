#include <cmath>
#include <sstream>

#include "support/compare.h"

namespace ramie::testing {
namespace {

TEST(Array, TakesTheDTypeOfItsElements) {
  EXPECT_EQ(array(std::vector{0.1}).item<double>(), 0.1);
  EXPECT_EQ(array(std::vector<uint64_t>{UINT64_MAX}).item<uint64_t>(), UINT64_MAX);
  EXPECT_EQ(array(std::vector{Float16(1.5f)}).dtype(), float16);
  EXPECT_EQ(array(std::vector{true, false}).to_vector<bool>(), (std::vector{true, false}));
  EXPECT_EQ(array({1, 2, 3, 4}, {2, 2}).shape(), (Shape{2, 2}));
  EXPECT_FAILS(array({1, 2, 3}, {2, 2}), "array: 3 elements do not fill i32[2,2]");
}

TEST(Array, CopiesOnlyWhereItMust) {
  std::vector<float> values = {1, 2, 3};
  const float* original = values.data();
  const Array copied = array(std::span(values));
  const auto borrowed = borrow(std::span(values), {3, 1});
  EXPECT_NE(copied.span<float>().data(), original);
  EXPECT_EQ(borrowed.span<float>().data(), original);
  const Array adopted = array(std::move(values));
  EXPECT_EQ(adopted.span<float>().data(), original);
  EXPECT_FAILS(adopted.span<double>(), "cannot view f32[3] as float64; to_vector converts");
}

TEST(Array, WorkOnBorrowedMemoryEndsWithTheCall) {
  std::vector<float> values(1 << 23, 1.f);
  const Array total = sum(borrow(std::span(values), {std::ssize(values)}));
  std::ranges::fill(values, 0.f);
  EXPECT_EQ(total.item<float>(), 1 << 23);
}

TEST(Array, WhatOutlivesALoanGetsACopy) {
  std::vector<float> values = {1, 1};
  const auto f = [&](const Array& x) {
    Array total = 0;
    for (values[0] = 1; values[0] < 4; ++values[0]) total += sum(x * borrow(std::span(values), {2}));
    return total;
  };
  EXPECT_TRUE(holds(stack({grad(f)(1.0), jit(f)(1.0)}), {9, 9}));
  const Array same_memory = jit([](const Array& x) { return x * 1; })(borrow(std::span(values), {2}));
  values = {0, 0};
  EXPECT_TRUE(holds(same_memory, {4, 1}));
}

TEST(Array, MistakesThatWouldPassSilentlyDoNotCompile) {
  EXPECT_FALSE((std::is_assignable_v<Array, float>));
  EXPECT_FALSE((std::is_convertible_v<int, decltype(ReduceOptions::keepdims)>));
}

TEST(Array, PlainNumbersAreWeak) {
  EXPECT_EQ((ones({2}, bfloat16) * 2.5).dtype(), bfloat16);
  EXPECT_EQ((ones({2}, uint8) + 1).dtype(), uint8);
  EXPECT_EQ((ones({2}, int16) * 2.5 * ones({2}, float16)).dtype(), float16);
  EXPECT_EQ((ones({2}, bool_) + 1).dtype(), int32);
  EXPECT_EQ(sin(1.0).dtype(), float32);
  EXPECT_EQ((ones({}, float64) * 0.1).item<double>(), 0.1);
  EXPECT_EQ(jit(multiply)(ones({}, float64), 0.1).item<double>(), 0.1);
  EXPECT_EQ((ones({}, int64) + 5'000'000'000).item<int64_t>(), 5'000'000'001);
  EXPECT_FAILS(ones({}, int32) + 5'000'000'000, "5000000000 does not fit in int32");
  EXPECT_FAILS(jit(add)(ones({}, int32), 5'000'000'000), "5000000000 does not fit in int32");
}

TEST(Array, TheDefaultTypesCanBe64BitsWide) {
  const auto f = jit([] { return zeros({}); });
  EXPECT_EQ(f().dtype(), float32);
  const Setting x64("jax_enable_x64", true);
  EXPECT_EQ(f().dtype(), float64);
  EXPECT_EQ(arange(3).dtype(), int64);
  EXPECT_EQ((ones({}, float32) * 2.0).dtype(), float32);
}

TEST(Array, PrintsReadably) {
  EXPECT_EQ(to_string(array({1.5f, -2.f, NAN, 40.f}, {2, 2})), "f32[2,2] [[1.5,  -2],\n          [nan,  40]]");
  EXPECT_EQ(to_string(arange(2000)), "i32[2000] [   0,    1,    2, ..., 1997, 1998, 1999]");
  EXPECT_EQ(to_string(array<int8_t>({65})), "i8[1] [65]");
  EXPECT_EQ(to_string(zeros({0, 3})), "f32[0,3] []");
  EXPECT_EQ((std::ostringstream() << Array(true)).str(), "bool[] true");
  jit([](const Array& x) { EXPECT_EQ(to_string(x), "traced f32[2]"); })(ones({2}));
}

TEST(Array, ASizeThatCannotBeIsAnErrorThatGivesIt) {
  EXPECT_THAT(message_of<OutOfMemoryError>([] { zeros({int64_t{1} << 40, int64_t{1} << 40}); }),
              HasSubstr("f32[1099511627776,1099511627776] is too large: it would take 4.84e+24 bytes"));
  EXPECT_THAT(message_of<OutOfMemoryError>([] { zeros({int64_t{1} << 45}); }),
              HasSubstr("cannot allocate 140737488355328 bytes"));
  EXPECT_FAILS(zeros({2, -3}), "f32[2,-3] has a negative size");
}

TEST(Devices, WorkRunsWhereItsOperandsAre) {
  const Setting count("cpu_devices", 2);
  const std::vector<Device> cpus = devices();
  const Array here = device_put(ones({3}), cpus[0]);
  const Profile profile;
  const Array there = device_put(here, cpus[1]);
  ASSERT_EQ(profile.transfers().size(), 1);
  EXPECT_EQ(profile.transfers()[0].target, "cpu:1");
  EXPECT_EQ(profile.transfers()[0].bytes, 12);
  EXPECT_EQ(jit(add)(there, sum(here)).device(), cpus[1]);
  EXPECT_TRUE(holds(there + arange(3), {1, 2, 3}));
  EXPECT_FAILS(here + there, "f32[3] is on cpu:0 and f32[3] on cpu:1; move one with device_put");
  EXPECT_FAILS(devices("tpu"), "there is no kind of device called \"tpu\"");
}

}  // namespace
}  // namespace ramie::testing
