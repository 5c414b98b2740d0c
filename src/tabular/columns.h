#pragma once

#include <span>

#include "tabular/cells.h"
#include "tabular/vocabulary.h"

// How cells become a network's inputs. All of it is part of the stored format.

namespace ramie::detail::tabular {

/// Its table has a row for missing cells, one for unknown values, one for each bucket, and then the
/// vocabulary's.
struct Column {
  enum class Role : unsigned char { number, category, bag };
  static constexpr std::int64_t kMissing = 0, kUnknown = 1, kFirstBucket = 2;

  std::string name;
  Role role = Role::category;
  char separator = '|';            ///< Of a bag.
  std::vector<double> edges = {};  ///< Where a number's buckets begin, but for the first.
  double center = 0, spread = 1;   ///< Of a number, once it is `compressed`.
  /// A number has its frequent values here as well, so that a code in digits loses nothing by being taken for one.
  Vocabulary vocabulary = {};
  /// Where the values begin that came only in the last part of the log.
  std::size_t first_newcomer = 0;

  std::int64_t first_value() const { return kFirstBucket + (role == Role::number ? std::ssize(edges) + 1 : 0); }
  std::int64_t rows() const { return first_value() + static_cast<std::int64_t>(vocabulary.size()); }
};

using Columns = std::vector<Column>;

const char* name_of(Column::Role role);
/// Like a logarithm for large numbers of either sign.
double compressed(double number);
std::int64_t count_numbers(const Columns& columns);

/// A row whose cells are all sound.
class ParsedRow {
 public:
  /// `cells` are trimmed, and begin with one for each column. Throws `BadRow`.
  void parse(const Columns& columns, std::span<const std::string_view> cells, Decimal decimal);

  /// NaN if it is missing.
  double number(std::size_t column) const { return numbers_[column]; }
  /// The hashes of the cell's values, of which a missing one has none.
  std::span<const std::uint64_t> values(std::size_t column) const {
    return std::span(hashes_).subspan(starts_[column], starts_[column + 1] - starts_[column]);
  }

 private:
  std::vector<double> numbers_;
  std::vector<std::uint64_t> hashes_;
  std::vector<std::size_t> starts_;
};

/// Some rows, as a network takes them.
struct Encoded {
  explicit Encoded(const Columns& columns) : ids(columns.size()), lengths(columns.size()) {}

  /// With `noise`, a newcomer is taken for unknown half of the time. So the row for those learns what to expect of the
  /// values that are yet to come, which are often unlike the merely rare.
  void add(const Columns& columns, const ParsedRow& row, std::optional<std::uint64_t> noise = {});
  /// A row of nothing, to fill a batch.
  void add_blank(const Columns& columns);

  std::int64_t rows = 0;
  std::vector<float> numbers;                           ///< By row, with at least one in each.
  std::vector<std::vector<std::int64_t>> ids, lengths;  ///< By column.
};

}  // namespace ramie::detail::tabular
