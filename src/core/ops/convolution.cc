#include "core/ir/type_rules.h"
#include "core/ops/positions.h"
#include "ramie/detail/function_ref.h"

namespace ramie {

using namespace detail;

namespace {

ExplicitPadding resolve_padding(const std::variant<Padding, ExplicitPadding>& padding, Sizes sizes, Sizes reach,
                                Sizes strides) {
  if (const auto* given = std::get_if<ExplicitPadding>(&padding)) {
    if (given->size() != sizes.size()) fail("the padding needs a pair for each of the {} spatial axes", sizes.size());
    return *given;
  }
  ExplicitPadding pairs(sizes.size());
  for (size_t axis = 0; axis < sizes.size() && std::get<Padding>(padding) == Padding::same; ++axis) {
    const int64_t total =
        std::max<int64_t>((ceil_div(sizes[axis], strides[axis]) - 1) * strides[axis] + reach[axis] - sizes[axis], 0);
    pairs[axis] = {total / 2, total - total / 2};
  }
  return pairs;
}

/// Pools one axis at a time, the last first, as a fold over shifted slices: those fuse, and so do their gradients.
Array pool(const Array& images, const PoolOptions& options, const Array& padding_value,
           FunctionRef<Array(const Array&, const Array&)> combine) {
  const int64_t rank = std::ssize(options.window);
  const int64_t first = images.ndim() - 1 - rank;
  if (first < 0)
    fail("{} has too few axes for a window of {} and channels", type_name(images), to_string(options.window));
  const Shape window = per_axis(options.window, rank, "the window");
  const Shape strides = per_axis(options.strides.empty() ? window : options.strides, rank, "strides");
  std::vector<PadWidth> widths(first);
  for (const auto& [before, after] :
       resolve_padding(options.padding, part(images.shape(), first, first + rank), window, strides)) {
    widths.push_back({before, after});
  }
  widths.emplace_back();

  Array x = pad(images, widths, padding_value);
  for (int64_t i = rank; i-- > 0;) {
    const int64_t outputs = convolved_size(x.shape()[first + i], window[i], strides[i], 1);
    const auto shifted = [&](int64_t offset) {
      return along(x, first + i, {offset, offset + outputs * strides[i], strides[i]});
    };
    Array folded = shifted(0);
    for (int64_t offset = 1; offset < window[i] && outputs > 0; ++offset) folded = combine(folded, shifted(offset));
    x = folded;
  }
  return x;
}

/// With spacing between the pixels and no stride, it is the gradient of a strided convolution in its images, which
/// need not multiply by the zeros between them.
Array as_image_gradient(const attr::Convolution& how, const Shape& spacing, const Array& images, const Array& kernel) {
  attr::Convolution other = how;
  other.result = attr::Convolution::image;
  other.strides.assign(spacing.begin(), spacing.end());
  for (size_t axis = 0; axis < spacing.size(); ++axis) {
    other.low[axis] = (kernel.shape()[axis] - 1) * how.dilation[axis] - how.low[axis];
    other.high[axis] = (kernel.shape()[axis] - 1) * how.dilation[axis] - how.high[axis];
  }
  return bind({Primitive::convolution, other}, {swapaxes(flip(kernel, range(0, kernel.ndim() - 2)), -1, -2), images});
}

/// With more taps than outputs, it is best computed as the gradient of a convolution in its kernel.
Array as_kernel_gradient(const attr::Convolution& how, const Array& images, const Array& kernel) {
  attr::Convolution other = how;
  other.result = attr::Convolution::kernel;
  other.shape = joined({part(how.shape, 1, images.ndim() - 1), Shape{how.shape[0], how.shape.back()}});
  std::swap(other.strides, other.dilation);
  return moveaxis(bind({Primitive::convolution, other}, {swapaxes(images, 0, -1), moveaxis(kernel, -2, 0)}), -2, 0);
}

}  // namespace

Array conv(const Operand& images, const Operand& kernel, const ConvOptions& options) {
  const Scope scope("conv", images.where);
  const int64_t rank = images.ndim() - 2;
  if (rank < 0 || kernel.ndim() != images.ndim()) {
    fail("needs images and a kernel of one rank, at least 2, not {} and {}", type_name(images), type_name(kernel));
  }
  if (options.groups < 1 || images.shape(-1) != kernel.shape(-2) * options.groups ||
      kernel.shape(-1) % options.groups != 0) {
    fail("the channels of {} do not suit the kernel {} in {} group(s)", type_name(images), type_name(kernel),
         options.groups);
  }
  const Shape strides = per_axis(options.strides, rank, "strides");
  const Shape dilation = per_axis(options.dilation, rank, "dilation");
  const Shape spacing = per_axis(options.input_dilation, rank, "input_dilation");
  const auto dilated = [](int64_t size, int64_t factor) { return std::max<int64_t>((size - 1) * factor + 1, 0); };
  Shape sizes;
  Shape reach;
  std::ranges::transform(part(images.shape(), 1), spacing, std::back_inserter(sizes), dilated);
  std::ranges::transform(kernel.shape(), dilation, std::back_inserter(reach), dilated);
  const ExplicitPadding padding = resolve_padding(options.padding, sizes, reach, strides);

  // The primitive only adds padding, so cropping and spacing out come first.
  attr::Convolution how{attr::Convolution::output,          {images.shape(0)}, {strides.begin(), strides.end()}, {}, {},
                        {dilation.begin(), dilation.end()}, options.groups};
  std::vector<PadWidth> widths(rank + 2);
  bool is_transposed = options.groups == 1 && product(spacing) > 1 && product(strides) == 1 && images.size() > 0;
  bool reads_all = options.groups == 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const auto [before, after] = padding[axis];
    const bool crops = before < 0 || after < 0;
    widths[axis + 1] = {crops ? before : 0, crops ? after : 0, spacing[axis] - 1};
    is_transposed = is_transposed && !crops && std::max(before, after) < reach[axis];
    reads_all = reads_all && (before + sizes[axis] + after - reach[axis]) % strides[axis] < dilation[axis];
    how.low.push_back(crops ? 0 : before);
    how.high.push_back(crops ? 0 : after);
    how.shape.push_back(
        convolved_size(before + sizes[axis] + after, kernel.shape()[axis], strides[axis], dilation[axis]));
  }
  how.shape.push_back(kernel.shape(-1));
  const WeakDType dtype = promote(weak_dtype(images), weak_dtype(kernel));
  const Array x = widened(promote_to(images, dtype)), w = widened(promote_to(kernel, dtype));
  const int64_t outputs = product(part(how.shape, 1, rank + 1));
  if (is_transposed && outputs > 0) return narrowed(as_image_gradient(how, spacing, x, w), dtype);
  if (reads_all && outputs > 0 && product(part(w.shape(), 0, rank)) > outputs)
    return narrowed(as_kernel_gradient(how, pad(x, widths), w), dtype);
  return narrowed(bind({Primitive::convolution, how}, {pad(x, widths), w}), dtype);
}

Array max_pool(const Operand& images, const PoolOptions& options) {
  const Scope scope("max_pool", images.where);
  const auto first_greatest = [](const Array& a, const Array& b) { return where((b > a) | isnan(b), b, a); };
  return pool(images, options, make_literal(Scalar::lowest(images.dtype()), images.dtype(), false), first_greatest);
}

Array avg_pool(const Operand& images, const PoolOptions& options) {
  const Scope scope("avg_pool", images.where);
  const Array real = as_inexact(images);
  const Array sums = pool(widened(real), options, 0, [](const Array& a, const Array& b) { return a + b; });
  return narrowed(sums / product(options.window), weak_dtype(real));
}

}  // namespace ramie
