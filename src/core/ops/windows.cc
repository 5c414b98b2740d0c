#include "core/ir/type_rules.h"
#include "core/ops/positions.h"
#include "ramie/vmap.h"

namespace ramie {

using namespace detail;

namespace {

Primitive primitive_of(Combiner combiner) {
  using enum Primitive;
  return std::array{select, add, multiply, minimum, maximum}[static_cast<int>(combiner)];
}

/// The axes that every window covers whole go last, where they need no index.
class Windows {
 public:
  Windows(const Array& x, const Array& starts, const WindowAxes& axes, const Shape& sizes, OutOfRange out_of_range) {
    const int64_t rank = x.ndim(), batch_rank = starts.ndim() - 1;
    const Shape dropped = normalize_axes(joined({axes.collapsed, axes.array_batch}), rank);
    const Shape addressed = normalize_axes(joined({axes.indexed, axes.array_batch}), rank);
    const Shape kept = other_axes(rank, dropped);
    const auto fits = [](int64_t size, int64_t room) { return size >= 0 && size <= std::max<int64_t>(room, 1); };
    if (batch_rank < 0 || starts.shape(-1) != std::ssize(axes.indexed) || kept.size() != axes.window.size() ||
        !std::ranges::equal(sizes, x.shape(), fits) || product(pick(sizes, dropped)) > 1 ||
        pick(x.shape(), axes.array_batch) != pick(starts.shape(), normalize_axes(axes.index_batch, batch_rank)))
      fail("windows of {} at {} do not suit {} with these axes", to_string(sizes), type_name(starts), type_name(x));
    if (!is_integer(starts.dtype())) fail<IndexError>("indices must be integers, not {}", type_name(starts));

    Shape partial;
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (contains(addressed, axis) || sizes[axis] != x.shape()[axis] || axis == 0) partial.push_back(axis);
    }
    order_ = joined({partial, other_axes(rank, partial)});
    const Shape batch = part(starts.shape(), 0, batch_rank);
    const int64_t partial_rank = std::ssize(partial);
    const Array wide = reshape(is_unsigned(starts.dtype()) ? wrap_indices(starts, INT64_MAX) : astype(starts, int64),
                               joined({batch, Shape(partial_rank, 1), Shape{starts.shape(-1)}}));
    Arrays indices;
    Array is_inside = true;
    for (const int64_t axis : partial) {
      Array start = 0;
      if (const size_t k = std::ranges::find(addressed, axis) - addressed.begin(); k < axes.indexed.size()) {
        start = clip(wide[{ellipsis, k}], 0, x.shape()[axis] - sizes[axis]);
        is_inside = is_inside & (start == wide[{ellipsis, k}]);
      } else if (k < addressed.size()) {
        const int64_t partner = normalize_axis(axes.index_batch[k - axes.indexed.size()], batch_rank);
        start = iota(int64, x.shape()[axis], batch_rank - 1 - partner + partial_rank);
      }
      const Shape shape = joined({batch, pick(sizes, partial)});
      indices.push_back(broadcast_to(start + iota(int64, sizes[axis], partial_rank - 1 - std::ssize(indices)), shape));
    }
    if (out_of_range != OutOfRange::clamp && rank > 0) indices[0] = where(is_inside, indices[0], x.shape(0));
    positions_.emplace(transpose(x, order_), 0, indices, out_of_range);

    chosen_ = joined({batch, pick(sizes, order_)});
    to_windows_ =
        joined({range(0, batch_rank), pick(range(batch_rank, batch_rank + rank), inverse_permutation(order_))});
    windows_ = joined({batch, pick(sizes, kept)});
    own_axes_ = range(batch_rank, std::ssize(windows_));
    window_axes_ = axes.window;
  }

  Array read(const std::optional<Array>& fill_value) const {
    const Array all = broadcast_to(positions_->read(fill_value), chosen_);
    return moveaxis(reshape(transpose(all, to_windows_), windows_), own_axes_, window_axes_);
  }

  Array update(Primitive combiner, const Array& updates) const {
    const Array windows = moveaxis(updates, window_axes_, own_axes_);
    if (windows.shape() != windows_) fail("the updates {} do not suit the starts", type_name(updates));
    const Array values = transpose(reshape(windows, pick(chosen_, to_windows_)), inverse_permutation(to_windows_));
    return transpose(positions_->update(combiner, values), inverse_permutation(order_));
  }

 private:
  std::optional<Positions> positions_;
  Shape order_, chosen_, to_windows_, windows_, own_axes_, window_axes_;
};

using List = std::vector<Array>;

List each_of(const List& arrays, const auto& f) {
  List results;
  std::ranges::transform(arrays, std::back_inserter(results), f);
  return results;
}

}  // namespace

Array gather(const Operand& x, const Operand& starts, const WindowAxes& axes, const Shape& sizes,
             const ReadOptions& options) {
  const Scope scope("gather", x.where);
  return Windows(x, starts, axes, sizes, options.out_of_range.value_or(OutOfRange::clamp)).read(options.fill_value);
}

