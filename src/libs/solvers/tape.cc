#include "ramie/detail/tape.h"

#include <cstring>

#include "core/ops/promotion.h"

namespace ramie::detail {

void Tape::extend() {
  if (answers.size() == kMostPaths) fail("a functor has over {} tests on one path", kMostPaths);
  answers.push_back(0);
}

Skimmed skim(size_t count, FunctionRef<void(size_t)> run, SourceLocation where) {
  const Scope scope("ceres_residuals", where);
  Tape tape;
  tape.skims = true;
  std::vector<std::uint64_t> places;
  std::uint64_t shape = 0;
  for (size_t i = 0; i < count; ++i) {
    tape.places = i == 0 ? &places : nullptr;
    tape.shape = 0;
    size_t paths = 0;
    do {
      if (++paths > kMostPaths) fail("functor {} has over {} paths", i, kMostPaths);
      tape.place = tape.tests = 0;
      run(i);
      while (!tape.answers.empty() && tape.answers.back()) tape.answers.pop_back();
      if (!tape.answers.empty()) tape.answers.back() = 1;
    } while (!tape.answers.empty());
    if (i == 0) shape = tape.shape, tape.numbers.reserve(count * places.size());
    if (tape.shape != shape || tape.numbers.size() != (i + 1) * places.size())
      fail("functor {} takes other steps than the first, and not just other numbers; give each kind its own residuals",
           i);
  }

  // A double that several paths meet is one column.
  const auto bits = [&](size_t row, size_t slot) {
    return std::bit_cast<std::uint64_t>(tape.numbers[row * places.size() + slot]);
  };
  std::vector<std::uint64_t> hashes(places.size());
  Mask varies(places.size());
  for (size_t row = 0; row < count; ++row) {
    for (size_t slot = 0; slot < places.size(); ++slot) {
      hashes[slot] = hash_combine(hashes[slot], bits(row, slot));
      if (bits(row, slot) != bits(0, slot)) varies[slot] = true;
    }
  }
  const auto are_equal = [&](size_t a, size_t b) {
    for (size_t row = 0; row < count && hashes[a] == hashes[b]; ++row) {
      if (bits(row, a) != bits(row, b)) return false;
    }
    return hashes[a] == hashes[b];
  };
  Skimmed skimmed;
  std::vector<size_t> kept;
  for (size_t slot = 0; slot < places.size(); ++slot) {
    if (!varies[slot]) continue;
    const int64_t column = std::ranges::find_if(kept, std::bind_front(are_equal, slot)) - kept.begin();
    if (column == std::ssize(kept)) kept.push_back(slot);
    skimmed.columns.emplace_back(places[slot], column);
  }
  std::vector<double> data;
  for (size_t row = 0; row < count; ++row) {
    for (const size_t slot : kept) data.push_back(tape.numbers[row * places.size() + slot]);
  }
  skimmed.data = array(std::move(data), {static_cast<int64_t>(count), std::ssize(kept)});
  return skimmed;
}

std::vector<Array> elements_of_blocks(std::span<const Array> blocks, const Shape& sizes) {
  std::vector<Array> all;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (blocks[i].size() != sizes[i])
      fail("the functor takes a block of {} numbers, not {}", sizes[i], type_name(blocks[i]));
    all = concat(all, unstack(ravel(blocks[i])));
  }
  return all;
}

}  // namespace ramie::detail
