#include "core/tracing/complex/parts.h"

#include "ramie/control_flow.h"
#include "ramie/ops.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// An operation that is linear over the reals. Operands without an imaginary part are its indices or conditions.
Parts on_each_part(const Operation& op, std::span<const Parts> operands) {
  Arrays re, im;
  for (const Parts& z : operands) {
    re.push_back(z.re);
    im.push_back(z.im.defined() ? z.im : z.re);
  }
  return {bind_all(op, re)[0], bind_all(op, im)[0]};
}

Parts bilinear(const Operation& op, const Parts& z, const Parts& w) {
  return {bind(op, {z.re, w.re}) - bind(op, {z.im, w.im}), bind(op, {z.re, w.im}) + bind(op, {z.im, w.re})};
}

Parts combined(Primitive combiner, const Parts& z, const Parts& w) {
  return apply_to_parts({combiner}, std::array{z, w});
}

Parts converted(const Parts& z, DType to) {
  const auto cast = [&](const Array& x) { return bind({P::convert, attr::Cast{real_dtype(to)}}, {x}); };
  if (to == bool_) return {(z.re != 0) | (z.im != 0)};
  if (!is_complex(to)) return {cast(z.re)};
  return {cast(z.re), z.im.defined() ? cast(z.im) : zeros(z.re.shape(), real_dtype(to))};
}

Parts running(const attr::Cumulative& how, const Parts& z) {
  using Pair = std::array<Array, 2>;
  const auto combine = [&](const Pair& a, const Pair& b) {
    const auto [re, im] = combined(how.combiner, {a[0], a[1]}, {b[0], b[1]});
    return Pair{re, im};
  };
  const auto [re, im] = ramie::associative_scan(combine, Pair{z.re, z.im}, {how.axis, how.reverse});
  return {re, im};
}

/// An axis at a time.
Parts by_halves(const attr::Reduce& how, Parts z) {
  const Array identity = make_literal(identity_of(how.combiner, z.re.dtype()), z.re.dtype(), false);
  for (const int64_t axis : how.axes) {
    for (int64_t size = z.re.shape(axis); size != 1; size = z.re.shape(axis)) {
      std::vector<PadWidth> widths(z.re.ndim());
      widths[axis].after = size == 0 ? 2 : size % 2;
      const auto re = split(pad(z.re, widths, identity), 2, axis);
      const auto im = split(pad(z.im, widths, how.combiner == P::multiply ? Array(0) : identity), 2, axis);
      z = combined(how.combiner, {re[0], im[0]}, {re[1], im[1]});
    }
  }
  return {squeeze(z.re, how.axes), squeeze(z.im, how.axes)};
}

/// Updates that may share a place are combined one at a time.
Parts scattered_in_turn(const attr::Scatter& how, const Parts& z, const Array& indices, const Parts& updates) {
  const Shape batch = part(indices.shape(), 0, how.batch);
  const int64_t picks = product(part(indices.shape(), how.batch));
  const auto in_turn = [&](const Array& x) {
    return moveaxis(reshape(x, with_entry(z.re.shape(), how.axis, picks)), how.axis, 0);
  };
  using Pair = std::array<Array, 2>;
  const auto step = [&](const Pair& all, const std::array<Array, 3>& one) {
    const Parts old{all[0], all[1]}, place{one[0]};
    const Parts there = on_each_part({P::gather, attr::Gather{how.axis, how.batch}}, std::array{old, place});
    const auto [re, im] = on_each_part({P::scatter, attr::Scatter{how.axis, how.batch, P::select}},
                                       std::array{old, place, combined(how.combiner, there, {one[1], one[2]})});
    return std::pair{Pair{re, im}, std::nullopt};
  };
  const Array places = moveaxis(reshape(indices, with_inserted(batch, how.batch, picks)), -1, 0);
  const auto [re, im] =
      ramie::scan(step, Pair{z.re, z.im}, std::array{places, in_turn(updates.re), in_turn(updates.im)}).first;
  return {re, im};
}

/// By the real parts, and ties by the imaginary ones.
Array sorting_order(const attr::Argsort& how, const Parts& z) {
  const int64_t last = z.re.ndim() - 1;
  const Operation pick{P::gather, attr::Gather{last, last}};
  const Array by_im = bind({P::argsort, attr::Argsort{how.dtype, z.re.shape(last), how.descending}}, {z.im});
  return bind(pick, {by_im, bind({P::argsort, how}, {bind(pick, {z.re, by_im})})});
}

}  // namespace

Parts unpack(const Array& x) {
  if (x.dtype() == float64) return {x[{ellipsis, 0}], x[{ellipsis, 1}]};
  return {bitcast(astype(x, uint32), float32), bitcast(astype(x >> 32, uint32), float32)};
}

Array pack(const Parts& z) {
  if (z.re.dtype() == float64) return stack({z.re, z.im}, -1);
  return astype(bitcast(z.re, uint32), uint64) | astype(bitcast(z.im, uint32), uint64) << 32;
}

Parts apply_to_parts(const Operation& op, std::span<const Parts> operands) {
  if (op.primitive == P::constant) {
    const Scalar value = op.as<attr::Constant>().value;
    return {make_literal(value.real(), value.real().dtype, false),
            make_literal(value.imag(), value.real().dtype, false)};
  }
  if (op.primitive == P::iota) {
    const auto& how = op.as<attr::Iota>();
    return converted({bind({P::iota, attr::Iota{real_dtype(how.dtype), how.size}}, {})}, how.dtype);
  }
  const Parts &z = operands.front(), &w = operands.back();
  switch (op.primitive) {
    case P::imag: return {z.im};
    case P::make_complex: return {z.re, w.re};
    case P::convert: return converted(z, op.as<attr::Cast>().dtype);
    case P::multiply:
    case P::matmul:
    case P::convolution: return bilinear(op, z, w);
    case P::argsort: return {sorting_order(op.as<attr::Argsort>(), z)};
    case P::reduce:
      if (op.as<attr::Reduce>().combiner != P::add) return by_halves(op.as<attr::Reduce>(), z);
      break;
    case P::cumulative:
      if (op.as<attr::Cumulative>().combiner != P::add) return running(op.as<attr::Cumulative>(), z);
      break;
    case P::scatter:
      if (const auto& how = op.as<attr::Scatter>(); how.combiner != P::add && how.combiner != P::select)
        return scattered_in_turn(how, z, operands[1].re, w);
      break;
    case P::negative:
    case P::add:
    case P::subtract:
    case P::round: break;
    default:
      if (is_arithmetic(op.primitive)) return complex_function(op.primitive, z, w);
  }
  return on_each_part(op, operands);
}

}  // namespace ramie::detail
