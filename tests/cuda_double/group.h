#pragma once

#include <cstring>
#include <span>

#include "cuda_double/device.h"
#include "cuda_double/ptx.h"

namespace cuda_double {

using Lanes = std::span<const std::uint16_t>;

/// The state of one thread block. Its threads run each instruction together, so a race changes no result: the shadows
/// find it.
struct Group {
  std::uint64_t* column(int number) { return &registers[static_cast<size_t>(number) * threads]; }
  /// Checks the access. The address is generic.
  std::byte* locate(std::uint64_t address, size_t bytes, bool writes, std::uint16_t thread);

  const Module& module;
  unsigned threads;
  std::vector<std::uint64_t> registers = std::vector<std::uint64_t>(static_cast<size_t>(module.registers) * threads);
  std::vector<std::uint8_t> carries = std::vector<std::uint8_t>(threads);
  std::vector<std::byte> frames = std::vector<std::byte>(module.frame_bytes * threads);
  Block shared{0, module.shared_bytes, 0, lazy_zeros(module.shared_bytes)};

  static inline std::uint32_t now = 0;
  std::uint32_t launched_at = 0, started_at = 0;
  std::vector<std::pair<Block*, bool>> noted = {};  ///< In this launch, and whether as written.
  Block* last = nullptr;
  bool last_is_written = false;
};

/// An integer as it is, and a float as its bits.
template <class T>
using Bits = std::conditional_t<std::integral<T>, T, std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

using Step = std::function<void(Group&, Lanes)>;

/// An instruction that only computes.
Step arithmetic(const Instruction& x);

/// Calls `f(T())` with the type that a suffix names.
auto with_type(const std::string& suffix, const auto& f) {
  const int bits = suffix == "pred" ? 8 : std::atoi(suffix.c_str() + 1);
  if (suffix[0] == 'f' && bits > 16) return bits == 32 ? f(float()) : f(double());
  if (suffix[0] == 's')
    return bits == 8    ? f(std::int8_t())
           : bits == 16 ? f(std::int16_t())
           : bits == 32 ? f(std::int32_t())
                        : f(std::int64_t());
  return bits == 8    ? f(std::uint8_t())
         : bits == 16 ? f(std::uint16_t())
         : bits == 32 ? f(std::uint32_t())
                      : f(std::uint64_t());
}

/// A kernel, ready to run.
class Kernel {
 public:
  explicit Kernel(const std::string& ptx);

  void run(unsigned groups, unsigned threads, const std::vector<std::uint64_t>& arguments) const;

  const Module module;

 private:
  void call(const std::string& name, Group& group, Lanes lanes) const;

  std::map<std::string, std::vector<Step>> steps_;
};

}  // namespace cuda_double
