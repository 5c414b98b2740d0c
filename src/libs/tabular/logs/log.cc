#include "libs/tabular/logs/log.h"

#include <fmt/ranges.h>
#include <charconv>
#include <cstring>
#include <numeric>

namespace ramie::detail::tabular {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostReported = 10;
constexpr double kMostImbalance = 1.25;  // Of the most rows that a process has, over the mean.

std::string partition_value(std::string_view text) {
  std::string value;
  for (size_t i = 0; i < text.size() && text != "__HIVE_DEFAULT_PARTITION__"; ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2)
      i += 2;
    value += static_cast<char>(byte);
  }
  return std::string(trimmed(value));
}

}  // namespace

Log::Log(Reading reading) : reading_(std::move(reading)) {
  const Logs& logs = reading_.logs;
  if (logs.files.empty() == !logs.frame) refuse<OptionError>("give either files or a frame");
  if (!logs.format.empty() && logs.format != "csv" && logs.format != "criteo")
    refuse<OptionError>("--format may be csv or criteo, and others are told from the file, not {}",
                        in_quotes(logs.format));
  if (logs.frame) add(open_frame(*logs.frame, reading_));
  for (const std::string& path : logs.files) {
    const size_t before = parts_.size();
    std::error_code ignored;
    fs::is_directory(path, ignored) ? add_folder(path, {}) : add(open_source(path, reading_));
    if (parts_.size() == before) refuse<InputError>("the folder {} has no files", path);
  }
}

