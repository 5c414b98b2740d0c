#pragma once

#include <map>
#include <span>

#include "libs/tabular/logs/chunk.h"
#include "libs/tabular/times.h"
#include "libs/tabular/vocabulary.h"

// How cells become a network's inputs. All of it is part of the stored format.

namespace ramie::detail::tabular {

inline constexpr double kMostSpreads = 4;  ///< An outlier counts for no more.
inline constexpr std::int64_t kHoursInWeek = 168;

/// When a row of a training log came: its time, and then its place among those of that time.
using Moment = std::pair<double, std::uint64_t>;

/// Its table has a row for missing cells, one for unknown values, one for each bucket, for a time one for each hour and
/// day of the week, and then the vocabulary's.
struct Column {
  enum class Role : unsigned char { number, category, bag, vector, time };
  static constexpr std::int64_t kMissing = 0, kUnknown = 1, kFirstBucket = 2;

  std::string name;
  Role role = Role::category;
  char separator = '|';            ///< Of a bag or a vector.
  std::vector<double> edges = {};  ///< Where the buckets of a number or a time begin, but for the first.
  double center = 0, spread = 1;   ///< Of a number, once it is `compressed`.
  std::vector<double> centers = {}, spreads = {};  ///< The same, for each element of a vector.
  DateOrder date_order = DateOrder::unknown;
  bool counts_seconds = false;  ///< Whether a time may be a number, since 1970.
  bool is_of_user = false;      ///< In a two-tower model, rather than of the item.
  std::size_t place = 0;        ///< In the first file. The model does not depend on it.

  /// A number has its frequent values here as well, so that a code in digits loses nothing by being taken for one.
  Vocabulary vocabulary = {};
  /// Those after so many came only in held-out rows, and count as unknown until the model has trained on those.
  std::size_t in_use = SIZE_MAX;
  /// Whether a value that differs from just one of the vocabulary in case is taken for that.
  bool folds_case = false;
  /// For that: from the hash of a value in lower case to its own, or to 0 if there are several.
  std::map<std::uint64_t, std::uint64_t> spellings = {};

  /// What a feed is compared with: the share of missing cells, and the geometric mean of the sizes of numbers.
  double missing_share = 0, magnitude = 0;

  /// Where the values begin that the latest training added, and those that came only in the last part of its log.
  std::size_t first_fresh = 0, first_newcomer = 0;
  /// How often a fresh value must have come to have a row. If it had that row from its first time on, training would
  /// see which values are to come again, and prediction cannot.
  std::size_t needed = 0;
  std::vector<Moment> since = {};  ///< When each had come that often, which ascends. It is not stored.

  std::int64_t buckets() const { return role == Role::category || role == Role::bag ? 0 : std::ssize(edges) + 1; }
  std::int64_t first_value() const { return kFirstBucket + buckets() + (role == Role::time ? 24 + 7 : 0); }
  std::int64_t numbers() const { return role == Role::number ? 1 : std::ssize(centers); }
  std::int64_t rows() const { return first_value() + static_cast<std::int64_t>(vocabulary.size()); }

  /// Where a value is in the vocabulary.
  std::optional<std::size_t> find(std::uint64_t hash, std::string_view text) const {
    std::size_t found = vocabulary.find(hash).value_or(SIZE_MAX);
    if (found == SIZE_MAX && folds_case)
      found = find_folded(may_have_capitals(text) ? hash_of(folded(text)) : hash).value_or(SIZE_MAX);
    return found < in_use ? std::optional(found) : std::nullopt;
  }
  /// The only one that has this hash in lower case.
  std::optional<std::size_t> find_folded(std::uint64_t lower) const;
  /// Notes how a value of the vocabulary is written.
  void add_spelling(std::uint64_t hash, std::string_view text);
  void add_spelling(std::uint64_t hash, std::uint64_t lower);
};

using Columns = std::vector<Column>;

const char* name_of(Column::Role role);
/// Like a logarithm for large numbers of either sign.
double compressed(double number);
std::int64_t count_numbers(const Columns& columns);
std::vector<const Column*> in_file_order(const Columns& columns);

/// One column of a chunk, whose text it refers to.
class ParsedColumn {
 public:
  /// A row whose cell is not sound gets that fault.
  void parse(const Column& column, Chunk& chunk, std::size_t position);

  /// A number, a time or the elements of a vector. A missing cell has none.
  std::span<const double> numbers(std::size_t row) const { return part(numbers_, number_starts_, row); }
  /// The hashes of the cell's values, and their text. A missing cell has none.
  std::span<const std::uint64_t> values(std::size_t row) const { return part(hashes_, starts_, row); }
  std::span<const std::string_view> texts(std::size_t row) const { return part(texts_, starts_, row); }

  /// Readies a vocabulary for the values of the rows that soon follow.
  void look_ahead(const Vocabulary& vocabulary, std::size_t row) const {
    for (std::size_t i = starts_[row]; i < starts_[row + 1]; ++i) vocabulary.look_ahead(hashes_, i);
  }

 private:
  template <class T>
  static std::span<const T> part(const std::vector<T>& all, const std::vector<std::size_t>& starts, std::size_t i) {
    return std::span(all).subspan(starts[i], starts[i + 1] - starts[i]);
  }
  void parse_cell(const Column& column, std::string_view cell, Decimal decimal);

  std::vector<double> numbers_;
  std::vector<std::uint64_t> hashes_;
  std::vector<std::string_view> texts_, elements_;
  std::vector<std::size_t> starts_, number_starts_;
};

}  // namespace ramie::detail::tabular
