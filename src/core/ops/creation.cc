#include "core/ops/promotion.h"
#include "core/tracing/devices.h"
#include "core/tracing/places.h"
#include "core/tracing/sharded.h"
#include "core/tracing/trace.h"
#include "core/tracing/varying.h"

namespace ramie {

using namespace detail;

namespace {

/// For each element of a matrix, how far it is above the main diagonal.
Array diagonal_offsets(int64_t rows, int64_t columns) {
  const DType dtype = index_dtype(std::max(rows, columns));
  return iota(dtype, columns) - iota(dtype, rows, 1);
}

Array diagonal_offsets(const Array& x) {
  if (x.ndim() < 2) fail("needs at least two axes, not {}", type_name(x));
  return diagonal_offsets(x.shape(-2), x.shape(-1));
}

/// A bound of a range, with all the digits that it was given with.
Scalar bound(const Array& x) {
  if (x.ndim() != 0) fail("a bound must be a scalar, not {}", type_name(x));
  return data_of(x).literal ? data_of(x).literal->exact : Scalar::load(x.dtype(), read(x).tensor.data);
}

}  // namespace

Array zeros(const Shape& shape, std::optional<DType> dtype, SourceLocation where) {
  const Scope scope("zeros", where);
  return full(shape, 0, dtype.value_or(default_float()));
}

Array ones(const Shape& shape, std::optional<DType> dtype, SourceLocation where) {
  const Scope scope("ones", where);
  return full(shape, 1, dtype.value_or(default_float()));
}

Array full(const Shape& shape, const Operand& value, std::optional<DType> dtype) {
  const Scope scope("full", value.where);
  return broadcast_to(dtype ? astype(promote_to(value, {*dtype, false}), *dtype) : Array(value), shape);
}

Array zeros_like(const Operand& x) { return full_like(x, 0); }
Array ones_like(const Operand& x) { return full_like(x, 1); }

Array full_like(const Operand& x, const Operand& value) {
  const Scope scope("full_like", x.where);
  const Array element = convert(promote_to(value, weak_dtype(x)), weak_dtype(x));
  const Type& type = type_of(x);
  if (type.resource) return filled(type, data_of(element).literal ? data_of(element).literal->element : Scalar::of(1));
  const ShardingData* sharding = data_of(x).sharding;
  if (!sharding || Trace::current() || element.ndim() > 0)
    return broadcast_to(moved(varied(beside(element, x), type.varying()), type.placement.memory), x.shape());
  Array block = broadcast_to(element, sharding->block_shape(x.shape()));
  return make_sharded(type, *sharding, [&](size_t /*own*/) { return block; });
}

Array arange(const Operand& stop, std::optional<DType> dtype) { return arange({0, stop.where}, stop, 1, dtype); }

Array arange(const Operand& start, const Operand& stop, const Operand& step, std::optional<DType> dtype) {
  const Scope scope("arange", start.where);
  const DType natural = common_dtype(std::array<Array, 3>{start, stop, step}).dtype;
  if (is_complex(natural)) fail("the bounds must be real; use linspace");
  const DType wide = is_floating(natural) ? float64 : int64;
  const auto value = [&](const Array& x) -> long double {
    return wide == int64 ? static_cast<long double>(bound(x).as<int64_t>()) : bound(x).as<double>();
  };
  const long double span = value(stop) - value(start);
  const double steps = wide == int64 ? static_cast<double>(std::ceil(span / value(step)))
                                     : std::ceil(static_cast<double>(span) / static_cast<double>(value(step)));
  if (!(std::fabs(steps) < 0x1p62)) {
    fail("there is no range from {} to {} by {}", bound(start).to_string(), bound(stop).to_string(),
         bound(step).to_string());
  }
  const auto count = std::max<int64_t>(static_cast<int64_t>(steps), 0);
  if (value(start) == 0 && value(step) == 1) return iota(dtype.value_or(natural), count);
  const auto exactly = [&](const Array& x) { return make_literal(bound(x), wide, false); };
  return astype(exactly(start) + exactly(step) * iota(wide, count), dtype.value_or(natural));
}

Array linspace(const Operand& start, const Operand& stop, int64_t count, const LinspaceOptions& options) {
  const Scope scope("linspace", start.where);
  if (count < 0) fail("the count must not be negative, but is {}", count);
  const std::array<Array, 2> ends = {start, stop};
  const DType dtype = options.dtype.value_or(inexact(common_dtype(ends)).dtype);
  // Blending the ends in float64 gives each of them exactly.
  const auto intervals = static_cast<double>(std::max<int64_t>(options.endpoint ? count - 1 : count, 1));
  const Array position = iota(float64, count, std::ssize(broadcast_shape(ends)));
  const DType wide = promote_types(common_dtype(ends).dtype, float64);
  const Array first = astype(start, wide);
  const Array last = astype(stop, wide);
  const Array values = where(position == intervals, last, first + position * ((last - first) / intervals));
  return astype(is_inexact(dtype) ? values : floor(values), dtype);
}

Array eye(int64_t rows, const EyeOptions& options, SourceLocation where) {
  const Scope scope("eye", where);
  return astype(diagonal_offsets(rows, options.columns.value_or(rows)) == options.diagonal,
                options.dtype.value_or(default_float()));
}

Array tril(const Operand& x, int64_t diagonal) {
  const Scope scope("tril", x.where);
  return where(diagonal_offsets(x) <= diagonal, x, false);
}

Array triu(const Operand& x, int64_t diagonal) {
  const Scope scope("triu", x.where);
  return where(diagonal_offsets(x) >= diagonal, x, false);
}

}  // namespace ramie