Array scatter(const Operand& x, const Operand& starts, const Operand& updates, const WindowAxes& axes,
              Combiner combiner, OutOfRange out_of_range) {
  const Scope scope("scatter", x.where);
  if (promote(weak_dtype(x), weak_dtype(updates)).dtype != x.dtype())
    fail("{} cannot hold {}; convert one of them with astype", type_name(x), type_name(updates));
  Shape sizes(x.ndim(), 1);
  const Shape kept = other_axes(x.ndim(), joined({axes.collapsed, axes.array_batch}));
  for (size_t i = 0; i < std::min(kept.size(), axes.window.size()); ++i) sizes[kept[i]] = updates.shape(axes.window[i]);
  return Windows(x, starts, axes, sizes, out_of_range)
      .update(primitive_of(combiner), promote_to(updates, weak_dtype(x)));
}

Array segment_reduce(const Operand& rows, const Operand& ids, int64_t count, Combiner combiner) {
  const Scope scope("segment_reduce", rows.where);
  if (ids.shape() != part(rows.shape(), 0, ids.ndim()))
    fail("{} has no id for each row of {}", type_name(ids), type_name(rows));
  const Type type{rows.dtype(), with_inserted(part(rows.shape(), ids.ndim()), 0, count)};
  const Positions places(filled(type, identity_of(primitive_of(combiner), type.dtype)), 0,
                         {where(ids < 0, count, wrap_indices(ids, count))}, OutOfRange::fill);
  return places.update(primitive_of(combiner), rows);
}

List reduce(const List& operands, const List& identities, const Reducer& f, const Shape& axes, SourceLocation where) {
  const Scope scope("reduce", where);
  if (operands.empty() || operands.size() != identities.size()) fail("needs an identity for each of its operands");
  const Shape& shape = operands[0].shape();
  const Shape reduced = normalize_axes(axes, std::ssize(shape)), kept = other_axes(std::ssize(shape), reduced);
  const int64_t lines = product(pick(shape, kept));
  List columns;
  for (const Array& x : operands) {
    const Array& identity = identities[columns.size()];
    if (x.shape() != shape || identity.ndim() > 0)
      fail("needs arrays of one shape and scalars, not {} and {}", type_name(x), type_name(identity));
    const Array own = reshape(transpose(x, joined({reduced, kept})), {product(pick(shape, reduced)), lines});
    columns.push_back(pad(own, {{1, 0}, {}}, identity));
  }
  // Neighbours are combined, so that the function need not commute.
  for (int64_t count = columns[0].shape(0); count > 1; count -= count / 2) {
    const auto every_other = [&](int64_t first) {
      return each_of(columns, [&](const Array& x) { return ravel(x[Slice{first, count - count % 2, 2}]); });
    };
    const List merged = ramie::vmap(f)(every_other(0), every_other(1));
    if (merged.size() != columns.size())
      fail("the function must give {} scalars, not {}", columns.size(), merged.size());
    for (size_t i = 0; i < merged.size(); ++i)
      columns[i] = concatenate({reshape(merged[i], {count / 2, lines}), columns[i][Slice{count - count % 2}]});
  }
  return each_of(columns, [&](const Array& x) { return reshape(x, pick(shape, kept)); });
}

Array sliding_windows(const Operand& x, const SlidingOptions& options, const Operand& filler) {
  const Scope scope("sliding_windows", x.where);
  const int64_t rank = x.ndim();
  const Shape window = per_axis(options.window, rank, "the window"),
              strides = per_axis(options.strides, rank, "strides");
  const Shape spacing = per_axis(options.input_dilation, rank, "input_dilation"),
              dilation = per_axis(options.dilation, rank, "dilation");
  if (!options.padding.empty() && std::ssize(options.padding) != rank)
    fail("the padding needs a pair for each of the {} axes", rank);
  std::vector<PadWidth> widths;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const auto [before, after] = options.padding.empty() ? std::pair<int64_t, int64_t>() : options.padding[axis];
    widths.push_back({before, after, spacing[axis] - 1});
  }
  Array all = pad(x, widths, filler);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t count = convolved_size(all.shape(axis), window[axis], strides[axis], dilation[axis]);
    const Array places = iota(int64, count, 1) * strides[axis] + iota(int64, window[axis]) * dilation[axis];
    all = window[axis] == 1 ? expand_dims(along(all, axis, {.step = strides[axis]}), -1)
                            : moveaxis(take(all, places, {axis, OutOfRange::clamp}), axis + 1, -1);
  }
  return all;
}

List reduce_window(const List& operands, const List& identities, const Reducer& f, const SlidingOptions& options,
                   SourceLocation where) {
  const Scope scope("reduce_window", where);
  if (operands.empty() || operands.size() != identities.size()) fail("needs an identity for each of its operands");
  List windows;
  for (const Array& x : operands) windows.push_back(sliding_windows(x, options, identities[windows.size()]));
  return reduce(windows, identities, f, range(operands[0].ndim(), windows[0].ndim()));
}

}  // namespace ramie
