#include "corpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

namespace char_lm {

namespace fs = std::filesystem;

namespace {

std::string to_utf8(const std::wstring& wide) {
  std::string text(wide.size() * MB_LEN_MAX, '\0');
  text.resize(std::wcstombs(text.data(), wide.c_str(), text.size()));
  return text;
}

}  // namespace

std::wstring read_text(const fs::path& file) {
  const auto refuse = [&](const std::string& cause) {
    return std::runtime_error(fmt::format("cannot read {}: {}", file.string(), cause));
  };
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw refuse(std::generic_category().message(errno));
  if (fs::is_directory(file)) throw refuse("it is a folder");
  const std::string bytes = (std::ostringstream() << stream.rdbuf()).str();

  std::wstring wide(bytes.size(), L'\0');
  const std::size_t length = std::mbstowcs(wide.data(), bytes.c_str(), wide.size());
  if (length > wide.size() || bytes.find('\0') != std::string::npos)
    throw refuse("it is not UTF-8 text; save it as that");

  std::wstring text;
  for (std::size_t i = wide.starts_with(L'\uFEFF') ? 1 : 0; i < length; ++i) {
    if (wide[i] != L'\r')
      text += wide[i];
    else if (wide[i + 1] != L'\n')
      text += L'\n';
  }
  return text;
}

std::wstring read_project(const fs::path& root) {
  std::vector<fs::path> files = {root / "README.md"};
  for (const char* folder : {"docs", "include", "src", "examples"}) {
    for (const fs::path& file : fs::recursive_directory_iterator(root / folder)) {
      if (file.extension() == ".md" || file.extension() == ".h" || file.extension() == ".cc") files.push_back(file);
    }
  }
  std::ranges::sort(files, {}, [](const fs::path& file) { return std::pair{file.filename(), file}; });
  std::wstring text;
  for (const fs::path& file : files) text += read_text(file);
  return text;
}

Corpus::Corpus(const std::wstring& text, std::size_t window) : split_(text.size() * 9 / 10) {
  if (std::min(split_, text.size() - split_) < window) {
    throw std::runtime_error(
        fmt::format("the text is too short: it has {} characters, and needs {} for its last tenth to fill the context",
                    text.size(), 10 * window - 9));
  }
  const std::set<wchar_t> distinct(text.begin(), text.end());
  alphabet_.assign(distinct.begin(), distinct.end());
  for (const wchar_t c : text)
    tokens_.push_back(static_cast<std::int32_t>(std::ranges::lower_bound(alphabet_, c) - alphabet_.begin()));
}

std::string Corpus::alphabet() const { return to_utf8(alphabet_); }

std::string Corpus::decode(std::span<const std::int32_t> tokens) const {
  std::wstring wide;
  for (const std::int32_t token : tokens) wide += alphabet_[token];
  return to_utf8(wide);
}

}  // namespace char_lm
