#include "ramie/inference.h"

#include <bit>

#include "core/ops/promotion.h"
#include "ramie/ops.h"

// The values are [panels, groups, bytes of a group, width], and the scales [panels, groups, 1, width]. With 4 bits, a
// byte has a weight of the group's first half in its low bits, and one of the second in its high bits.

namespace ramie {
namespace {

using namespace detail;

constexpr int64_t kPanelWidth = 64, kGroupOfNibbles = 32;
constexpr int64_t kMostStreamedRows = 3;  // More are worth unpacking the matrix for.

/// One, or for 4 bits each half of the groups.
std::vector<Array> integers_of(const Quantized& weight) {
  if (!weight.values.defined() || weight.values.ndim() != 4 || weight.values.dtype() != int8)
    fail("the weight is not one that quantize made");
  if (weight.bits == 8) return {astype(weight.values, float32)};
  const Array words = astype(weight.values, int32);
  return {astype((words << 28) >> 28, float32), astype(words >> 4, float32)};
}

}  // namespace

Quantized quantize(const Operand& weight, const QuantizeOptions& options) {
  const Scope scope("quantize", weight.where);
  if (weight.ndim() != 2 || weight.size() == 0 || !is_floating(weight.dtype()))
    fail("needs a matrix of floats, not {}", type_name(weight));
  if (options.bits != 8 && options.bits != 4) fail("the bits must be 8 or 4, not {}", options.bits);
  if (options.group < 0 || options.group * options.bits % 8 != 0)
    fail("a group of {} weights of {} bits is no whole number of bytes", options.group, options.bits);
  const int64_t rows = weight.shape(0), columns = weight.shape(1);
  const int64_t group = options.group > 0   ? std::min(options.group, rows + rows % 2)
                        : options.bits == 8 ? rows
                                            : kGroupOfNibbles;
  const int64_t groups = ceil_div(rows, group), panels = ceil_div(columns, kPanelWidth);
  const Array padded = pad(astype(weight, float32), {{0, groups * group - rows}, {0, panels * kPanelWidth - columns}});
  const Array blocks = transpose(reshape(padded, {groups, group, panels, kPanelWidth}), {2, 0, 1, 3});
  const Array scales = max(abs(blocks), {2, true}) / (options.bits == 8 ? 127 : 7);
  const Array values = astype(round(blocks / where(scales == 0, 1, scales)), int8);
  if (options.bits == 8) return {values, scales, rows, columns, 8};
  const std::vector<Array> halves = split(values, 2, 2);
  return {(halves[0] & 15) | (halves[1] << 4), scales, rows, columns, 4};
}

Array dequantize(const Quantized& weight, SourceLocation where) {
  const Scope scope("dequantize", where);
  const Array blocks = transpose(concatenate(integers_of(weight), 2) * weight.scales, {1, 2, 0, 3});
  return slice(reshape(blocks, {blocks.shape(0) * blocks.shape(1), -1}), {0, 0}, {weight.rows, weight.columns});
}

Array quantized_matmul(const Operand& x, const Quantized& weight) {
  const Scope scope("quantized_matmul", x.where);
  const std::vector<Array> parts = integers_of(weight);
  if (x.ndim() == 0 || x.shape(-1) != weight.rows)
    fail("inner sizes differ: {} times a quantised [{},{}]", type_name(x), weight.rows, weight.columns);
  const int64_t count = x.size() / weight.rows, groups = weight.values.shape(1), bytes = weight.values.shape(2);
  if (count > kMostStreamedRows || count == 0) return matmul(x, dequantize(weight));
  const Array padded = pad(reshape(x, {count, -1}), {{}, {0, groups * bytes * std::ssize(parts) - weight.rows}});
  const std::vector<Array> inputs = split(reshape(padded, {count, 1, groups, -1, 1}), std::ssize(parts), 3);
  Array terms = inputs[0] * parts[0];
  if (parts.size() == 2) terms = terms + inputs[1] * parts[1];
  const Array rows = reshape(sum(sum(terms, {3, true}) * weight.scales, {{2, 3}}), {count, -1});
  return reshape(slice(rows, {0, 0}, {count, weight.columns}), with_entry(x.shape(), x.ndim() - 1, weight.columns));
}

int64_t bucket_length(int64_t length) {
  if (length < 0 || length > INT64_MAX / 2) fail("bucket_length: {} is no length", length);
  const auto power = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(std::max<int64_t>(length, 16)));
  return power > 16 && length <= power / 4 * 3 ? power / 4 * 3 : power;
}

Array pad_to_bucket(const Operand& x, int64_t axis, const Operand& value) {
  const Scope scope("pad_to_bucket", x.where);
  std::vector<PadWidth> widths(x.ndim());
  widths[normalize_axis(axis, x.ndim())].after = bucket_length(x.shape(axis)) - x.shape(axis);
  return pad(x, widths, value);
}

}  // namespace ramie