void Log::add_folder(const fs::path& folder, const std::map<std::string, std::string>& keys) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), {});
  if (error) refuse<InputError>("cannot read {}: {}", folder.string(), error.message());
  // So day=2 comes before day=10.
  std::ranges::sort(entries, [](const fs::path& a, const fs::path& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  for (const fs::path& entry : entries) {
    const std::string own = entry.filename();
    const size_t equals = own.find('=');
    if (own.starts_with('.') || (own.starts_with('_') && equals == std::string::npos)) continue;  // Such as _SUCCESS.
    if (!fs::is_directory(entry, error)) {
      if (fs::file_size(entry, error) != 0) add(open_source(entry, reading_), keys);
      continue;
    }
    std::map<std::string, std::string> more = keys;
    if (equals != std::string::npos) more[own.substr(0, equals)] = partition_value(own.substr(equals + 1));
    add_folder(entry, more);
  }
}

void Log::add(SourcePtr source, const std::map<std::string, std::string>& keys) {
  Part& part = parts_.emplace_back(Part{nullptr, source->header});
  part.source = std::move(source);
  for (const auto& [key, value] : keys) {
    if (!find_name(part.header, key)) part.header.push_back(key), part.constants.push_back(value);
  }
  for (const std::string& column : part.header) {
    if (!column.empty() && !find_name(header(), column))
      warn(listener(), "{}: the first file has no column {}, so that is left out", part.source->name,
           in_quotes(column));
  }
}

Declared Log::declared(const std::string& column) const {
  const size_t position = find_name(header(), column).value_or(kAbsent);
  return position < first().declared.size() ? first().declared[position] : Declared::nothing;
}

std::vector<int64_t> Log::sizes() const {
  std::vector<int64_t> all;
  for (const Part& part : parts_) all.push_back(part.source->size);
  return all;
}

void require_regular(const std::string& file, std::string_view reader) {
  if (file == "-" || (fs::exists(file) && !fs::is_regular_file(file) && !fs::is_directory(file)))
    refuse<InputError>("{} reads {} several times, so it must be a file", reader, file);
}

void Log::require_can_be_read_again(std::string_view why) const {
  for (const std::string& file : reading_.logs.files) require_regular(file, why);
}

bool Log::has(const std::string& column) const {
  return std::ranges::all_of(parts_, [&](const Part& part) { return find_name(part.header, column).has_value(); });
}

void Log::choose(const std::vector<std::string>& columns, size_t features) {
  for (Part& part : parts_) {
    Source& source = *part.source;
    std::multimap<std::string, size_t> positions;
    for (const std::string& own : part.header) positions.emplace(folded(own), positions.size());
    part.chosen.clear();
    for (const std::string& column : columns) {
      const std::optional<size_t> alike =
          positions.contains(folded(column)) ? std::nullopt : find_name(part.header, column);
      // One that another column has a better claim to will not do.
      const bool is_free = alike && std::ranges::count(columns, folded(part.header[*alike]), folded) == 0;
      const std::string key = folded(is_free ? part.header[*alike] : column);
      const size_t count = positions.count(key);
      if (count == 0 && source.may_lack_columns && part.chosen.size() < features) {  // Later rows may have it.
        warn(listener(), "warning: {}: its first lines have no key {}, so that is taken as missing", source.name,
             in_quotes(column));
        part.header.insert(part.header.begin() + std::ssize(source.header), column);
        source.header.push_back(column);
        return choose(columns, features);
      }
      if (count != 1) {
        refuse<InputError>("{}: {} has {} column {}; it has {:.500}",
                           source.header_line > 0 ? source.place_of(source.header_line) : source.name,
                           source.header_line > 0 ? "the header" : "it", count == 0 ? "no" : "more than one",
                           in_quotes(column), fmt::to_string(part.header));
      }
      part.chosen.push_back(positions.find(key)->second);
    }
  }
}

void Log::share_out() {
  std::vector<int64_t> loads(process_count());
  for (Part& part : parts_) {
    if (part.source->groups.empty()) return;
    for (const int64_t rows : part.source->groups) {
      part.readers.push_back(static_cast<int>(std::ranges::min_element(loads) - loads.begin()));
      loads[part.readers.back()] += rows;
    }
  }
  is_shared_ = loads.size() > 1 && static_cast<double>(std::ranges::max(loads) * process_count()) <=
                                       kMostImbalance * std::accumulate(loads.begin(), loads.end(), 0.0);
}

std::vector<std::string> Log::gather(std::string_view own) const {
  return is_shared_ ? distributed::all_gather(own) : std::vector{std::string(own)};
}

void Log::for_each_own(TakeChunk take, bool unattended) { read(is_shared_, unattended, take); }
void Log::for_each(TakeChunk take) { read(false, false, take); }

void Log::read(bool only_own, bool unattended, TakeChunk take) {
  int64_t first_ordinal = 0;
  for (const Part& part : parts_) {
    const size_t own = part.source->header.size();
    std::vector<size_t> columns = part.chosen;
    std::ranges::replace_if(columns, [&](size_t position) { return position >= own; }, kAbsent);
    const auto wants_group = [&](size_t group) { return !only_own || part.readers.at(group) == process_index(); };
    first_ordinal += part.source->read(columns, wants_group, [&](Chunk& chunk) {
      if (!unattended && listener().should_stop && listener().should_stop()) throw Interrupted("stopped");
      for (Place& place : chunk.places) place.file = &part - parts_.data(), place.ordinal += first_ordinal;
      for (size_t i = 0; i < columns.size(); ++i) {
        if (columns[i] == kAbsent) std::ranges::fill(chunk.columns[i], part.constants[part.chosen[i] - own]);
      }
      take(chunk);
    });
  }
}

void Log::skip_faults(const Chunk& chunk) {
  for (const auto& [row, cause] : chunk.faults) {
    const std::string place = place_of(chunk.places[row]);
    if (++skipped_ > reading_.logs.max_bad_rows)
      refuse<InputError>("{}: {}{}", place, cause,
                         skipped_ > 1 ? fmt::format(". That is more than {} bad rows", skipped_ - 1) : "");
    if (skipped_ <= kMostReported && listener().warning && (is_shared_ || process_index() == 0))
      listener().warning(fmt::format("{}: skipped the row: {}", place, cause));
  }
}

void Log::report_skipped() const {
  const auto skipped = static_cast<int64_t>(summed(*this, {static_cast<double>(skipped_)})[0]);
  if (skipped > reading_.logs.max_bad_rows)
    refuse<InputError>("{}: there are more than {} bad rows", name(), reading_.logs.max_bad_rows);
  if (skipped > 0) warn(listener(), "bad rows skipped: {}", skipped);
  for (const Part& part : parts_) part.source->report();
}

std::vector<double> summed(const Log& log, std::vector<double> own) {
  const std::vector<std::string> all = log.gather(bytes_of<double>(own));
  std::ranges::fill(own, 0);
  for (const std::string& bytes : all) std::ranges::transform(own, values_in<double>(bytes), own.begin(), std::plus());
  return own;
}

}  // namespace ramie::detail::tabular
