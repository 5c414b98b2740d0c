#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace char_lm {

/// A UTF-8 file's characters, without a byte-order mark, and with "\n" for each line end.
std::wstring read_text(const std::filesystem::path& file);

/// The documents and sources under a folder, in an order that mixes them.
std::wstring read_project(const std::filesystem::path& root);

/// A text as tokens, one a character. The first nine tenths are for training.
class Corpus {
 public:
  /// Throws if either part is shorter than `window`.
  Corpus(const std::wstring& text, std::size_t window);

  std::int64_t vocabulary() const { return std::ssize(alphabet_); }
  std::span<const std::int32_t> training() const { return std::span(tokens_).first(split_); }
  std::span<const std::int32_t> validation() const { return std::span(tokens_).subspan(split_); }
  std::string alphabet() const;
  std::string decode(std::span<const std::int32_t> tokens) const;

 private:
  std::wstring alphabet_;
  std::vector<std::int32_t> tokens_;
  std::size_t split_;
};

}  // namespace char_lm
