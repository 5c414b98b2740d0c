#include "core/ops/special/evaluation.h"

#include "ramie/autodiff.h"

namespace ramie::special {

Array slope_of(const Formula& f, const std::vector<Array>& operands, size_t which) {
  const auto along_one = [&](const Array& x) {
    std::vector<Array> moved = operands;
    moved[which] = x;
    return f(moved);
  };
  return ramie::jvp(as_library_code(along_one), operands[which], ones_like(operands[which])).second;
}

Array looped(const Formula& f, const std::vector<Array>& operands) {
  using List = std::vector<Array>;
  // A plain number needs no slope.
  const Mask varies = mask_of(operands, [](const Array& x) { return !data_of(x).literal; });
  const Shape shape = broadcast_shape(operands);
  const Formula of_varying = [&](const List& own) { return f(spread(own, varies, filter(operands, ~varies))); };
  const auto rule = [&](const List& x, const List& dx) {
    const Array y = looped(of_varying, x);
    Array dy = zeros_like(y);
    for (size_t i = 0; i < x.size(); ++i)
      dy += dx[i] * looped([&](const List& at) { return slope_of(of_varying, at, i); }, x);
    return std::pair{y, dy};
  };
  List varying = filter(operands, varies);
  for (Array& x : varying) x = broadcast_to(x, shape);
  return with_derivative(of_varying, rule)(varying);
}

}  // namespace ramie::special
