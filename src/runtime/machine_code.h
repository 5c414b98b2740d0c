#pragma once

#include <map>
#include <string>
#include <vector>

#include "ramie/tree.h"

namespace ramie::detail {

/// Linked functions with their constants. They run at any address that starts a page.
struct MachineCode {
  std::string bytes;
  std::vector<std::size_t> entries;
  std::map<std::string, std::size_t> imports;  ///< Where in the bytes the address of each outside function goes.
  RAMIE_FIELDS(bytes, entries, imports);
};

/// Machine code in this process, for as long as this lives.
class LoadedCode {
 public:
  explicit LoadedCode(MachineCode code);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  void* entry(std::size_t i) const { return memory_ + code_.entries.at(i); }
  /// As it was given.
  MachineCode unloaded() const;

 private:
  MachineCode code_;  ///< Without its bytes.
  std::size_t size_;
  char* memory_ = nullptr;
};

/// The name by which generated code calls `poll`.
inline constexpr const char* kPollSymbol = "ramie_poll";

/// What generated code may call: that, and the C library. Throws for any other.
void* import_function(const std::string& name);

}  // namespace ramie::detail
