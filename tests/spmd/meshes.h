#pragma once

#include <ramie/spmd.h>

#include "support/compare.h"

namespace ramie::testing {

/// The four devices in a row, and as a square. Two processes each have one half of "i", or one row.
inline Mesh line() { return make_mesh({4}, "i"); }
inline Mesh square_mesh() { return make_mesh({2, 2}, {"x", "y"}); }

/// `f` with every argument and result split along its first axis.
template <class F>
auto on_line(F f, bool check_vma = true) {
  return shard_map(std::move(f), {line(), P("i"), P("i"), check_vma});
}

inline Array counting(const Shape& shape) {
  return arange(placeholder(shape, float32).size(), float32).reshape(shape) + 1;
}

inline PartitionSpec spec_of(const Array& x) { return sharding_of(x).value().spec; }

/// How often this process's first device does an operation.
inline int64_t count_of(const Profile& profile, const std::string& op) {
  return std::ranges::count(profile.launches(), std::vector{op}, &Launch::ops) / std::ssize(local_devices());
}

inline size_t bytes_moved(const Profile& profile) {
  size_t bytes = 0;
  for (const Transfer& transfer : profile.transfers()) bytes += transfer.bytes;
  return bytes;
}

}  // namespace ramie::testing
