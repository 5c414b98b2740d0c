#include "scene.h"

#include <bzlib.h>

#include <numbers>

#include "../words.h"

using namespace ramie;

Scene parse_bal(std::string_view text, const std::string& name) {
  Words words(text, name);
  const auto number = [&](std::string_view what) { return words.ends(), words.number(what); };
  const auto below = [&](std::int64_t limit, std::string_view what) {
    words.ends();
    const int value = words.number<int>(what);
    if (value < 0 || value >= limit) words.fail(fmt::format("{} is not {} in this file", value, what));
    return value;
  };
  const int cameras = below(std::ssize(text), "a count"), points = below(std::ssize(text), "a count");
  std::vector<Reprojection> observations(below(std::ssize(text), "a count"));
  std::vector<int> camera_of, point_of;
  for (Reprojection& seen : observations) {
    camera_of.push_back(below(cameras, "a camera")), point_of.push_back(below(points, "a point"));
    seen = {words.number("a pixel's position"), words.number("a pixel's position")};
  }
  const auto blocks = [&](std::int64_t count, std::int64_t size, std::string_view what) {
    std::vector<double> all;
    while (std::ssize(all) < count * size) all.push_back(number(what));
    return array(std::move(all), {count, size});
  };
  Scene scene{blocks(cameras, 9, "a camera's parameter"), blocks(points, 3, "a point's coordinate"), array(camera_of),
              array(point_of), std::move(observations)};
  if (!words.ends()) words.fail("there is more than the first line counts");
  return scene;
}

Scene read_bal(const std::string& path) {
  std::string text = contents_of(path);
  if (!path.ends_with(".bz2")) return parse_bal(text, path);
  for (std::size_t room = 4 * text.size() + 1; room <= UINT32_MAX; room *= 2) {
    std::string plain(room, 0);
    auto size = static_cast<unsigned>(room);
    const int status = BZ2_bzBuffToBuffDecompress(plain.data(), &size, text.data(), text.size(), 0, 0);
    if (status == BZ_OK) return parse_bal({plain.data(), size}, path);
    if (status != BZ_OUTBUFF_FULL) break;
  }
  throw std::runtime_error(path + " is damaged, is not bzip2's, or holds over 4 GB");
}

Scene ring(int cameras, int points) {
  constexpr int kViews = 5;
  const auto noise = [](int seed, const Shape& shape) { return random::normal(random::key(seed), shape, float64); };
  const Array turn = 2 * std::numbers::pi * arange(cameras, float64) / cameras - std::numbers::pi;
  const Array true_cameras = outer(turn, eye(9)[1]) + array({0.0, 0.0, 0.0, 0.0, 0.0, -10.0, 800.0, 0.0, 0.0});
  const Array around = 2 * std::numbers::pi * arange(points, float64) / points;
  const Array true_points = stack({3 * sin(around), noise(0, {points}), 3 * cos(around)}, 1);
  const Array point_of = repeat(arange(points), kViews, 0);
  const Array camera_of =
      (repeat(random::randint(random::key(1), {points}, 0, cameras), kViews, 0) +
       ravel(cumsum(random::randint(random::key(2), {points, kViews}, 1, cameras / kViews + 1), {1}))) %
      cameras;
  const Array pixels = vmap(ceres_function<2, 9, 3>(Reprojection{}))(true_cameras[camera_of], true_points[point_of]) +
                       noise(3, {point_of.size(), 2});
  Scene scene{true_cameras + noise(4, {cameras, 9}) * array({0.02, 0.02, 0.02, 0.2, 0.2, 0.2, 10.0, 0.0, 0.0}),
              true_points + 0.2 * noise(5, {points, 3}), camera_of, point_of};
  for (auto rest = pixels.span<double>(); !rest.empty(); rest = rest.subspan(2))
    scene.observations.push_back({rest[0], rest[1]});
  return scene;
}

solvers::Problem problem_of(const Scene& scene) {
  return {{{scene.cameras}, {scene.points}},
          {ceres_residuals<2, 9, 3>(scene.observations, {{0, scene.camera_of}, {1, scene.point_of}})}};
}
