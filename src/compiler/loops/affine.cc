#include "compiler/loops/affine.h"

#include <fmt/format.h>

namespace ramie::detail {

Affine& Affine::add(const Affine& other, int64_t factor) {
  offset += other.offset * factor;
  for (size_t loop = 0; loop < steps.size(); ++loop) steps[loop] += other.steps[loop] * factor;
  return *this;
}

int64_t Affine::least(const Shape& extents) const {
  int64_t value = offset;
  for (size_t loop = 0; loop < steps.size(); ++loop) value += std::min<int64_t>(steps[loop], 0) * (extents[loop] - 1);
  return value;
}

int64_t Affine::greatest(const Shape& extents) const {
  int64_t value = offset;
  for (size_t loop = 0; loop < steps.size(); ++loop) value += std::max<int64_t>(steps[loop], 0) * (extents[loop] - 1);
  return value;
}

std::string Affine::to_string() const {
  std::string text;
  for (size_t loop = 0; loop < steps.size(); ++loop) {
    if (steps[loop] != 0)
      text += steps[loop] == 1 ? fmt::format("i{} + ", loop) : fmt::format("{}*i{} + ", steps[loop], loop);
  }
  return offset == 0 && !text.empty() ? text.substr(0, text.size() - 3) : text + std::to_string(offset);
}

Affine row_major(const Shape& extents, const Mask& counted) {
  Affine address{0, Shape(extents.size(), 0)};
  int64_t stride = 1;
  for (size_t loop = extents.size(); loop-- > 0;) {
    if (counted.empty() || counted[loop]) address.steps[loop] = std::exchange(stride, stride * extents[loop]);
  }
  return address;
}

std::vector<int64_t> at_each_turn(const Affine& address, const Shape& extents) {
  std::vector<int64_t> all = {address.offset};
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    for (const int64_t outer : std::exchange(all, {})) {
      for (int64_t i = 0; i < extents[loop]; ++i) all.push_back(outer + i * address.steps[loop]);
    }
  }
  return all;
}

Position each_element(const Shape& shape) {
  Position position(shape.size(), {0, Shape(shape.size(), 0)});
  for (size_t axis = 0; axis < shape.size(); ++axis) position[axis].steps[axis] = shape[axis] > 1;
  return position;
}

Affine address_of(const Position& position, const Shape& shape, size_t loops) {
  Affine address{0, Shape(loops, 0)};
  const Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) address.add(position[axis], strides[axis]);
  }
  return address;
}

Mapping position_at(Affine address, const Shape& shape, const Shape& extents) {
  // Divides by each size in turn. The terms that are multiples of it go on; the others must stay below it together.
  Position position(shape.size(), {0, Shape(extents.size(), 0)});
  for (size_t axis = shape.size(); axis-- > 0;) {
    const int64_t size = shape[axis];
    Affine& rest = position[axis];
    if (product(part(shape, 0, static_cast<int64_t>(axis))) == 1) {
      rest = std::move(address);
      break;
    }
    for (size_t loop = 0; loop < extents.size(); ++loop) {
      const int64_t step = address.steps[loop];
      address.steps[loop] = step % size == 0 ? step / size : 0;
      if (step % size == 0) continue;
      const int64_t inner = size / std::abs(step);
      if (size % step == 0 && extents[loop] > inner && extents[loop] % inner == 0) return LoopSplit{loop, inner};
      rest.steps[loop] = step;
    }
    const int64_t least = rest.least(extents);
    rest.offset = ((address.offset + least) % size + size) % size - least;
    if (rest.greatest(extents) >= size) return {};
    address.offset = (address.offset - rest.offset) / size;
  }
  return position;
}

Mapping through_view(const Operation& view, const Shape& operand, const Shape& result, Position position,
                     const Shape& extents) {
  const Affine zero{0, Shape(extents.size(), 0)};
  switch (view.primitive) {
    case Primitive::reshape: return position_at(address_of(position, result, extents.size()), operand, extents);
    case Primitive::broadcast:
      position = tail(position, result.size() - operand.size());
      for (size_t axis = 0; axis < operand.size(); ++axis) {
        if (operand[axis] == 1) position[axis] = zero;
      }
      break;
    case Primitive::transpose: {
      const Position permuted = position;
      for (size_t axis = 0; axis < operand.size(); ++axis) position[view.as<attr::Axes>().axes[axis]] = permuted[axis];
      break;
    }
    case Primitive::windows: {
      const auto& how = view.as<attr::Windows>();
      const auto at = position.begin() + how.axis;
      *at = Affine{how.start, zero.steps}.add(at[0], how.stride).add(at[1], how.dilation);
      position.erase(at + 1);
      break;
    }
    case Primitive::slice:
      for (size_t axis = 0; axis < operand.size(); ++axis) {
        position[axis] = Affine{view.as<attr::Slice>().start[axis], zero.steps}.add(position[axis],
                                                                                    view.as<attr::Slice>().step[axis]);
      }
      break;
    default:
      for (const int64_t axis : view.as<attr::Axes>().axes)
        position[axis] = Affine{operand[axis] - 1, zero.steps}.add(position[axis], -1);
  }
  return position;
}

}  // namespace ramie::detail
