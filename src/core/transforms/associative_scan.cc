#include "core/ops/positions.h"
#include "core/tracing/trace.h"
#include "core/tracing/trees.h"
#include "ramie/control_flow.h"

namespace ramie::detail {
namespace {

/// Scans the totals of neighbouring pairs, which gives every second result, and then fills in the others.
struct Scanner {
  Tree run(const Tree& xs, int64_t length) const {
    if (length < 2) return xs;
    const Tree odd = run(combined(every(xs, {0, length - 1, 2}), every(xs, {1, length, 2})), length / 2);
    const Tree even = combined(every(odd, {0, (length - 1) / 2}), every(xs, {2, length, 2}));
    Tree all = every(xs, {0, 1});
    for (size_t i = 0; i < all.leaves.size(); ++i)
      all.leaves[i] = interleaved(concatenate({all.leaves[i], even.leaves[i]}, axis), odd.leaves[i]);
    return all;
  }

  Tree every(Tree xs, const Slice& slice) const {
    for (Array& x : xs.leaves) x = along(x, axis, slice);
    return xs;
  }

  Tree combined(const Tree& a, const Tree& b) const {
    return {a.structure, conform(call_user(f, Tree::sequence({a, b})), "the result", a.structure, types_of(a.leaves),
                                 "the elements")};
  }

  /// `a` is as long as `b`, or one longer.
  Array interleaved(const Array& a, const Array& b) const {
    const int64_t own = normalize_axis(axis, a.ndim());
    const int64_t pairs = b.shape(own);
    const Array both = reshape(stack({along(a, axis, {0, pairs}), b}, own + 1), with_entry(b.shape(), own, 2 * pairs));
    return a.shape(own) == pairs ? both : concatenate({both, along(a, axis, {pairs})}, own);
  }

  Function f;
  int64_t axis;
};

}  // namespace

Tree associative_scan(Function f, Tree elements, const AssociativeScanOptions& options, SourceLocation where) {
  const Scope scope("associative_scan", where);
  if (elements.leaves.empty()) return elements;
  const int64_t length = elements.leaves[0].shape(options.axis);
  for (const Array& x : elements.leaves) {
    if (x.shape(options.axis) != length)
      fail("{} and {} differ along axis {}", type_name(elements.leaves[0]), type_name(x), options.axis);
  }
  const Scanner scanner{f, options.axis};
  const Slice order{.step = options.reverse ? -1 : 1};
  return scanner.every(scanner.run(scanner.every(std::move(elements), order), length), order);
}

}  // namespace ramie::detail
