#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace generate {

/// GPT-2's byte-pair encoding, from a `tokenizer.json`. In cutting a text into words, it takes all that is not ASCII
/// for letters.
class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& file);

  std::vector<int> encode(const std::string& text) const;
  const std::string& decode(int token) const { return pieces_.at(token); }

 private:
  std::vector<std::string> pieces_;
  std::map<std::string, int> tokens_;
  std::map<std::pair<std::string, std::string>, std::size_t> ranks_;
};

}  // namespace generate
