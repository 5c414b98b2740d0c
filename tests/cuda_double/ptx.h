#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace cuda_double {

/// Where each state space lies among generic addresses.
inline constexpr std::uint64_t kSharedWindow = 1ULL << 56, kLocalWindow = 2ULL << 56, kConstantWindow = 3ULL << 56;

/// All operands are registers: a number, or the address of a variable, is one that starts with that value.
struct Instruction {
  std::vector<std::string> parts;  ///< "ld", "global", "u32".
  std::vector<int> operands;       ///< With vectors flattened.
  size_t first_count = 0;          ///< How many of them the first was.
  std::int64_t offset = 0;         ///< Of the one address.
  int guard = -1;
  bool guard_is_negated = false;
  std::string label;  ///< Of a branch or a call.
  size_t target = 0;
  std::vector<std::pair<size_t, size_t>> arguments, results;  ///< Of a call: offsets and sizes in the frame.
  bool needs_all_threads = false;
  std::string text;

  bool has(std::string_view part) const;
};

struct Function {
  std::vector<Instruction> code;
  std::vector<std::pair<size_t, size_t>> arguments, results;
};

/// Nothing recurses, so all functions have their registers in one file and their variables in one frame.
struct Module {
  static constexpr int kThread = 0, kGroup = 1, kGroupSize = 2;  ///< Registers.

  explicit Module(const std::string& ptx);

  std::map<std::string, Function> functions;
  std::string entry;
  std::vector<int> parameters;
  int registers = 3;
  std::map<std::uint64_t, int> numbers;
  std::vector<std::byte> constants;
  size_t shared_bytes = 0, frame_bytes = 0;
  unsigned most_threads = 1024;
};

}  // namespace cuda_double
