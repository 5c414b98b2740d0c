#pragma once

#include <array>
#include <fstream>
#include <random>

#include "log.h"

namespace ramie::app {

using TakeRecord = detail::FunctionRef<void(Record&)>;

/// Holds some rows, and gives one of them at random for each more that it gets.
class Shuffler {
 public:
  Shuffler(std::uint64_t seed, TakeRecord take) : random_(seed), take_(take) {}

  void add(Record& record);
  void finish();

 private:
  void give();

  std::mt19937_64 random_;
  TakeRecord take_;
  std::vector<Record> held_;
  size_t bytes_ = 0;
};

/// Spreads the two classes evenly through a log that is sorted by them, by way of a temporary file for each.
class Interleaver {
 public:
  Interleaver();

  void add(const Record& record, bool is_positive);
  void finish(TakeRecord take);

 private:
  struct Pile {
    std::fstream file;
    int64_t rows = 0, given = 0;
  };
  std::array<Pile, 2> piles_;
};

}  // namespace ramie::app
