#include "compiler/passes/panels.h"

namespace ramie::detail {

/// A narrow panel wastes less of the last one, but loads more for each multiply-add.
int64_t panel_width(int64_t columns, int64_t itemsize, const Target& target) {
  const int64_t lanes = target.vector_bytes / itemsize;
  const auto work = [&](int64_t width) { return ceil_div(columns, width) * (width + lanes / 2); };
  int64_t best = target.tile_bytes() / itemsize;
  for (int64_t width = best / 2; width >= lanes; width /= 2) best = work(width) < work(best) ? width : best;
  return std::min(best, columns);
}

Var in_panels(Rewriter& r, Var b, int64_t width) {
  const Shape shape = r.type(b).shape;
  const int64_t last = std::ssize(shape) - 1;
  const int64_t panels = ceil_div(shape[last], width);
  const Shape none(shape.size(), 0);
  if (panels * width > shape[last])
    b = r.emit({Primitive::pad, attr::Pad{none, with_entry(none, last, panels * width - shape[last])}}, {b});
  b = r.reshape(b, with_inserted(with_entry(shape, last, width), last, panels));
  return r.emit({Primitive::materialize},
                {r.transpose(b, joined({range(0, last - 1), Shape{last, last - 1, last + 1}}))});
}

}  // namespace ramie::detail
