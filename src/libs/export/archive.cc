#include "libs/export/parts.h"

// The System V format of ar, with an index of symbols, whose numbers are big-endian.

namespace ramie::detail {
namespace {

constexpr std::string_view kMagic = "!<arch>\n";

std::string member(std::string_view name, std::string_view contents) {
  return fmt::format("{:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name, 0, 0, 0, 644, contents.size(), contents,
                     contents.size() % 2 == 1 ? "\n" : "");
}

std::string index_of(const std::vector<std::string>& symbols, size_t object_offset) {
  std::string index;
  for (size_t i = 0; i <= symbols.size(); ++i) {
    for (const int shift : {24, 16, 8, 0})
      index += static_cast<char>((i == 0 ? symbols.size() : object_offset) >> shift);
  }
  for (const std::string& symbol : symbols) index += symbol + '\0';
  return member("/", index);
}

}  // namespace

std::string archive_of(std::string_view object, const std::vector<std::string>& symbols) {
  return std::string(kMagic) + index_of(symbols, kMagic.size() + index_of(symbols, 0).size()) +
         member("ramie.o/", object);
}

}  // namespace ramie::detail
