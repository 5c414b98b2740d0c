#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <string>
#include <vector>

namespace ramie::detail {

/// One flag for each item of a list, such as which inputs of a program are batched.
using Mask = std::vector<bool>;

inline bool any(const Mask& mask) { return std::ranges::find(mask, true) != mask.end(); }
inline std::size_t count(const Mask& mask) { return std::ranges::count(mask, true); }

inline Mask operator~(Mask mask) {
  mask.flip();
  return mask;
}

inline Mask operator|(Mask a, const Mask& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = a[i] || b[i];
  return a;
}

inline Mask operator&(const Mask& a, const Mask& b) { return ~(~a | ~b); }

/// "0110": a mask as part of a cache key.
inline std::string to_string(const Mask& mask) {
  std::string text;
  for (const bool flag : mask) text += flag ? '1' : '0';
  return text;
}

template <class List, class Predicate>
Mask mask_of(const List& list, const Predicate& predicate) {
  Mask mask;
  for (const auto& item : list) mask.push_back(predicate(item));
  return mask;
}

/// The items whose flag is set.
template <class List>
List filter(const List& list, const Mask& mask) {
  List kept;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i]) kept.push_back(list[i]);
  }
  return kept;
}

/// The inverse of `filter`: the items go where the flag is set, and `others`, or defaults, elsewhere.
template <class List>
List spread(const List& items, const Mask& mask, const List& others = {}) {
  List all;
  std::size_t item = 0;
  std::size_t other = 0;
  for (const bool flag : mask) {
    all.push_back(flag ? items[item++] : others.empty() ? typename List::value_type() : others[other++]);
  }
  return all;
}

template <class List, class... Rest>
List concat(List list, const Rest&... rest) {
  (std::ranges::copy(rest, std::back_inserter(list)), ...);
  return list;
}

/// The first `count` items.
template <class List>
List head(const List& list, std::size_t count) {
  return List(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(count));
}

/// All but the first `count` items.
template <class List>
List tail(const List& list, std::size_t count) {
  return List(list.begin() + static_cast<std::ptrdiff_t>(count), list.end());
}

}  // namespace ramie::detail
