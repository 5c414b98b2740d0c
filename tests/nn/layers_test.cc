// The layers' mathematics is compared with Flax's by the Python tests. These are of the C++ classes around it.
#include "modules.h"

namespace ramie::testing {
namespace {

TEST(Layers, ConvolutionsKeepBatchAxesAndTakeTheirOptions) {
  nn::Rng rng(0);
  const Array images = sample({2, 3, 6, 6, 4}, float32, 1);
  const nn::Conv layer(4, 6, {3, 3}, rng, {.strides = {2, 2}, .groups = 2});
  EXPECT_TRUE(close(layer(images)[1],
                    conv(images[1], layer.weight, {.strides = {2, 2}, .padding = Padding::same, .groups = 2}), 1e-5));
  EXPECT_EQ(nn::jit(nn::ConvTranspose(4, 5, {3, 3}, rng, {.strides = {2, 2}}))(images).shape(),
            (Shape{2, 3, 12, 12, 5}));
  EXPECT_TRUE(same(nn::Sequential(nn::MaxPool{{2, 2}}, nn::AvgPool{{3, 3}}, nn::relu)(images),
                   nn::relu(avg_pool(max_pool(images, {{2, 2}}), {{3, 3}}))));
  EXPECT_FAILS(nn::Conv(4, 5, {3}, rng, {.groups = 2}), "do not divide into 2 groups");
}

TEST(Layers, NormsTakeTheirStatisticsOverTheirOwnAxes) {
  const Array x = array({1.f, 3.f, 0.f, 4.f, 3.f, 1.f, 4.f, 8.f}, {2, 4});
  EXPECT_TRUE(holds(nn::LayerNorm(2)(x.reshape({4, 2})), {-1, 1, -1, 1, 1, -1, -1, 1}, 1e-5));
  EXPECT_TRUE(holds(nn::GroupNorm(4, 2)(x), {-1, 1, -1, 1, 1, -1, -1, 1}, 1e-5));
  EXPECT_TRUE(holds(nn::RMSNorm(2)(array({1.f, 7.f})), {0.2, 1.4}, 1e-5));
  nn::BatchNorm norm(4, {.momentum = 0.5});
  EXPECT_TRUE(holds(norm(x), {-1, 1, -1, -1, 1, -1, 1, 1}, 1e-5));
  EXPECT_TRUE(holds(stack({norm.mean, norm.variance}), {1, 1, 1, 3, 1, 1, 2.5, 2.5}));
  EXPECT_FAILS(nn::LayerNorm(4)(ones({4, 1})), "does not match the layer's features");
}

TEST(Layers, DecodingEqualsTheWholeSequence) {
  nn::Rng rng(0);
  nn::Scan<nn::MultiHeadAttention> layers(
      2, [&] { return nn::MultiHeadAttention(8, 4, rng, {.kv_heads = 2, .causal = true, .rotary_base = 100}); });
  const Array x = sample({3, 5, 8}, float32, 1);
  const Array whole = layers(x);
  nn::start_decoding(layers, {3}, 5);
  for (const Slice part : {Slice{0, 3}, Slice{3, 4}, Slice{4, 5}})
    EXPECT_TRUE(close(layers(x[{Slice{}, part}]), whole[{Slice{}, part}], 1e-5));
  EXPECT_FAILS(block_until_ready(layers(x[{Slice{}, Slice{0, 1}}])), "the cache has room for");
  nn::stop_decoding(layers);
  EXPECT_TRUE(same(layers(x), whole));
}

TEST(Layers, AttentionLooksOnlyWhereTheMaskAllows) {
  nn::Rng rng(0);
  auto layer = nn::jit(nn::MultiHeadAttention(4, 2, rng));
  const Array context = sample({3, 4}, float32, 2);
  EXPECT_TRUE(close(layer(batch(), nn::AttendTo{.context = context, .mask = array({true, true, false})}),
                    layer(batch(), nn::AttendTo{.context = context[Slice{0, 2}]}), 1e-5));
}

TEST(Layers, ARecurrenceGoesOnFromItsState) {
  nn::Rng rng(0);
  const auto expect_resumes = [](const auto& layer) {
    const auto [last, ys] = layer(batch());
    const auto [after, rest] = layer(batch()[Slice{2}], layer(batch()[Slice{0, 2}]).first);
    EXPECT_TRUE(close(rest, ys[Slice{2}], 1e-6));
    EXPECT_TRUE(alike(after, last));
  };
  expect_resumes(nn::LSTM(4, 3, rng));
  expect_resumes(nn::GRU(4, 3, rng));
}

TEST(Layers, AnMLPActivatesAllButItsLastLayer) {
  nn::Rng rng(0);
  const nn::MLP mlp({4, 5, 2}, rng, {.activation = ramie::tanh});
  EXPECT_TRUE(same(mlp(batch()), mlp.layers[1](tanh(mlp.layers[0](batch())))));
  EXPECT_THAT(message_of([&] { mlp(ones({3})); }), HasSubstr("layers_test.cc:"));
}

}  // namespace
}  // namespace ramie::testing
