#pragma once

#include <random>

#include "libs/tabular/events.h"
#include "libs/tabular/examples.h"

namespace ramie::detail::tabular {

/// Holds so many rows, and gives one of them at random for each more that it gets.
template <class Row>
class Shuffler {
 public:
  Shuffler(std::uint64_t seed, size_t window, std::function<void(Row&)> take)
      : random_(seed), window_(window), take_(std::move(take)) {}

  void add(Row row) {
    held_.push_back(std::move(row));
    if (held_.size() > window_) give();
  }
  void finish() {
    while (!held_.empty()) give();
  }

 private:
  void give() {
    std::swap(held_[random_() % held_.size()], held_.back());
    take_(held_.back());
    held_.pop_back();
  }

  std::mt19937_64 random_;
  size_t window_;
  std::function<void(Row&)> take_;
  std::vector<Row> held_;
};

/// Spreads the two classes evenly through a log that is sorted by them, by way of a temporary file for each.
class Interleaver {
 public:
  void add(const Example& example, bool is_positive);
  void finish(FunctionRef<void(Example)> take);

 private:
  struct Pile {
    decltype(temporary_file()) file = temporary_file();
    int64_t rows = 0, given = 0;
  };
  std::array<Pile, 2> piles_;
};

}  // namespace ramie::detail::tabular
