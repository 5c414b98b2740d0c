#include <thread>

#include "support/on_each_device.h"

namespace ramie::testing {
namespace {

using ::testing::Each;

RAMIE_ON_EACH_DEVICE(Queues);

std::vector<int> queues_used_by(const std::function<void()>& work) {
  const Profile profile;
  work();
  std::vector<int> ids;
  std::ranges::transform(profile.launches(), std::back_inserter(ids), &Launch::queue_id);
  return ids;
}

Array checked(const Array& x) {
  debug::check(all(x > 0), "not positive");
  return 2 * x;
}

TEST_P(Queues, ScopesNestUnwindAndBelongToTheirThread) {
  const Array x = random({4}, 1);
  const auto work = [&] {
    const auto outer = queue(1);
    x + x;
    EXPECT_FAILS(([&] {
                   const auto inner = queue(0);
                   x + x;
                   x.reshape({3});
                 }()),
                 "reshape");
    jit(sin)(x);
    std::thread([] { EXPECT_EQ(current_queue(), 0); }).join();
  };
  EXPECT_THAT(queues_used_by(work), ::testing::UnorderedElementsAre(1, 0, 1));
  EXPECT_EQ(current_queue(), 0);
}

TEST_P(Queues, AnUnknownIdIsAnError) {
  EXPECT_FAILS(queue(2), "there is no queue 2");
  EXPECT_FAILS(record_event(-1), "record_event: there is no queue -1");
  EXPECT_FAILS(wait_event(Event(), 7), "there is no queue 7");
  EXPECT_FAILS(backward::exp_bw(1, random({4}, 1), {.queue_id = 2}), "exp_bw: there is no queue 2");
}

TEST_P(Queues, AnExplicitIdOverridesTheScopeForAllOfACall) {
  const Array x = random({64, 33}, 1);
  const Buffer out = holding(x);
  const Array weight = x[0];
  const auto scope = queue(1);
  const auto ids =
      queues_used_by([&] { backward::layer_norm_bw(out, x, weight, {.out = {out, std::nullopt}, .queue_id = 0}); });
  EXPECT_GT(ids.size(), 1);
  EXPECT_THAT(ids, Each(0));
}

TEST_P(Queues, OneRunsWhileTheOtherWaitsAtAGate) {
  const Array x = random({300, 700}, 1);
  const Array expected = nn::softmax(x);
  const Array expected_gradient = *backward::softmax_bw(x, x)[0];
  const Buffer out = holding(x);
  record_event(0).synchronize();
  const Gate gate;
  wait_event(gate, 0);
  Array held = x;
  for (int i = 0; i < 10; ++i) held = -held;
  const Event after_gate = record_event(0);
  {
    const auto scope = queue(1);
    const Array actual = nn::softmax(x);
    backward::softmax_bw(x, x, {.out = {out}});
    record_event().synchronize();
    EXPECT_TRUE(same(actual, expected));
    EXPECT_TRUE(same(out.read(), expected_gradient));
  }
  EXPECT_FALSE(after_gate.done());
  gate.open();
  after_gate.synchronize();
  EXPECT_TRUE(same(held, x));
}

TEST_P(Queues, AnEventOrdersOneQueueAfterAnother) {
  const Gate gate;
  wait_event(gate, 1, device);
  wait_event(record_event(1, device), 0, device);
  const Event last = record_event(0, device);
  record_event(0, other_device).synchronize();
  EXPECT_FALSE(last.done());
  gate.open();
  gate.open();
  last.synchronize();
  EXPECT_TRUE(gate.done());
}

TEST_P(Queues, AGateThatIsDroppedOpens) {
  Event last;
  {
    const Gate gate;
    wait_event(gate, 0);
    last = record_event(0);
    EXPECT_FALSE(last.done());
  }
  last.synchronize();
}

TEST_P(Queues, AnArrayIsSafeOnAnotherQueueAndIsNotReusedWhileRead) {
  const auto negate = jit(negative);
  const Array start = random({5000}, 1);
  Array x = start + 0;
  const Gate gate;
  wait_event(gate, 1);
  const auto read_later = [&] {
    const auto scope = queue(1);
    return std::pair{x * 3, device_put(x, other_device)};
  };
  const auto [tripled, moved] = read_later();
  x = negate(std::move(x));
  const Array sum = tripled + x;
  gate.open();
  EXPECT_TRUE(close(sum, 2 * start, 1e-6));
  EXPECT_EQ(moved.to_vector<float>(), start.to_vector<float>());
}

TEST_P(Queues, AGateNeverBlocksTheHostOnBorrowedMemoryOrEffects) {
  const Array one = put(ones({3}));
  const Gate gate;
  wait_event(gate, 0);
  std::array values = {1.F, 2.F, 3.F};
  const Array y = jit(checked)(one * borrow(std::span(values), {3}));
  values = {};
  gate.open();
  EXPECT_TRUE(holds(y, {2, 4, 6}));
}

TEST_P(Queues, AFailureIsThrownWhereItsResultIsAwaitedAndTheQueueGoesOn) {
  const Array good = put(ones({3}));
  const Buffer out = holding(good);
  const auto scope = queue(1);
  const Gate gate;
  wait_event(gate);
  const Array bad = jit(checked)(-good);
  const Array derived = bad + 1;
  out.write(derived);
  const Array later = jit(checked)(good);
  gate.open();
  record_event().synchronize();
  EXPECT_FAILS(block_until_ready(derived), "not positive");
  EXPECT_FAILS(out.read(), "not positive");
  EXPECT_TRUE(holds(later, {2, 2, 2}));
  jit([&](const Array& x) { out.write(x); })(later);
  EXPECT_TRUE(holds(out.read(), {2, 2, 2}));
}

TEST_P(Queues, AFailureWithNoResultGoesToTheNextEvent) {
  const Gate gate;
  wait_event(gate, 0);
  checked(put(zeros({3})));
  gate.open();
  EXPECT_FAILS(record_event(0).synchronize(), "not positive");
  record_event(0).synchronize();
}

TEST_P(Queues, ATracedFunctionCannotUseEvents) {
  EXPECT_FAILS(jit([] { record_event(); })(), "a traced function cannot use events");
}

TEST_P(Queues, UploadsOverlapWithWorkAndAreNeverStale) {
  constexpr int kRounds = 1000;
  constexpr int64_t kSize = 2048;
  for (const int buffer_count : {1, 2}) {
    std::vector<Buffer> inputs;
    while (std::ssize(inputs) < buffer_count) inputs.push_back(holding(zeros({kSize})));
    const Buffer gradient = holding(zeros({kSize}));
    const Buffer wrong = holding(zeros({}, int32));
    const auto count_wrong = jit([&](const Array& round) { wrong.write(wrong + sum(gradient != 2 * round * round)); });
    std::vector<float> batch(kSize);
    for (int round = 0; round < kRounds; ++round) {
      const Buffer& input = inputs[round % buffer_count];
      {
        const auto scope = queue(1);
        std::ranges::fill(batch, round);
        input.write(batch);
      }
      backward::square_bw(input, input, {.out = {gradient}});
      count_wrong(round);
    }
    EXPECT_TRUE(holds(wrong.read(), {0}));
    EXPECT_TRUE(holds(gradient.read()[0], {2 * 999 * 999}));
  }
}

}  // namespace
}  // namespace ramie::testing
