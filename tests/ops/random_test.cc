#include "support/compare.h"

namespace ramie::testing {
namespace {

TEST(Random, MatchesJaxForKeyZero) {
  const auto draw = [](const Array& key) {
    return Inputs{random::split(key),        random::fold_in(key, 4),          random::bits(key, {3}),
                  random::uniform(key, {3}), random::randint(key, {5}, 0, 10), random::normal(key, {3})};
  };
  for (const Inputs& drawn : {draw(random::key(0)), jit(draw)(random::key(0))}) {
    EXPECT_TRUE(holds(random::key_data(drawn[0]), {1797259609, 2579123966, 928981903, 3453687069}, 0));
    EXPECT_TRUE(holds(random::key_data(drawn[1]), {2285895361, 433833334}, 0));
    EXPECT_TRUE(holds(drawn[2], {4070199207, 4202968722, 1427181096}, 0));
    EXPECT_TRUE(same(drawn[3], array({0.947667f, 0.9785799f, 0.33229148f})));
    EXPECT_TRUE(holds(drawn[4], {9, 0, 2, 3, 1}, 0));
    EXPECT_TRUE(holds(drawn[5], {1.6226422, 2.0252647, -0.43359444}, 5e-7));
  }
}

TEST(Random, AKeyIsTheSeedsTwoWords) {
  EXPECT_TRUE(holds(random::key_data(random::key((int64_t{5} << 32) + 7)), {5, 7}, 0));
  EXPECT_EQ(random::bits(random::key(0), {}, uint64).item<uint64_t>(), (uint64_t{1797259609} << 32) + 2579123966);
}

TEST(Random, DistributionsHaveTheirMoments) {
  const Array key = random::key(3);
  const Shape many = {200000};
  const Array normal = random::normal(key, many);
  EXPECT_TRUE(holds(stack({mean(normal), var(normal)}), {0, 1}, 0.01));
  const Array truncated = random::truncated_normal(key, -1, 2, many);
  EXPECT_TRUE(all((truncated > -1) & (truncated < 2)));
  EXPECT_TRUE(holds(mean(truncated), {0.229637}, 0.005));
  EXPECT_TRUE(holds(mean(random::uniform(key, many, {.minval = -3, .maxval = 5})), {1}, 0.01));
  EXPECT_TRUE(holds(mean(random::bernoulli(key, 0.2, many)), {0.2}, 0.003));
  const Array classes = random::categorical(key, log(array({0.1f, 0.f, 0.9f})), {.shape = many});
  EXPECT_TRUE(holds(mean(nn::one_hot(classes, 3), {0}), {0.1, 0, 0.9}, 0.003));
  const Array bytes = random::randint(key, many, -1000, 1000, int8);
  EXPECT_TRUE(holds(stack({min(bytes), max(bytes)}), {-128, 127}, 0));
}

TEST(Random, APermutationHasEachElementOnce) {
  const Array order = random::permutation(random::key(1), 5000);
  EXPECT_TRUE(same(sort(order), arange(5000)));
  EXPECT_LT(sum(order == arange(5000)).item<int>(), 10);
}

}  // namespace
}  // namespace ramie::testing
