#include "libs/tabular/logs/arrow_cells.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>

#include "libs/tabular/logs/lines.h"
#include "libs/tabular/logs/zones.h"
#include "ramie/dtype.h"

namespace ramie::detail::tabular {
namespace {

template <class T>
const T* buffer(const ArrowArray& array, int i) {
  return static_cast<const T*>(array.buffers[i]);
}

bool bit_at(const void* bits, int64_t i) { return static_cast<const std::uint8_t*>(bits)[i / 8] >> i % 8 & 1; }

/// `cell_at` is only asked for elements that are not null, by their positions in the buffers.
Cells or_missing(const ArrowArray& array, auto cell_at) {
  return [cell_at, offset = array.offset, validity = array.null_count == 0 ? nullptr : array.buffers[0]](
             int64_t first, std::span<std::string_view> cells, Chunk& chunk) {
    for (int64_t i = offset + first; std::string_view & cell : cells)
      cell = !validity || bit_at(validity, i) ? std::string_view(cell_at(i, chunk)) : "", ++i;
  };
}

std::string_view one_of(const Cells& cells, int64_t i, Chunk& chunk) {
  std::string_view cell;
  cells(i, {&cell, 1}, chunk);
  return cell;
}

/// The shortest text that reads back as it.
template <class T>
std::string_view number_cell(T number, Decimal decimal, Chunk& chunk) {
  if constexpr (std::floating_point<T>) {
    if (std::abs(number) < 1e15 && number == std::trunc(number))
      return number_cell(static_cast<int64_t>(number), decimal, chunk);
    if (std::isnan(number)) return "";
  }
  constexpr size_t kLongest = 32;
  return chunk.written(kLongest, [&](char* text) {
    char* end = std::to_chars(text, text + kLongest, number).ptr;
    if (decimal == Decimal::comma) std::replace(text, end, '.', ',');
    return end;
  });
}

/// Calls `make(values)` if the format is that of a number.
std::optional<Cells> by_number_type(std::string_view format, const ArrowArray& array, const auto& make) {
  switch (format.size() == 1 ? format[0] : 0) {
    case 'c': return make(buffer<std::int8_t>(array, 1));
    case 'C': return make(buffer<std::uint8_t>(array, 1));
    case 's': return make(buffer<std::int16_t>(array, 1));
    case 'S': return make(buffer<std::uint16_t>(array, 1));
    case 'i': return make(buffer<std::int32_t>(array, 1));
    case 'I': return make(buffer<std::uint32_t>(array, 1));
    case 'l': return make(buffer<std::int64_t>(array, 1));
    case 'L': return make(buffer<std::uint64_t>(array, 1));
    case 'f': return make(buffer<float>(array, 1));
    case 'g': return make(buffer<double>(array, 1));
    default: return {};
  }
}

int64_t ticks_in_second(char unit) {
  return unit == 's' ? 1 : unit == 'm' ? 1'000 : unit == 'u' ? 1'000'000 : 1'000'000'000;
}

std::string_view time_cell(int64_t ticks, int64_t in_second, const Zone& zone, Chunk& chunk) {
  constexpr int64_t kDay = 86400, kLatest = 253'402'300'799;  // The end of the year 9999.
  const int64_t fraction = (ticks % in_second + in_second) % in_second,
                utc = ticks / in_second - (ticks % in_second < 0);
  if (utc > kLatest || utc < -kLatest) return "a time beyond the year 9999";
  const int64_t offset = zone.offset_at(utc) / 60 * 60;
  const int64_t seconds = ((utc + offset) % kDay + kDay) % kDay;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days((utc + offset - seconds) / kDay))};
  std::array<char, 48> text;
  char* end = fmt::format_to(text.data(), FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}"),
                             static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                             static_cast<unsigned>(date.day()), seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (fraction != 0) end = fmt::format_to(end, FMT_COMPILE(".{:09}"), fraction * (1'000'000'000 / in_second));
  if (offset != 0)
    end = fmt::format_to(end, FMT_COMPILE("{}{:02}:{:02}"), offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                         std::abs(offset) / 60 % 60);
  return chunk.kept({text.data(), end});
}

std::optional<Cells> cells_of_times(std::string_view format, const ArrowArray& array, Decimal decimal) {
  if (format.size() < 3 || format[0] != 't' || format[1] == 'i') return {};
  const bool is_narrow = format == "tdD" || format == "tts" || format == "ttm";
  const auto ticks = [&array, is_narrow](int64_t i) {
    return is_narrow ? buffer<std::int32_t>(array, 1)[i] : buffer<int64_t>(array, 1)[i];
  };
  const int64_t unit = format == "tdD" ? 1 : ticks_in_second(format[2]), factor = format == "tdD" ? 86400 : 1;
  if (format[1] == 'D' || format[1] == 't') {  // A duration, or a time of day, is its seconds.
    return or_missing(array, [=](int64_t i, Chunk& chunk) {
      return number_cell(static_cast<double>(ticks(i)) / static_cast<double>(unit), decimal, chunk);
    });
  }
  const Zone& zone = Zone::named(std::string(format.substr(std::min<size_t>(4, format.size()))));
  return or_missing(array, [=, &zone, is_date = format[1] == 'd'](int64_t i, Chunk& chunk) {
    const std::string_view cell = time_cell(ticks(i) * factor, unit, zone, chunk);
    return is_date ? cell.substr(0, cell.rfind(' ')) : cell;
  });
}

/// Of 32, 64 or 128 bits.
std::optional<Cells> cells_of_decimals(const char* format, const ArrowArray& array, Decimal decimal) {
  int scale = 0, bits = 128;
  if (std::sscanf(format, "d:%*d,%d,%d", &scale, &bits) < 1 || bits > 128 || scale < 0)
    return {};  // NOLINT(cert-err34-c)
  return or_missing(array, [&array, scale, bytes = bits / 8, decimal](int64_t i, Chunk& chunk) {
    const char* own = buffer<char>(array, 1) + i * bytes;
    __int128 value = (own[bytes - 1] & 0x80) != 0 ? -1 : 0;
    std::memcpy(&value, own, bytes);
    std::string text = fmt::format("{}{:0{}}", value < 0 ? "-" : "", value < 0 ? -value : value, scale + 1);
    if (scale > 0) text.insert(text.end() - scale, decimal == Decimal::comma ? ',' : '.');
    return chunk.kept(text);
  });
}

/// Calls `make(bytes_at)` if the format is that of text or of bytes.
std::optional<Cells> by_layout_of_bytes(std::string_view format, const ArrowArray& array, const auto& make) {
  const auto with_offsets = [&](const auto* offsets) {
    return make([offsets, bytes = buffer<char>(array, 2)](int64_t i) {
      return std::string_view(bytes + offsets[i], bytes + offsets[i + 1]);
    });
  };
  if (format == "u" || format == "z") return with_offsets(buffer<std::int32_t>(array, 1));
  if (format == "U" || format == "Z") return with_offsets(buffer<int64_t>(array, 1));
  if (format.starts_with("w:")) {
    return make([&array, width = std::strtoul(&format[2], nullptr, 10)](int64_t i) {
      return std::string_view(buffer<char>(array, 1) + i * width, width);
    });
  }
  if (format != "vu" && format != "vz") return {};
  return make([&array](int64_t i) {
    constexpr int kLongestInline = 12;
    const std::int32_t* view = buffer<std::int32_t>(array, 1) + 4 * i;  // The length, a prefix, a buffer and an offset.
    return std::string_view(view[0] <= kLongestInline ? reinterpret_cast<const char*>(view + 1)
                                                      : buffer<char>(array, 2 + view[2]) + view[3],
                            view[0]);
  });
}

std::optional<Cells> cells_of_lists(const ArrowSchema& type, const ArrowArray& array) {
  const std::string_view format = type.format;
  const int64_t width = format.starts_with("+w:") ? std::strtol(&format[3], nullptr, 10) : -1;
  if ((format != "+l" && format != "+L" && width < 0) || type.children[0]->format[0] == '+') return {};
  const auto start = [&array, width, is_wide = format == "+L"](int64_t i) {
    return width >= 0 ? i * width : is_wide ? buffer<int64_t>(array, 1)[i] : buffer<std::int32_t>(array, 1)[i];
  };
  const bool are_floats = std::string_view("efg").find(type.children[0]->format[0]) != std::string_view::npos;
  // Whole floats keep a point, which shows that they are no ids.
  return or_missing(
      array, [=, items = cells_of(*type.children[0], *array.children[0], Decimal::point)](int64_t i, Chunk& chunk) {
        std::string cell(1, kItemMark);
        for (int64_t k = start(i); k < start(i + 1); ++k) {
          const std::string_view item = one_of(items, k, chunk);
          cell += item.empty() && !is_text(*type.children[0]) ? "null" : item;
          if (are_floats && !item.empty() && item.find_first_of(".en") == std::string_view::npos) cell += ".0";
          cell += kItemMark;
        }
        return chunk.kept(cell);
      });
}

}  // namespace

bool is_text(const ArrowSchema& type) {
  return std::ranges::count(std::array<std::string_view, 3>{"u", "U", "vu"}, type.format) > 0;
}

Cells cells_of(const ArrowSchema& type, const ArrowArray& array, Decimal decimal) {
  const std::string_view format = type.format;
  if (format == "n")
    return [](int64_t /*first*/, std::span<std::string_view> cells, Chunk& /*chunk*/) { std::ranges::fill(cells, ""); };
  if (format == "b")
    return or_missing(array,
                      [&array](int64_t i, Chunk& /*chunk*/) { return bit_at(array.buffers[1], i) ? "true" : "false"; });
  if (format == "e")
    return or_missing(array, [&array, decimal](int64_t i, Chunk& chunk) {
      return number_cell<float>(buffer<Float16>(array, 1)[i], decimal, chunk);
    });
  std::optional<Cells> cells = by_number_type(format, array, [&](const auto* numbers) {
    if (!type.dictionary)
      return or_missing(array, [=](int64_t i, Chunk& chunk) { return number_cell(numbers[i], decimal, chunk); });
    return or_missing(
        array, [numbers, values = cells_of(*type.dictionary, *array.dictionary, decimal)](int64_t i, Chunk& chunk) {
          return one_of(values, static_cast<int64_t>(numbers[i]), chunk);
        });
  });
  if (!cells) {
    cells = by_layout_of_bytes(format, array, [&](const auto& bytes_at) {
      if (is_text(type)) return or_missing(array, [=](int64_t i, Chunk& /*chunk*/) { return trimmed(bytes_at(i)); });
      // Some writers leave text unmarked. Other bytes, such as a UUID's, are written in hexadecimal.
      return or_missing(array, [=](int64_t i, Chunk& chunk) {
        const std::string_view bytes = bytes_at(i);
        if (std::ranges::all_of(bytes, [](unsigned char c) { return c >= ' '; }) && is_utf8(std::string(bytes)))
          return trimmed(bytes);
        return chunk.kept(fmt::format("0x{:02x}", fmt::join(std::as_bytes(std::span(bytes)), "")));
      });
    });
  }
  if (!cells) cells = cells_of_times(format, array, decimal);
  if (!cells) cells = cells_of_decimals(type.format, array, decimal);
  if (!cells) cells = cells_of_lists(type, array);
  if (cells) return *std::move(cells);
  throw BadRow(format == "+s"     ? "a struct is not read"
               : format == "+m"   ? "a map is not read"
               : format[0] == '+' ? "this kind of list, or a list of lists or of structs, is not read"
                                  : fmt::format("Arrow's type {} is not read", in_quotes(format)));
}

}  // namespace ramie::detail::tabular
