#include "core/ops/promotion.h"
#include "ramie/control_flow.h"
#include "ramie/vmap.h"

namespace ramie::detail {
namespace {

Tree with_each_leaf(Tree tree, FunctionRef<Array(const Array&)> change) {
  for (Array& x : tree.leaves) x = change(x);
  return tree;
}

}  // namespace

Tree map(Function f, const Tree& xs, const MapOptions& options, SourceLocation where) {
  if (!options.batch_size) {
    const auto step = [&](const Tree& both) {
      return Tree::sequence({Tree::sequence({}), f(Tree::sequence({both.children()[1]}))});
    };
    return detail::scan(step, Tree::sequence({Tree::sequence({}), xs}), {}, where).children()[1];
  }
  const auto at_once = [&](const Tree& arguments) { return detail::vmap(f, arguments, {}, where); };
  const int64_t each = *options.batch_size;
  const int64_t length = xs.leaves.empty() || xs.leaves[0].ndim() == 0 ? 0 : xs.leaves[0].shape(0);
  const auto has_length = [&](const Array& x) { return x.ndim() > 0 && x.shape(0) == length; };
  if (each <= 0 || each >= length || !std::ranges::all_of(xs.leaves, has_length)) return at_once(Tree::sequence({xs}));

  const int64_t whole = length - length % each;
  const auto in_batches = [&](const Array& x) {
    return reshape(x[Slice{0, whole}], joined({Shape{whole / each, each}, part(x.shape(), 1)}));
  };
  Tree ys = with_each_leaf(detail::map(at_once, with_each_leaf(xs, in_batches), {}, where),
                           [&](const Array& y) { return reshape(y, with_entry(part(y.shape(), 1), 0, whole)); });
  if (whole == length) return ys;
  const Tree rest = at_once(Tree::sequence({with_each_leaf(xs, [&](const Array& x) { return x[Slice{whole}]; })}));
  for (size_t i = 0; i < ys.leaves.size(); ++i) ys.leaves[i] = concatenate({ys.leaves[i], rest.leaves[i]}, 0, where);
  return ys;
}

}  // namespace ramie::detail
