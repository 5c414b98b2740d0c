#include "libs/tabular/scoring/report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "libs/tabular/folder.h"

namespace ramie::detail::tabular {
namespace {

constexpr double kSide = 240, kMargin = 52;

constexpr const char* kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>A model of Ramie's</title>
<style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em; color: #222 }
pre { background: #f4f4f4; padding: 1em; overflow-x: auto }
figure { display: inline-block; margin: 0 1em 1em 0 } figcaption { font-weight: 600 } text { font-size: 11px; fill: #555 }
td { padding: 0 1em 0 0 } .bar { background: #26a; height: .8em }
</style>
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return safe;
}

/// With a diagonal, both axes have one range.
std::string chart(std::string_view title, std::string_view across, std::string_view up, const Metrics::Points& points,
                  bool has_diagonal) {
  if (points.empty()) return "";
  std::array<double, 2> low = points[0], high = points[0];
  for (const auto& point : points) {
    for (const int axis : {0, 1})
      low[axis] = std::min(low[axis], point[axis]), high[axis] = std::max(high[axis], point[axis]);
  }
  if (has_diagonal) low.fill(0), high.fill(std::ranges::max(high));
  const auto share = [&](const auto& point, int axis) {
    return high[axis] > low[axis] ? (point[axis] - low[axis]) / (high[axis] - low[axis]) : 0.5;
  };
  std::string line;
  for (const auto& point : points)
    line += fmt::format("{:.1f},{:.1f} ", kSide * share(point, 0), kSide * (1 - share(point, 1)));
  return fmt::format(
      R"svg(<figure><figcaption>{0}</figcaption><svg width="{3}" height="{3}" viewBox="-{2} -10 {3} {3}" role="img">
<rect width="{1}" height="{1}" fill="none" stroke="#bbb"/><path d="M0,{1} L{1},0" stroke="{4}" stroke-dasharray="4"/>
<polyline points="{5}" fill="none" stroke="#26a" stroke-width="2"/>
<text y="{1}" dy="14">{6:.3g}</text><text x="{1}" y="{1}" dy="14" text-anchor="end">{7:.3g}</text>
<text x="-4" y="{1}" text-anchor="end">{8:.4g}</text><text x="-4" y="8" text-anchor="end">{9:.4g}</text>
<text x="{10}" y="{1}" dy="16" text-anchor="middle">{11}</text>
<text transform="rotate(-90)" x="-{10}" y="-10" text-anchor="middle">{12}</text></svg></figure>
)svg",
      title, kSide, kMargin, kSide + kMargin + 4, has_diagonal ? "#bbb" : "none", line, low[0], high[0], low[1],
      high[1], kSide / 2, across, up);
}

}  // namespace

std::string report(const Schema& schema, const Inspection& inspection, const AllMetrics& metrics) {
  std::string page = fmt::format("{}<h1>A model of Ramie's</h1>\n<pre>{}</pre>\n", kHead, escaped(inspection.text));
  if (schema.notes.contains(kCurve)) {
    page += chart("Learning curve", "epochs", schema.is_two_tower() ? "validation: 1 - NDCG" : "validation loss",
                  nlohmann::json::parse(schema.notes.at(kCurve)), false);
  }
  for (const Metrics& own : metrics) {
    if (own.label().is_number() || std::isnan(own.auc())) continue;
    const std::string which = metrics.size() > 1 ? " of " + escaped(own.label().name()) : "";
    page += chart("ROC" + which, "false positive rate", "true positive rate", own.roc(), true);
    page += chart("Calibration" + which, "mean probability", "share of positives", own.calibration(), true);
  }
  if (inspection.importance.empty()) return page + "</html>\n";
  page += "<h2>Importance</h2>\n<p>How much the loss rises when a column is shuffled among the rows.</p>\n<table>\n";
  for (const auto& [column, rise] : inspection.importance) {
    page += fmt::format(R"(<tr><td>{}<td>{:.4f}<td><div class="bar" style="width: {:.1f}em"></div>)"
                        "\n",
                        escaped(column), rise, rise > 0 ? 20 * rise / inspection.importance[0].second : 0);
  }
  return page + "</table>\n</html>\n";
}

}  // namespace ramie::detail::tabular
