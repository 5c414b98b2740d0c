#pragma once

#include <algorithm>

#include "libs/tabular/logs/source.h"

namespace ramie::detail::tabular {

/// Files that each have their own format and order of columns, or a frame. A folder stands for its files, in order, and
/// a folder within it that is named KEY=VALUE gives them a column.
class Log {
 public:
  explicit Log(Reading reading);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  const Listener& listener() const { return reading_.listener; }
  /// The first of the paths that were given.
  const std::string& name() const { return reading_.logs.frame ? first().name : reading_.logs.files[0]; }
  const Source& first() const { return *parts_[0].source; }
  /// Of the first file.
  const std::vector<std::string>& header() const { return parts_[0].header; }
  Declared declared(const std::string& column) const;
  std::vector<int64_t> sizes() const;
  std::string place_of(const Place& place) const { return parts_[place.file].source->place_of(place.line); }
  /// Throws if it cannot.
  void require_can_be_read_again(std::string_view why) const;

  bool has(const std::string& column) const;
  /// Sets the columns of the chunks. Every file must have them, but JSON Lines may lack so many `features` at their
  /// start.
  void choose(const std::vector<std::string>& columns, size_t features = 0);
  size_t chosen() const { return parts_[0].chosen.size(); }

  /// From now on each process has rows of its own, if there are row groups enough to share them evenly.
  void share_out();
  bool is_shared() const { return is_shared_; }
  /// What each process that has rows of its own gives, or else just this.
  std::vector<std::string> gather(std::string_view own) const;

  /// Reads the rows that are not empty, in order. This one asks the listener whether to stop, unless it is
  /// `unattended`.
  void for_each_own(TakeChunk take, bool unattended = false);
  void for_each(TakeChunk take);

  /// Reports the bad rows, and throws if there have been more than are allowed.
  void skip_faults(const Chunk& chunk);
  /// All processes call it.
  void report_skipped() const;

 private:
  struct Part {
    SourcePtr source;
    std::vector<std::string> header;     ///< The source's, and then the keys of its folders.
    std::vector<std::string> constants;  ///< The values of those.
    std::vector<size_t> chosen = {};
    std::vector<int> readers = {};  ///< The process of each group.
  };

  void add_folder(const std::filesystem::path& folder, const std::map<std::string, std::string>& keys);
  void add(SourcePtr source, const std::map<std::string, std::string>& keys = {});
  void read(bool only_own, bool unattended, TakeChunk take);

  Reading reading_;
  std::vector<Part> parts_;
  bool is_shared_ = false;
  int64_t skipped_ = 0;
};

inline bool has_any(const Logs& logs) { return !logs.files.empty() || logs.frame; }

/// Throws if it is a pipe, which cannot be read again.
void require_regular(const std::string& file, std::string_view reader);

/// For `Log::gather`.
template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
std::vector<T> values_in(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return values;
}

/// The sums of the numbers that the processes give there.
std::vector<double> summed(const Log& log, std::vector<double> own);

}  // namespace ramie::detail::tabular
