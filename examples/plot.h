// Just enough of SVG for the examples' pictures.
#pragma once

#include <fmt/os.h>
#include <ramie/core.h>

#include <string>

/// Square panels side by side. The file is whole once this is destroyed.
class Plot {
 public:
  Plot(const std::string& path, int panels) : file_(fmt::output_file(path)) {
    file_.print(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {}" font-family="sans-serif" font-size="12">)"
        R"(<rect width="100%" height="100%" fill="white"/>)",
        panels * kPitch, kPitch + kMargin);
  }
  ~Plot() { file_.print("</g></svg>\n"); }
  Plot(const Plot&) = delete;
  Plot& operator=(const Plot&) = delete;

  /// Begins the next panel, which shows x from 0 to `right` and y from 0 to `top`.
  void panel(const char* title, double right = 1, double top = 1) {
    right_ = right, top_ = top;
    file_.print("{}\n<g transform=\"translate({} {})\">", panels_ > 0 ? "</g>" : "", panels_ * kPitch + kMargin,
                2 * kMargin);
    file_.print(R"(<text y="-6">{0}</text><rect width="{1}" height="{1}" fill="none" stroke="silver"/>)", title, kSide);
    ++panels_;
  }

  void line(const ramie::Array& x, const ramie::Array& y, const char* colour) {
    file_.print(R"(<path fill="none" stroke="{}" stroke-width="1.5" d="M)", colour);
    for (const auto& [across, down] : places(x, y)) file_.print(" {:.1f},{:.1f}", across, down);
    file_.print(R"("/>)");
  }

  void dots(const ramie::Array& x, const ramie::Array& y, const char* colour) {
    for (const auto& [across, down] : places(x, y))
      file_.print(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2" fill="{}"/>)", across, down, colour);
  }

  /// A square matrix, from blue at -1 through white to red at 1.
  void field(const ramie::Array& values) {
    const auto side = values.shape(0);
    const auto levels = round(clip(values, -1, 1) * kLevels).to_vector<int>();
    for (int level = -kLevels; level <= kLevels; ++level) {
      file_.print(
          R"svg(<path transform="scale({})" shape-rendering="crispEdges" stroke="{}" opacity="{:.2f}" d="M0 0)svg",
          1.0 * kSide / side, level > 0 ? "firebrick" : "steelblue", std::abs(1.0 * level / kLevels));
      for (std::int64_t i = 0; level != 0 && i < values.size(); ++i) {
        if (levels[i] == level) file_.print("M{} {}.5h1", i % side, i / side);
      }
      file_.print(R"("/>)");
    }
  }

 private:
  static constexpr int kSide = 200, kMargin = 10, kPitch = kSide + 2 * kMargin, kLevels = 10;

  std::vector<std::pair<double, double>> places(const ramie::Array& x, const ramie::Array& y) const {
    const auto across = (kSide * x / right_).to_vector<double>(), down = (kSide * (1 - y / top_)).to_vector<double>();
    std::vector<std::pair<double, double>> all;
    for (std::size_t i = 0; i < across.size(); ++i) all.emplace_back(across[i], down[i]);
    return all;
  }

  fmt::ostream file_;
  int panels_ = 0;
  double right_ = 1, top_ = 1;
};
