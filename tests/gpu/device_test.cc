#include <ramie/embedding.h>
#include <ramie/nn.h>
#include <ramie/optim.h>
#include <ramie/spmd.h>
#include <sys/wait.h>

#include "gpu/fixture.h"
#include "support/places.h"

namespace ramie::testing {
namespace {

TEST_P(Gpu, IndependentWorkIsStartedBeforeAHostRegion) {
  const auto both = jit([](const Array& x) {
    const Array slow = compute_on("host")([](const Array& own) { return sinh(own); })(x);
    return slow * sum(cos(x));
  });
  const Array x = put(zeros({100}));
  const Profile profile;
  both(x);
  EXPECT_THAT(places_of(profile, {"sinh", "cos", "multiply"}), ::testing::ElementsAre("device", "host", "device"));
}

TEST_P(Gpu, ArraysLikeOneThereAndItsGradientsAreThereToo) {
  const Inputs x = put(Inputs{ones({3}), ones({3})});
  for (const Array& made : grad([](const Inputs& in) { return sum(in[0]); })(x)) EXPECT_EQ(made.device(), device());
  EXPECT_EQ(zeros_like(x[0]).device(), device());
  EXPECT_EQ(zeros_like(device_put(x[0], "host")).memory_kind(), "host");
}

TEST_P(Gpu, WhatItCannotDoIsNamed) {
  const Array x = put(ones({4}));
  EXPECT_FAILS(x + device_put(x, devices()[0]), "is on " + device().name() + " and f32[4] on cpu:0");
  EXPECT_FAILS(Mesh({2}, "i", {device(), devices()[0]}), "a mesh has one kind of device");
  EXPECT_FAILS(pmap([](const Array& own) { return own; })(x[newaxis]), "this call runs on a mesh");
  const pid_t child = fork();
  if (child == 0) _exit(message_of([&] { x.to_vector<float>(); }).find("a forked process") == std::string::npos);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_P(Gpu, ADlrmTrainsWithItsTablesOnTheHost) {
  using namespace embedding;
  const KeyedJagged ids({"a", "b"}, array({0, 1, 2, 3, 4, 1, 1, 2}), {.lengths = array({2, 0, 1, 1, 1, 3})});
  const auto step = jit([&](DLRM model, const Array& numbers) {
    const auto [loss, grads] =
        value_and_grad([&](const DLRM& own) { return mean(square(own(numbers, ids) - 1)); })(model);
    model.dense = tree::map([](const Array& w, const Array& g) { return w - 0.1 * g; }, model.dense, grads.dense);
    model.tables = model.tables.apply_gradients(grads.tables);
    return std::pair{model, loss};
  });
  const auto train = [&](Device where) {
    nn::Rng rng(0);
    const Table table{"t", 5, 4, {"a", "b"}, Pooling::mean, Adagrad(0.1)};
    DLRM model = device_put(DLRM(EmbeddingBagCollection({table}, 0), 2, rng, {.bottom = {}, .top = {}}), where);
    Inputs results(5);
    for (Array& loss : results) std::tie(model, loss) = step(std::move(model), sample({3, 2}, float32, 0));
    EXPECT_EQ(results[4].device(), where);
    results.push_back(model.tables.weights("t"));
    return results;
  };
  const Inputs expected = train(devices()[0]);
  const Profile profile;
  EXPECT_TRUE(close(train(device()), expected, 1e-4));
  EXPECT_THAT(places_of(profile, {"table_lookup", "table_gradient", "table_update"}), all_on("host"));
  EXPECT_THAT(places_of(profile, {"matmul"}), all_on("device"));
}

}  // namespace
}  // namespace ramie::testing
