#pragma once

#include <filesystem>

namespace ramie::detail::tabular {

/// Keeps other commands from writing a model to a folder while it lives. It throws at once if one is doing so.
class OutFolder {
 public:
  explicit OutFolder(std::filesystem::path path);
  ~OutFolder();
  OutFolder(const OutFolder&) = delete;
  OutFolder& operator=(const OutFolder&) = delete;

  /// Throws if it has anything in it.
  void require_vacant(const char* otherwise) const;

 private:
  std::filesystem::path path_;
  int lock_ = -1;
  bool is_made_ = false;
};

}  // namespace ramie::detail::tabular
