#include "support/compare.h"

struct Pose {
  ramie::Array position, rotation;
};

template <>
struct ramie::tree::Fields<Pose> {
  static constexpr const char* names = "position, rotation";
  static auto of(auto& pose) { return std::tie(pose.position, pose.rotation); }
};

namespace ramie::testing {
namespace {

struct Block {
  Array weight;
  std::optional<Array> bias;
  std::string activation = "relu";
  RAMIE_FIELDS(weight, bias, activation);
};

struct Model {
  std::vector<Block> blocks;
  std::map<std::string, std::pair<Array, int>> heads;
  std::tuple<Pose, std::array<Array, 2>> rest;
  RAMIE_FIELDS(blocks, heads, rest);
};

Model example() { return {{{1, 2}, {3, std::nullopt, "gelu"}}, {{"value", {4, 40}}}, {Pose{5, 6}, {7, 8}}}; }

TEST(Tree, LeavesHavePaths) {
  EXPECT_THAT(tree::paths(example()),
              ::testing::ElementsAre("blocks.0.weight", "blocks.0.bias", "blocks.1.weight", "heads.value.0",
                                     "rest.0.position", "rest.0.rotation", "rest.1.0", "rest.1.1"));
  EXPECT_TRUE(holds(stack(tree::leaves(example())), {1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(Tree, CrossesATransformWithItsStaticFields) {
  const Model doubled = jit([](const Model& model) { return tree::map(std::plus(), model, model); })(example());
  EXPECT_TRUE(holds(stack(tree::leaves(doubled)), {2, 4, 6, 8, 10, 12, 14, 16}));
  EXPECT_EQ(doubled.blocks[1].activation, "gelu");
  EXPECT_FALSE(doubled.blocks[1].bias.has_value());
  EXPECT_EQ(doubled.heads.at("value").second, 40);
}

TEST(Tree, MapsWithPaths) {
  const auto mask = [](const std::string& path, const Array& x) { return path.ends_with("weight") ? x : 0; };
  EXPECT_TRUE(holds(stack(tree::leaves(tree::map_with_path(mask, example()))), {1, 0, 3, 0, 0, 0, 0, 0}));
}

TEST(Tree, AStructMayBeLocal) {
  struct Point {
    Array x, y;
    RAMIE_FIELDS(x, y);
  };
  const Point slope = grad([](const Point& p) { return p.x * p.y; })(Point{2.0, 3.0});
  EXPECT_TRUE(holds(stack({slope.x, slope.y}), {3, 2}));
}

TEST(Tree, AMismatchNamesThePath) {
  Model other = example();
  other.blocks[1].bias = 1;
  EXPECT_FAILS(tree::map(std::plus(), example(), other),
               "tree::map: the trees differ in structure: at blocks.1.bias, nothing against *");
  other = example();
  other.heads = {{"policy", {4, 40}}};
  EXPECT_FAILS(tree::map(std::plus(), example(), other), "at heads, {value: [*, 40]} against {policy: [*, 40]}");
}

}  // namespace
}  // namespace ramie::testing
