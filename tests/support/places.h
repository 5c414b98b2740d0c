#pragma once

#include "support/on_each_device.h"

namespace ramie::testing {

/// The places of the launches that have one of the ops.
inline std::vector<std::string> places_of(const Profile& profile, const std::vector<std::string>& ops) {
  std::vector<std::string> places;
  for (const Launch& launch : profile.launches()) {
    if (std::ranges::find_first_of(launch.ops, ops) != launch.ops.end()) places.push_back(launch.place);
  }
  return places;
}

/// On a GPU several may share a launch.
inline int64_t products_in(const Profile& profile) {
  int64_t count = 0;
  for (const Launch& launch : profile.launches()) count += std::ranges::count(launch.ops, "matmul");
  return count;
}

inline auto all_on(const char* place) {
  return ::testing::AllOf(::testing::Not(::testing::IsEmpty()), ::testing::Each(place));
}

/// The size of each transfer to a place.
inline std::vector<size_t> bytes_sent_to(const Profile& profile, const std::string& place) {
  std::vector<size_t> sizes;
  for (const Transfer& transfer : profile.transfers()) {
    if (transfer.target == place) sizes.push_back(transfer.bytes);
  }
  return sizes;
}

}  // namespace ramie::testing
