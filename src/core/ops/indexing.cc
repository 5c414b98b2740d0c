#include "core/ops/positions.h"
#include "core/tracing/trace.h"

// NumPy's indexing. Slices and known positions are views; the rest comes down to `Positions`.

namespace ramie {

using namespace detail;

namespace {

/// What an index takes from one axis: a range, or else an array of positions.
struct Term {
  int64_t start = 0, count = 0, step = 1;
  Array positions = {};
};

Term resolve_slice(const Slice& slice, int64_t size) {
  if (slice.step == 0) fail<IndexError>("a slice's step must not be zero");
  const int64_t step = std::clamp(slice.step, -size - 1, size + 1);
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<int64_t> given, bool at_top) {
    return !given ? lowest + (at_top ? size : 0)
                  : std::clamp(*given < 0 ? *given + size : *given, lowest, lowest + size);
  };
  const int64_t start = bound(slice.start, step < 0);
  const int64_t distance = (bound(slice.stop, step > 0) - start) * (step > 0 ? 1 : -1);
  if (distance <= 0) return {};
  return {start, ceil_div(distance, std::abs(step)), step};
}

/// The positions, along each axis, of a mask's true elements.
std::vector<Array> true_positions(const Array& mask) {
  if (!Trace::has_value(mask)) {
    fail<TracerError>("a traced mask would make the result's shape depend on values; use where instead");
  }
  const std::vector<bool> flags = mask.to_vector<bool>();
  const Shape strides = row_major_strides(mask.shape());
  std::vector<Array> positions;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    std::vector<int64_t> found;
    for (int64_t i = 0; i < std::ssize(flags); ++i) {
      if (flags[i]) found.push_back(i / strides[axis] % mask.shape()[axis]);
    }
    positions.push_back(array(std::move(found)));
  }
  return positions;
}

/// An index expression with one term for each axis. `newaxis` is an axis of size 1 that is first given to the array.
class Indexer {
 public:
  Indexer(const Array& x, const Indices& indices) {
    int64_t consumed = 0;
    int ellipses = 0;
    for (const Index& index : indices.items) {
      const auto* positions = std::get_if<Array>(&index);
      consumed += positions && positions->dtype() == bool_ ? positions->ndim()
                                                           : positions || std::holds_alternative<Slice>(index);
      ellipses += std::holds_alternative<Ellipsis>(index);
    }
    if (consumed > x.ndim()) fail<IndexError>("{} indices are too many for {}", consumed, type_name(x));
    if (ellipses > 1) fail<IndexError>("an index can have only one ellipsis");

    shape_ = x.shape();
    bool after_array = false;
    for (const Index& index : indices.items) {
      if (const auto* positions = std::get_if<Array>(&index)) {
        scattered_ = scattered_ || (!after_array && has_arrays());
        add_array(*positions);
      } else if (const auto* slice = std::get_if<Slice>(&index)) {
        terms_.push_back(resolve_slice(*slice, shape_[terms_.size()]));
      } else if (std::holds_alternative<NewAxis>(index)) {
        add_axis();
        add_whole(1);
      } else {
        add_whole(x.ndim() - consumed);
      }
      after_array = std::holds_alternative<Array>(index);
    }
    add_whole(std::ssize(shape_) - std::ssize(terms_));
    x_ = reshape(x, shape_);
  }

  Array read(const ReadOptions& options) {
    if (!options.out_of_range) require_numbers_in_range();
    const Shape dropped = take_known_positions();
    Shape start;
    Shape stop;
    Shape step;
    Shape reversed;
    for (Term& term : terms_) {
      const int64_t last = term.start + (term.count - 1) * term.step;
      if (term.step < 0) reversed.push_back(std::ssize(start));
      start.push_back(term.count == 0 ? 0 : std::min(term.start, last));
      stop.push_back(term.count == 0 ? 0 : std::max(term.start, last) + 1);
      step.push_back(std::abs(term.step));
      term = {0, term.count, 1, term.positions};
    }
    x_ = flip(slice(x_, start, stop, step), reversed);
    return has_arrays() ? locate(options.out_of_range.value_or(OutOfRange::clamp)).read(options.fill_value)
                        : squeeze(x_, dropped);
  }

  Array update(Primitive combiner, const Array& values, std::optional<OutOfRange> out_of_range) const {
    if (!out_of_range) require_numbers_in_range();
    const auto fitted = [&](const Shape& target) {
      Shape shape = values.shape();
      while (shape.size() > target.size() && shape[0] == 1) shape.erase(shape.begin());
      return broadcast_to(reshape(promote_to(values, weak_dtype(x_)), shape), target);
    };
    if (const std::optional<Shape> block = large_block()) return with_block(x_, combiner, fitted(*block));
    const Positions positions = locate(out_of_range.value_or(OutOfRange::fill));
    return positions.update(combiner, fitted(positions.shape()));
  }

 private:
  void require_numbers_in_range() const {
    for (const Term& term : terms_) {
      if (!term.positions.defined() || !data_of(term.positions).literal || !is_integer(term.positions.dtype()))
        continue;
      const auto position = term.positions.item<double>(), size = static_cast<double>(term.count);
      if (position < -size || position >= size)
        fail<IndexError>("index {} is out of range for axis {} of {}", position, &term - terms_.data(), type_name(x_));
    }
  }

  /// The shape of what is selected, if it is one block and so much of the array that writing all of that is quicker.
  std::optional<Shape> large_block() const {
    Shape block;
    for (const Term& term : terms_) {
      if (term.positions.defined() || term.step != 1 || term.count == 0) return {};
      block.push_back(term.count);
    }
    return 4 * product(block) >= x_.size() ? std::optional(block) : std::nullopt;
  }

