#include "tokenizer.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <regex>

namespace generate {
namespace {

/// The file shows each byte as a visible character: itself if it is one, and else the next from U+0100 on.
std::string bytes_of(const std::string& shown) {
  static const std::string hidden = [] {
    std::string all;
    for (int byte = 0; byte <= 0xad; ++byte) {
      if (byte <= ' ' || (byte >= 0x7f && byte <= 0xa0) || byte == 0xad) all += static_cast<char>(byte);
    }
    return all;
  }();
  std::string bytes;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    int code = static_cast<unsigned char>(shown[i]);
    if (code >= 0xc0) code = (code & 0x1f) << 6 | (shown.at(++i) & 0x3f);
    bytes += code < 0x100 ? static_cast<char>(code) : hidden.at(code - 0x100);
  }
  return bytes;
}

}  // namespace

Tokenizer::Tokenizer(const std::filesystem::path& file) {
  const nlohmann::json model = nlohmann::json::parse(std::ifstream(file)).at("model");
  pieces_.resize(model.at("vocab").size());
  for (const auto& [shown, token] : model.at("vocab").items()) tokens_[pieces_.at(token) = bytes_of(shown)] = token;
  for (const nlohmann::json& merge : model.at("merges")) {
    const std::string pair =
        merge.is_string() ? merge.get<std::string>() : merge[0].get<std::string>() + " " + merge[1].get<std::string>();
    const std::size_t gap = pair.find(' ');
    ranks_.emplace(std::pair{bytes_of(pair.substr(0, gap)), bytes_of(pair.substr(gap + 1))}, ranks_.size());
  }
}

std::vector<int> Tokenizer::encode(const std::string& text) const {
  static const std::regex word(R"('(s|t|re|ve|m|ll|d)| ?[^[:punct:]\d\s]+| ?\d+| ?[[:punct:]]+|\s+(?!\S)|\s+)");
  std::vector<int> tokens;
  for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match) {
    std::vector<std::string> parts;
    for (const char byte : match->str()) parts.emplace_back(1, byte);
    while (true) {
      std::size_t best = 0, least = ranks_.size();
      for (std::size_t i = 1; i < parts.size(); ++i) {
        const auto rank = ranks_.find({parts[i - 1], parts[i]});
        if (rank != ranks_.end() && rank->second < least) std::tie(best, least) = std::pair{i, rank->second};
      }
      if (best == 0) break;
      parts[best - 1] += parts[best];
      parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(best));
    }
    for (const std::string& part : parts) tokens.push_back(tokens_.at(part));
  }
  return tokens;
}

}  // namespace generate
