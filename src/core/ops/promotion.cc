#include "core/ops/promotion.h"

#include "core/tracing/callable.h"
#include "ramie/ops/elementwise.h"

namespace ramie::detail {
namespace {

WeakDType dtype_for(Primitive primitive, WeakDType dtype) {
  const Domain domain = domain_of(primitive);
  return domain == Domain::floats ? floating(dtype) : domain == Domain::inexact ? inexact(dtype) : dtype;
}

/// It is far less work than a complex division.
Array divided_by_real(const Array& z, const Array& divisor, WeakDType dtype) {
  return fused({z, divisor}, [&] {
    const Array whole = promote_to(z, dtype), by = promote_to(divisor, {real_dtype(dtype.dtype), dtype.weak});
    return make_complex(real(whole) / by, imag(whole) / by);
  });
}

}  // namespace

WeakDType common_dtype(std::span<const Array> arrays) {
  WeakDType common = weak_dtype(arrays.front());
  for (const Array& x : arrays) common = promote(common, weak_dtype(x));
  return common;
}

WeakDType floating(WeakDType dtype) {
  if (is_floating(dtype.dtype)) return dtype;
  if (is_complex(dtype.dtype) || dtype.dtype == prng_key) fail("needs real numbers, not {}", name_of(dtype.dtype));
  return {dtype.weak ? default_float() : itemsize(dtype.dtype) == 8 ? float64 : float32, dtype.weak};
}

Array promote_to(const Array& x, WeakDType dtype) {
  const ArrayData& data = data_of(x);
  if (data.type.dtype == dtype.dtype) return x;
  if (is_complex(data.type.dtype) && !is_complex(dtype.dtype))
    fail("{} would lose its imaginary part as {}; take real or abs", type_name(x), name_of(dtype.dtype));
  if (data.literal && data.type.weak && is_integer(data.type.dtype) && is_integer(dtype.dtype) &&
      !data.literal->exact.fits(dtype.dtype)) {
    fail<OverflowError>("{} does not fit in {}; convert the array with astype", data.literal->exact.to_string(),
                        name_of(dtype.dtype));
  }
  Array converted = convert(x, dtype);
  if (!data.literal && data.type.weak && is_integer(dtype.dtype) && is_integer(x.dtype()) &&
      itemsize(x.dtype()) > itemsize(default_int()) && itemsize(dtype.dtype) < 8) {
    // A number too large for the default type was traced.
    const attr::Message message{{"", fmt::format(" does not fit in {}", name_of(dtype.dtype))}};
    bind_all({Primitive::check, message}, std::array{all(astype(converted, x.dtype()) == x), x});
  }
  return converted;
}

Shape broadcast_shape(std::span<const Array> arrays) {
  Shape shape;
  for (const Array& x : arrays) {
    if (broadcast_into(shape, x.shape())) continue;
    std::string types;
    for (const Array& each : arrays) types += (types.empty() ? "" : " and ") + type_name(each);
    fail("shapes do not broadcast: {}", types);
  }
  return shape;
}

Array arithmetic(Primitive primitive, const Array& x) {
  return bind({primitive}, {promote_to(x, dtype_for(primitive, weak_dtype(x)))});
}

Array arithmetic(Primitive primitive, const Array& a, const Array& b) {
  const WeakDType dtype = dtype_for(primitive, promote(weak_dtype(a), weak_dtype(b)));
  if (primitive == Primitive::divide && is_complex(a.dtype()) && !is_complex(b.dtype()))
    return divided_by_real(a, b, dtype);
  if (type_of(a).rank() == 0 || type_of(b).rank() == 0 || type_of(a).shape == type_of(b).shape) {
    return bind({primitive}, {promote_to(a, dtype), promote_to(b, dtype)});
  }
  const Shape shape = broadcast_shape(std::array{a, b});
  return bind({primitive}, {broadcast_to(promote_to(a, dtype), shape), broadcast_to(promote_to(b, dtype), shape)});
}

Array fused(std::initializer_list<Array> operands, FunctionRef<Array()> work) {
  return fused_if_large(std::ranges::max(operands, {}, &Array::size).size(), work);
}

DType index_dtype(int64_t size) { return size > INT32_MAX ? int64 : default_int(); }

Array iota(DType dtype, int64_t size, int64_t trailing) {
  return reshape(bind({Primitive::iota, attr::Iota{dtype, size}}, {}), with_entry(Shape(trailing + 1, 1), 0, size));
}

Shape resolve(const Axes& axes, int64_t rank) { return axes.list ? normalize_axes(*axes.list, rank) : range(0, rank); }

}  // namespace ramie::detail
