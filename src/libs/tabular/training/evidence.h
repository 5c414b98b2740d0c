#pragma once

#include <array>

#include "libs/tabular/columns.h"
#include "libs/tabular/magnitude.h"

namespace ramie::detail::tabular {

/// What a column's cells in a sample look like.
class Evidence {
 public:
  void add(std::string_view cell, Decimal decimal, bool label);

  void infer_role(Column& column) const;
  /// Gives a column that has its role the buckets and scales of that.
  void fit(Column& column) const;
  /// For a column that is known to be of lists.
  char likeliest_separator() const {
    const char commonest = std::ranges::max(lists_, {}, &Lists::count).separator;
    return commonest == kBrackets || commonest == '|' ? kItemMark : commonest;
  }
  /// Whether it has many numbers, but too much text to be a column of them.
  bool mixes_numbers_and_text() const;

 private:
  /// The cells as lists with one separator.
  struct Lists {
    char separator;
    size_t count = 0;
    bool are_vectors = true;  ///< Of numbers, and nearly all of equally many.
    size_t width = 0, fractions = 0, fits = 0, misfits = 0;
    std::vector<double> elements = {};

    void add(std::string_view cell);
    bool is_of_vectors() const {
      return are_vectors && width > 1 && 20 * misfits <= fits && 4 * fractions > elements.size();
    }
  };

  bool is_mostly(size_t count) const { return present_ > 0 && 4 * count >= 3 * present_; }
  bool is_of_ids(const std::string& name) const;

  size_t rows_ = 0, present_ = 0, numeric_ = 0, ids_ = 0, fractions_ = 0, dated_ = 0;
  std::array<Lists, 6> lists_ = {{{kItemMark}, {kBrackets}, {'|'}, {';'}, {','}, {' '}}};
  std::vector<std::pair<double, bool>> numbers_;  ///< With their rows' labels.
  DateOrders orders_;
  std::vector<std::string> dates_;
};

}  // namespace ramie::detail::tabular
