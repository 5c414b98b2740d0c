#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ramie/array.h"
#include "ramie/detail/function_ref.h"
#include "ramie/detail/hash.h"

// Ceres has an object for each residual, with its data inside, and a batch needs one function of that data. So each
// object is skimmed: run along all its paths with a scalar that computes nothing, but lists the doubles that it meets
// and hashes what is done with them. The first object is then traced, with data in the place of the doubles that vary.

namespace ramie::detail {

/// What the scalars of this thread do while it lives.
struct Tape {
  using StandIns = std::unordered_map<std::uint64_t, Array>;  ///< For doubles, by their places.
  static inline thread_local Tape* current = nullptr;

  Tape() { current = this; }
  ~Tape() { current = outer; }
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;

  static bool is_skimming() { return current && current->skims; }

  /// `truth` is asked only if the scalars compute.
  bool decide(std::uint64_t condition, const Array& truth) {
    if (skims && tests == answers.size()) extend();
    const bool answer = skims ? answers[tests++] : static_cast<bool>(truth);
    place = hash_combine(place, 1 + answer);
    shape = hash_combine(shape, condition);
    return answer;
  }
  void extend();

  Tape* outer = current;
  bool skims = false;
  std::uint64_t place = 0;  ///< A hash of the path so far, which names the last double.
  std::uint64_t shape = 0;  ///< A hash of the conditions and the results.
  std::vector<char> answers;
  std::size_t tests = 0;
  std::vector<double> numbers;
  std::vector<std::uint64_t>* places = nullptr;  ///< If it is set, it gets that of each number.
  StandIns stand_ins;
};

/// The doubles that differ among some objects.
struct Skimmed {
  Array data;                                                   ///< A row for each object.
  std::vector<std::pair<std::uint64_t, std::int64_t>> columns;  ///< For each such place.
};

/// `run(i)` calls an object once. Throws unless all compute alike.
Skimmed skim(std::size_t count, FunctionRef<void(std::size_t)> run, SourceLocation where);

/// The elements of the first blocks. Throws unless they have those sizes.
std::vector<Array> elements_of_blocks(std::span<const Array> blocks, const Shape& sizes);

}  // namespace ramie::detail
