#include <thread>

#include "support/on_each_device.h"

namespace ramie::testing {
namespace {

RAMIE_ON_EACH_DEVICE(Buffers);

TEST_P(Buffers, StartAsZerosAndTakeArraysNumbersAndHostMemory) {
  const Buffer buffer({2, 2}, bfloat16, device);
  EXPECT_EQ(buffer.device(), device);
  EXPECT_TRUE(holds(buffer, {0, 0, 0, 0}));
  buffer.write(1.5);
  EXPECT_TRUE(holds(buffer, {1.5, 1.5, 1.5, 1.5}));
  buffer.write(std::vector{1, 2, 3, 4});
  EXPECT_TRUE(holds(buffer * buffer, {1, 4, 9, 16}));
  buffer.write(device_put(eye(2), other_device));
  EXPECT_TRUE(holds(buffer.read(), {1, 0, 0, 1}));
}

TEST_P(Buffers, RefuseWhatDoesNotFitAndKeepWhatTheyHold) {
  const Buffer buffer = holding(array<std::int8_t>({1, 2}));
  EXPECT_FAILS(buffer.write(zeros({3}, int8)), "i8[3] does not fit a buffer of i8[2]");
  EXPECT_FAILS(buffer.write(zeros({2})), "f32[2] does not fit");
  EXPECT_FAILS(buffer.write(300), "300 does not fit");
  EXPECT_FAILS(jit([&](const Array& number) { buffer.write(number); })(300), "does not fit");
  EXPECT_FAILS(buffer.write(std::vector<std::int8_t>(3)), "3 elements do not fill");
  EXPECT_FAILS(Buffer({-1}, float32), "negative");
  EXPECT_TRUE(holds(buffer, {1, 2}));
}

TEST_P(Buffers, NoArrayViewOrResidualAliasesOne) {
  const Buffer buffer = holding(array({1.F, 2.F}));
  const Inputs arrays = {buffer,
                         reshape(buffer, {2, 1}),
                         astype(buffer, float32),
                         stop_gradient(buffer),
                         buffer.read(),
                         jit([](const Array& x) { return x; })(buffer),
                         jit([&] { return buffer * 1; })(),
                         *backward::add_bw(buffer, buffer, 1)[0]};
  const auto pullback = vjp([&](const Array& x) { return x * buffer; }, put(ones({2}))).second;
  buffer.write(0);
  for (const Array& x : arrays) EXPECT_TRUE(holds(x, {1, 2}));
  EXPECT_TRUE(holds(pullback(put(ones({2}))), {1, 2}));
}

TEST_P(Buffers, ReadsAndWritesKeepTheirOrderAcrossQueues) {
  const Buffer buffer = holding(array({1.F}));
  const auto on = [](int id, const auto& work) {
    const auto scope = queue(id);
    return work();
  };
  const auto twice = jit([](const Array& x) { return 2 * x; });
  const Gate gate;
  wait_event(gate, 1);
  const Array first = on(1, [&] { return twice(buffer); });
  std::array host = {5.F};
  on(0, [&] { buffer.write(host); });
  host = {};
  const Array second = on(0, [&] { return twice(buffer); });
  on(1, [&] { buffer.write(7); });
  on(0, [&] { buffer.write(9); });
  gate.open();
  EXPECT_TRUE(holds(concatenate({first, second, buffer.read()}), {2, 10, 9}));
}

TEST_P(Buffers, JitReadsOneAtEachCallAndCopiesNothing) {
  const Buffer captured = holding(array({1.F, 2.F}));
  const Inputs passed = {array({10.F, 20.F}), array({30.F, 40.F})};
  const std::vector buffers = {holding(passed[0]), holding(passed[1])};
  const auto f = jit([&](const Array& x) { return x + captured; });
  const Profile profile;
  const Array before = f(buffers[0]);
  captured.write(passed[0]);
  const Array after = f(buffers[1]);
  EXPECT_EQ(profile.traces(), 1);
  EXPECT_EQ(std::ranges::count_if(profile.launches(), [](const Launch& launch) { return launch.ops[0] == "add"; }), 2);
  EXPECT_LE(profile.launches().size(), 3);
  EXPECT_TRUE(holds(concatenate({before, after}), {11, 22, 40, 60}));
}

TEST_P(Buffers, JitWritesThemInProgramOrder) {
  const Buffer a = holding(array({1.F, 2.F}));
  const Buffer b = holding(array({3.F, 4.F}));
  const auto swap = jit([](const Buffer& x, const Buffer& y) {
    const Array old = x;
    x.write(y);
    y.write(flip(old));
    return std::pair{old, x + y};
  });
  const auto [old, total] = swap(a, b);
  EXPECT_TRUE(holds(concatenate({old, total, a, b}), {1, 2, 5, 5, 3, 4, 2, 1}));
  EXPECT_TRUE(holds(swap(a, a).second, {8, 6}));
  EXPECT_TRUE(holds(a, {4, 3}));
}

TEST_P(Buffers, OneThatIsBothPassedAndCapturedIsOneBuffer) {
  const Buffer captured = holding(array({1.F}));
  const Buffer other = holding(array({1.F}));
  const auto f = jit([&](const Buffer& passed) {
    passed.write(passed + 1);
    return captured * 1;
  });
  EXPECT_TRUE(holds(concatenate({f(captured), f(other), f(captured)}), {2, 2, 3}));
  EXPECT_TRUE(holds(other, {2}));
}

TEST_P(Buffers, WritesPassThroughNestedJitAndAreSeenInsideOtherTransforms) {
  const Buffer counter = holding(zeros({}));
  const auto bump = jit([&] { counter.write(counter + 1); });
  const auto f = jit([&](const Array& xs) {
    bump();
    bump();
    const auto step = [&](const Array& total, const Array& x) { return std::pair{total + x * counter, std::nullopt}; };
    return grad([&](const Array& all) { return scan(step, 0, all).first; })(xs);
  });
  EXPECT_TRUE(holds(concatenate({f(put(ones({2}))), f(put(ones({2})))}), {2, 2, 4, 4}));
}

TEST_P(Buffers, OnlyJitCanWriteOne) {
  const Buffer buffer = holding(zeros({}));
  const auto f = [&](const Array& x) {
    buffer.write(x);
    return x;
  };
  EXPECT_FAILS(grad(f)(1.0), "only jit can write a buffer");
  EXPECT_FAILS(jit(vmap(jit(f)))(ones({3})), "only jit can write a buffer");
  EXPECT_FAILS(jit([&] { return buffer.read(); })(), "has no value while jit traces");
  EXPECT_FAILS(jit([] { Buffer({}, float32); })(), "cannot make a buffer");
  EXPECT_TRUE(holds(buffer, {0}));
}

TEST_P(Buffers, AFailedCheckLeavesThemAsTheyWere) {
  const Buffer buffer = holding(array({1.F, -2.F}));
  const auto f = jit([&] {
    buffer.write(buffer * 2);
    debug::check(all(buffer > 0), "not positive");
  });
  for (const int id : {0, 1}) {
    const auto scope = queue(id);
    EXPECT_FAILS(f(), "not positive");
    EXPECT_TRUE(holds(buffer, {1, -2}));
  }
}

TEST_P(Buffers, AReplayOwnsItsScratch) {
  const Array start = random({64, 64}, 1);
  const Buffer x = holding(start);
  const auto step = [](const Array& value) { return nn::softmax(matmul(value, transpose(value))); };
  const auto replay = jit([&] { x.write(step(x)); });
  replay();
  Inputs later;
  for (int i = 0; i < 8; ++i) later.push_back(start + i);
  replay();
  for (int i = 0; i < 8; ++i) EXPECT_TRUE(same(later[i], start + i));
  EXPECT_TRUE(close(x, step(step(start)), 1e-5));
}

TEST_P(Buffers, ThreadsThatShareOneLoseNoUpdate) {
  const Buffer counter = holding(zeros({100}, int32));
  const auto bump = jit([&] { counter.write(flip(counter) + 1); });  // This cannot be done in place.
  bump();
  std::vector<std::jthread> threads(4);
  for (int i = 0; i < 4; ++i) {
    threads[i] = std::jthread([&, i] {
      const auto scope = queue(i / 3);
      for (int turn = 0; turn < 500; ++turn) {
        bump();
        const std::vector<int> seen = counter.read().to_vector<int>();
        ASSERT_EQ(seen.front(), seen.back());
      }
    });
  }
  threads.clear();
  EXPECT_TRUE(holds(counter.read()[0], {2001}));
}

}  // namespace
}  // namespace ramie::testing
