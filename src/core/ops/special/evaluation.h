#pragma once

#include <numbers>

#include "core/ops/derivatives.h"
#include "core/tracing/nans.h"
#include "ramie/control_flow.h"
#include "ramie/special.h"

// Each function has several regions with a formula of their own. Each formula is given a harmless argument outside its
// region, so that no NaN comes into a gradient.
namespace ramie::special {

using namespace detail;
using std::numbers::pi;
using Formula = std::function<Array(const std::vector<Array>&)>;

/// `f` of the operands in 64 bits, rounded to their own width.
Array in_double(const char* name, const auto& f, const Operand& first, const auto&... rest) {
  const Scope scope(name, first.where);
  const auto evaluate = [&] {
    const auto operands = as_inexacts(first, rest...);
    const WeakDType own = weak_dtype(operands[0]);
    const Array y =
        std::apply([&](const auto&... x) { return f(astype(x, promote_types(own.dtype, float64))...); }, operands);
    return convert(y, {is_complex(y.dtype()) ? complex_dtype(own.dtype) : own.dtype, own.weak});
  };
  return watched_as_one({first, rest...}, [&] { return fused({first, rest...}, evaluate); });
}

/// The same for a function of real numbers alone.
Array of_reals(const char* name, const auto& f, const Operand& first, const auto&... rest) {
  return in_double(name, [&](const auto&... x) { return f(as_floating(x)...); }, first, rest...);
}

/// The slope of an elementwise function in one operand.
Array slope_of(const Formula& f, const std::vector<Array>& operands, size_t which);

/// An elementwise function that loops as long as its values need. Its slopes are such functions too, by forward mode,
/// so that reverse mode need not go through any loop.
Array looped(const Formula& f, const std::vector<Array>& operands);

/// `step(k, state)` for k from `count` down to 1, as floats: a series or a continued fraction from its far end.
template <class State>
State from_the_end(const Array& count, const State& last, const auto& step) {
  const auto counted = [&](const Array& done, const State& later) -> State {
    return step(astype(count - done, float64), later);
  };
  return ramie::fori_loop(0, count, as_library_code(counted), last);
}

/// So many terms as the neediest element takes.
inline Array term_count(const Array& each) { return astype(max(stop_gradient(each), {.initial = 0}), int32); }

}  // namespace ramie::special
