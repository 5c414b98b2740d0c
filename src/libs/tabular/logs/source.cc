#include "libs/tabular/logs/source.h"

#include <filesystem>
#include <regex>

#include "libs/tabular/logs/arrow_source.h"

namespace ramie::detail::tabular {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes, format;
};

constexpr std::array<Signature, 16> kNotRead = {{{"PK\3\4", "a zip archive or an Excel workbook"},
                                                 {"\xd0\xcf\x11\xe0", "an Excel workbook"},
                                                 {"BZh9", "compressed with bzip2"},
                                                 {"\xfd\x37zXZ", "compressed with xz"},
                                                 {"\x28\xb5\x2f\xfd", "compressed with Zstandard"},
                                                 {"\4\x22\x4d\x18", "compressed with LZ4"},
                                                 {"7z\xbc\xaf", "a 7z archive"},
                                                 {"ORC\n", "an ORC file"},
                                                 {"Obj\1", "an Avro file"},
                                                 {"SQLite format 3", "an SQLite database"},
                                                 {"\x89HDF", "an HDF5 file"},
                                                 {"\x93NUMPY", "a NumPy array"},
                                                 {"\x80\4\x95", "a Python pickle"},
                                                 {"\x80\5\x95", "a Python pickle"},
                                                 {"FEA1", "a Feather file of version 1"},
                                                 {"PARE\x15", "an encrypted Parquet file"}}};

std::optional<std::string_view> format_not_read(std::string_view start) {
  constexpr size_t kTarMagic = 257;
  if (start.size() > kTarMagic && start.substr(kTarMagic).starts_with("ustar") && start[kTarMagic - 1] == 0)
    return "a tar archive";
  static const std::regex json(R"(^\s*(\[\s*\{\s*"|\{\s*\n\s*"))");
  if (std::regex_search(std::string(start.substr(0, 256)), json)) return "JSON, but not one object on each line";
  const auto found =
      std::ranges::find_if(kNotRead, [&](const Signature& each) { return start.starts_with(each.bytes); });
  return found == kNotRead.end() ? std::nullopt : std::optional(found->format);
}

std::optional<ArrowFile::Kind> arrow_kind(std::string_view start) {
  // A header of text may begin with the same letters, but no control character follows them.
  if (start.size() > 4 && start.starts_with("PAR1") && start[4] >= 0x15 && start[4] < ' ')
    return ArrowFile::Kind::parquet;
  if (start.starts_with("ARROW1\0"sv)) return ArrowFile::Kind::ipc_file;
  return start.starts_with("\xff\xff\xff\xff") ? std::optional(ArrowFile::Kind::ipc_stream) : std::nullopt;
}

SourcePtr by_its_start(const std::string& path, const Reading& reading) {
  LineReader lines(path);
  const std::string_view start = lines.ahead();
  if (const auto format = format_not_read(start))
    refuse<InputError>("{} is {}, which is not read; use CSV or JSON Lines, gzipped or not, or Parquet or Arrow", path,
                       *format);
  if (const auto kind = arrow_kind(start)) {
    if (lines.is_gzipped() || !lines.can_be_read_again())
      refuse<InputError>("{} is Parquet or Arrow, which must be a plain file, and not gzipped or piped", path);
    return open_arrow_file(path, *kind, reading);
  }
  static const std::regex object(R"(^\s*\{\s*["}])");
  const bool is_json = std::regex_search(std::string(start.substr(0, 256)), object);
  return (is_json ? open_json_lines : open_delimited)(std::move(lines), reading);
}

}  // namespace

SourcePtr open_source(const std::string& path, const Reading& reading) {
  SourcePtr source = by_its_start(path, reading);
  if (std::filesystem::is_regular_file(path)) source->size = static_cast<int64_t>(std::filesystem::file_size(path));
  return source;
}

}  // namespace ramie::detail::tabular
