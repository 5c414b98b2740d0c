#include "core/base/shape.h"

#include <fmt/ranges.h>

#include "core/base/error.h"

namespace ramie::detail {

std::string to_string(Sizes sizes) { return fmt::format("[{}]", fmt::join(sizes, ",")); }

Shape range(int64_t first, int64_t last) {
  Shape list;
  for (int64_t i = first; i < last; ++i) list.push_back(i);
  return list;
}

Shape part(Sizes list, int64_t first, int64_t last) {
  return {list.begin() + first, list.begin() + std::min<int64_t>(last, std::ssize(list))};
}

Shape joined(std::initializer_list<Sizes> lists) {
  Shape all;
  for (const Sizes list : lists) all.append(list);
  return all;
}

Shape with_entry(Shape list, int64_t position, int64_t value) {
  list[position] = value;
  return list;
}

Shape with_inserted(Shape list, int64_t position, int64_t value) {
  list.insert(list.begin() + position, value);
  return list;
}

Shape pick(Sizes list, Sizes positions) {
  Shape picked;
  for (const int64_t position : positions) picked.push_back(list[position]);
  return picked;
}

Shape other_axes(int64_t rank, Sizes axes) {
  Shape others;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!contains(axes, axis)) others.push_back(axis);
  }
  return others;
}

Shape inverse_permutation(Sizes permutation) {
  Shape inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i) inverse[permutation[i]] = i;
  return inverse;
}

Shape row_major_strides(Sizes shape) {
  Shape strides(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) strides[axis] = product(shape.subspan(axis + 1));
  return strides;
}

bool broadcast_into(Shape& a, Sizes b) {
  while (a.size() < b.size()) a.insert(a.begin(), 1);
  int64_t* size = a.end() - b.size();
  for (const int64_t other : b) {
    if (*size == 1) *size = other;
    if (other != 1 && other != *size) return false;
    ++size;
  }
  return true;
}

int64_t normalize_axis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail<IndexError>("axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Shape normalize_axes(Sizes axes, int64_t rank) {
  Shape normalized;
  for (const int64_t given : axes) {
    const int64_t axis = normalize_axis(given, rank);
    if (contains(normalized, axis)) fail("axis {} is repeated in {}", axis, to_string(axes));
    normalized.push_back(axis);
  }
  return normalized;
}

}  // namespace ramie::detail
