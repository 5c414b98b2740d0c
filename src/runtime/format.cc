#include "runtime/format.h"

#include <fmt/format.h>

namespace ramie::detail {
namespace {

constexpr int64_t kLargestWhole = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 100;

class Formatter {
 public:
  Formatter(const Tensor& tensor, size_t indent)
      : tensor_(tensor), strides_(row_major_strides(tensor.shape())), indent_(indent) {}

  std::string format() {
    write(0, 0);  // Finds the width of the columns.
    text_.clear();
    write(0, 0);
    return text_;
  }

 private:
  std::string element(int64_t position) const {
    const DType dtype = tensor_.dtype();
    const Scalar value = Scalar::load(dtype, tensor_.as<std::byte>() + position * itemsize(dtype));
    return is_half(dtype) ? fmt::format("{:.4g}", value.as<float>()) : value.to_string();
  }

  void separate(size_t axis) {
    const size_t inner_axes = strides_.size() - axis - 1;
    const size_t line_start = text_.rfind('\n');
    const size_t column = line_start == std::string::npos ? indent_ + text_.size() : text_.size() - line_start;
    const size_t breaks = inner_axes > 0 ? inner_axes : column + width_ + 3 > kLineWidth ? 1 : 0;
    text_ += "," + std::string(breaks, '\n') + std::string(breaks > 0 ? indent_ + axis + 1 : 1, ' ');
  }

  void write(size_t axis, int64_t position) {
    if (axis == strides_.size()) {
      const std::string text = element(position);
      width_ = std::max(width_, text.size());
      text_ += fmt::format("{:>{}}", text, width_);
      return;
    }
    const int64_t size = tensor_.shape()[axis];
    const bool abridged = tensor_.type->size() > kLargestWhole && size > 2 * kEdgeItems;
    text_ += '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i > 0) separate(axis);
      if (abridged && i == kEdgeItems) {
        text_ += "...";
        i = size - kEdgeItems - 1;
      } else {
        write(axis + 1, position + i * strides_[axis]);
      }
    }
    text_ += ']';
  }

  const Tensor& tensor_;
  Shape strides_;
  size_t indent_;
  size_t width_ = 0;
  std::string text_;
};

}  // namespace

std::string format_elements(const Tensor& tensor, size_t indent) {
  return tensor.type->size() == 0 ? "[]" : Formatter(tensor, indent).format();
}

}  // namespace ramie::detail
