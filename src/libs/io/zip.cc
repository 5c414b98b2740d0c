#include "libs/io/zip.h"

#include <zlib.h>

// The offsets are those of PKWARE's APPNOTE, section 4.3.

namespace ramie::detail {
namespace {

constexpr std::uint64_t kSeeZip64 = UINT32_MAX;
constexpr std::uint64_t kGreatestRatio = 1032;  // Of deflate.

std::uint64_t field(std::string_view record, size_t offset, size_t bytes) {
  std::uint64_t value = 0;
  if (offset <= record.size()) record.copy(reinterpret_cast<char*>(&value), bytes, offset);
  return value;
}

std::string record_at(const InputFile& archive, size_t offset, size_t bytes, std::string_view signature) {
  std::string record = archive.text(offset, bytes);
  if (!record.starts_with(signature)) archive.refuse("it is damaged: its directory cannot be read");
  return record;
}

/// The number of members, and where their directory starts.
std::pair<std::uint64_t, std::uint64_t> find_directory(const InputFile& archive) {
  const size_t first = archive.size() - std::min<size_t>(archive.size(), UINT16_MAX + 42);
  const std::string last = archive.text(first, archive.size() - first);
  const size_t end = last.rfind("PK\5\6");
  if (end == std::string::npos || last.size() - end < 22) archive.refuse("it is not a zip archive, or is cut short");
  if (end < 20 || last.compare(end - 20, 4, "PK\6\7") != 0) return {field(last, end + 10, 2), field(last, end + 16, 4)};
  const std::string wide = record_at(archive, field(last, end - 12, 8), 56, "PK\6\6");
  return {field(wide, 32, 8), field(wide, 48, 8)};
}

std::optional<std::string> inflated(std::string packed, size_t size) {
  if (size / kGreatestRatio > packed.size()) return {};
  std::string plain(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data())};
  int status = inflateInit2(&stream, -MAX_WBITS);
  while (status == Z_OK) {
    stream.avail_in = std::min<size_t>(packed.size() - stream.total_in, UINT32_MAX);
    stream.avail_out = std::min<size_t>(size - stream.total_out, UINT32_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  return status == Z_STREAM_END && stream.total_out == size ? std::optional(std::move(plain)) : std::nullopt;
}

}  // namespace

void for_each_member(const InputFile& archive, FunctionRef<void(std::string, std::string)> visit) {
  for (auto [count, offset] = find_directory(archive); count > 0; --count) {
    const std::string entry = record_at(archive, offset, 46, "PK\1\2");
    const std::string name = archive.text(offset + 46, field(entry, 28, 2));
    const std::string extras = archive.text(offset + 46 + name.size(), field(entry, 30, 2));
    offset += 46 + name.size() + extras.size() + field(entry, 32, 2);

    size_t wide = 0;
    while (wide < extras.size() && field(extras, wide, 2) != 1) wide += 4 + field(extras, wide + 2, 2);
    const auto number_at = [&](size_t at) {
      return field(entry, at, 4) == kSeeZip64 ? field(extras, (wide += 8) - 4, 8) : field(entry, at, 4);
    };
    const std::uint64_t size = number_at(24);
    const std::uint64_t packed_size = number_at(20);
    const std::uint64_t start = number_at(42);

    const std::uint64_t method = field(entry, 10, 2);
    if (method != 0 && method != Z_DEFLATED) archive.refuse("{:.200} is neither stored nor deflated", name);
    const std::string header = record_at(archive, start, 30, "PK\3\4");
    std::string packed = archive.text(start + 30 + field(header, 26, 2) + field(header, 28, 2), packed_size);
    std::optional<std::string> plain = method == 0 ? std::move(packed) : inflated(std::move(packed), size);
    if (!plain || crc32_z(0, reinterpret_cast<const Bytef*>(plain->data()), plain->size()) != field(entry, 16, 4))
      archive.refuse("it is damaged: {:.200} does not match its checksum", name);
    visit(name, *std::move(plain));
  }
}

}  // namespace ramie::detail
