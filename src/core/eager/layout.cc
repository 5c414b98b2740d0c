#include <cstring>

#include "core/base/thread_pool.h"
#include "core/eager/kernels.h"

namespace ramie::detail::cpu {
namespace {

/// Some of a tensor's elements: the one at an index is at `offset + dot(index, strides)`.
struct Window {
  const Tensor& tensor;
  Shape strides = row_major_strides(tensor.shape());
  int64_t offset = 0;
};

struct Axis {
  int64_t size, source_stride, target_stride;
};

/// The axes, innermost first and at least one, with neighbours merged where both sides allow.
SmallVector<Axis, 5> merged_axes(Sizes shape, const Window& source, const Window& target) {
  SmallVector<Axis, 5> axes;
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    if (!axes.empty() && source.strides[i] == axes.back().size * axes.back().source_stride &&
        target.strides[i] == axes.back().size * axes.back().target_stride) {
      axes.back().size *= shape[i];
    } else {
      axes.push_back({shape[i], source.strides[i], target.strides[i]});
    }
  }
  if (axes.empty()) axes.push_back({1, 1, 1});
  return axes;
}

void copy(Sizes shape, const Window& source, const Window& target) {
  if (product(shape) == 0) return;
  const auto axes = merged_axes(shape, source, target);
  const Axis row = axes[0];
  visit_bytes(source.tensor.dtype(), [&]<class Word>() {
    parallel_for(product(shape) / row.size, row.size, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        const Word* from = source.tensor.as<Word>() + source.offset;
        Word* to = target.tensor.as<Word>() + target.offset;
        int64_t rest = index;
        for (const Axis& axis : std::span(axes).subspan(1)) {
          from += rest % axis.size * axis.source_stride;
          to += rest % axis.size * axis.target_stride;
          rest /= axis.size;
        }
        if (row.target_stride == 1 && row.source_stride == 1)
          std::copy_n(from, row.size, to);
        else if (row.target_stride == 1 && row.source_stride == 0)
          std::fill_n(to, row.size, *from);
        else
          for (int64_t i = 0; i < row.size; ++i) to[i * row.target_stride] = from[i * row.source_stride];
      }
    });
  });
}

}  // namespace

void copy_view(const Operation& op, const Tensor& x, const Tensor& result) {
  Window source{x};
  if (op.primitive == Primitive::broadcast) {
    for (size_t axis = 0; axis < x.shape().size(); ++axis) {
      if (x.shape()[axis] == 1) source.strides[axis] = 0;
    }
    source.strides = joined({Shape(result.shape().size() - x.shape().size(), 0), source.strides});
  } else if (op.primitive == Primitive::transpose) {
    source.strides = pick(source.strides, op.as<attr::Axes>().axes);
  } else if (op.primitive == Primitive::slice) {
    for (size_t axis = 0; axis < x.shape().size(); ++axis) {
      source.offset += op.as<attr::Slice>().start[axis] * source.strides[axis];
      source.strides[axis] *= op.as<attr::Slice>().step[axis];
    }
  } else {
    for (const int64_t axis : op.as<attr::Axes>().axes) {
      source.offset += (x.shape()[axis] - 1) * source.strides[axis];
      source.strides[axis] *= -1;
    }
  }
  copy(result.shape(), source, {result});
}

void pad(const attr::Pad& padding, const Tensor& x, const Tensor& result) {
  std::memset(result.data, 0, result.type->bytes());
  Window target{result};
  for (size_t axis = 0; axis < x.shape().size(); ++axis) target.offset += padding.low[axis] * target.strides[axis];
  copy(x.shape(), {x}, target);
}

void concatenate(int64_t axis, std::span<const Tensor> parts, const Tensor& result) {
  Window target{result};
  for (const Tensor& part : parts) {
    copy(part.shape(), {part}, target);
    target.offset += part.shape()[axis] * target.strides[axis];
  }
}

}  // namespace ramie::detail::cpu