  Array with_block(const Array& x, Primitive combiner, const Array& block, int64_t axis = 0) const {
    if (axis == x.ndim()) return combiner == Primitive::select ? block : arithmetic(combiner, x, block);
    const int64_t start = terms_[axis].start;
    if (terms_[axis].count == x.shape()[axis]) return with_block(x, combiner, block, axis + 1);
    std::vector<Array> parts = split_at(x, {start, start + terms_[axis].count}, axis);
    parts[1] = with_block(parts[1], combiner, block, axis + 1);
    return concatenate(parts, axis);
  }

  bool has_arrays() const { return std::ranges::any_of(terms_, &Array::defined, &Term::positions); }
  void add_axis() { shape_.insert(shape_.begin() + terms_.size(), 1); }

  void add_whole(int64_t axes) {
    while (axes-- > 0) terms_.push_back({.count = shape_[terms_.size()]});
  }

  void add_array(const Array& index) {
    if (index.dtype() != bool_) return terms_.push_back({.count = shape_[terms_.size()], .positions = index});
    if (index.ndim() == 0) {
      add_axis();
      return add_array(reshape(Trace::value_of(index), {1}));
    }
    if (index.shape() != part(shape_, std::ssize(terms_), std::ssize(terms_) + index.ndim())) {
      fail<IndexError>("the mask {} does not match the axes that it indexes in {}", type_name(index),
                       to_string(shape_));
    }
    for (const Array& positions : true_positions(index)) add_array(positions);
  }

  /// If all positions are plain numbers within range, makes them slices, and returns the axes to drop afterwards.
  Shape take_known_positions() {
    std::vector<Term> terms = terms_;
    Shape dropped;
    for (Term& term : terms) {
      if (!term.positions.defined()) continue;
      if (!data_of(term.positions).literal || !is_integer(term.positions.dtype())) return {};
      const auto position = term.positions.item<double>();
      if (position < static_cast<double>(-term.count) || position >= static_cast<double>(term.count)) return {};
      term = {.start = static_cast<int64_t>(position) + (position < 0 ? term.count : 0), .count = 1};
      dropped.push_back(&term - terms.data());
    }
    terms_ = std::move(terms);
    return dropped;
  }

  Positions locate(OutOfRange out_of_range) const {
    const auto is_whole = [&](int64_t axis) {
      return !terms_[axis].positions.defined() && terms_[axis].step == 1 && terms_[axis].count == x_.shape()[axis];
    };
    int64_t first = 0;
    int64_t last = x_.ndim();
    while (first < last && !scattered_ && is_whole(first)) ++first;
    while (first < last && is_whole(last - 1)) --last;

    // The arrays are broadcast together. Their axes stand in their place if they are neighbours, and else come first.
    Arrays arrays;
    int64_t ranges = 0;
    int64_t ranges_before = 0;
    for (const Term& term : std::span(terms_).subspan(first, last - first)) {
      if (term.positions.defined())
        arrays.push_back(term.positions);
      else
        ++ranges;
      if (arrays.empty() && !scattered_) ranges_before = ranges;
    }
    const int64_t array_rank = std::ssize(broadcast_shape(arrays));

    Arrays indices;
    int64_t seen = 0;
    for (const Term& term : std::span(terms_).subspan(first, last - first)) {
      if (term.positions.defined()) {
        indices.push_back(reshape(term.positions, joined({term.positions.shape(), Shape(ranges - ranges_before, 1)})));
      } else {
        ++seen;
        const Array steps =
            iota(index_dtype(x_.size()), term.count, ranges - seen + (seen <= ranges_before ? array_rank : 0));
        indices.push_back(term.start + term.step * steps);
      }
    }
    return {x_, first, indices, out_of_range};
  }

  Shape shape_;
  Array x_;
  std::vector<Term> terms_;
  bool scattered_ = false;  ///< Something else stands between two of the arrays.
};

Array update(const char* name, const Array& x, const Indices& indices, Primitive combiner, const Operand& values,
             std::optional<OutOfRange> out_of_range) {
  const Scope scope(name, values.where);
  if (!is_inexact(x.dtype()) && is_inexact(values.dtype())) {
    fail("{} cannot hold {}; convert one of them with astype", type_name(x), type_name(values));
  }
  // `zeros` is float32 unless it is told, and must not round doubles.
  const bool widens = real_dtype(x.dtype()) == float32 && real_dtype(values.dtype()) == float64 && !values.weak();
  const Array target = widens ? astype(x, promote_types(x.dtype(), float64)) : x;
  return reshape(Indexer(target, indices).update(combiner, values, out_of_range), x.shape());
}

}  // namespace

Array Array::operator[](const Indices& indices) const { return at(indices).get(); }
Selection Array::at(const Indices& indices) const { return {*this, indices}; }

Array Selection::get(const ReadOptions& options) const {
  const Scope scope("index", indices_.where);
  return Indexer(x_, indices_).read(options);
}

Array Selection::set(const Operand& values, std::optional<OutOfRange> out_of_range) const {
  return update("at.set", x_, indices_, Primitive::select, values, out_of_range);
}
Array Selection::add(const Operand& values, std::optional<OutOfRange> out_of_range) const {
  return update("at.add", x_, indices_, Primitive::add, values, out_of_range);
}
Array Selection::multiply(const Operand& values, std::optional<OutOfRange> out_of_range) const {
  return update("at.multiply", x_, indices_, Primitive::multiply, values, out_of_range);
}
Array Selection::min(const Operand& values, std::optional<OutOfRange> out_of_range) const {
  return update("at.min", x_, indices_, Primitive::minimum, values, out_of_range);
}
Array Selection::max(const Operand& values, std::optional<OutOfRange> out_of_range) const {
  return update("at.max", x_, indices_, Primitive::maximum, values, out_of_range);
}

}  // namespace ramie
