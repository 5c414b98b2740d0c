#pragma once

#include <cstdint>
#include <string>

namespace ramie::detail {

/// A processor, as far as generated code depends on it.
struct Machine {
  std::string instruction_set;  ///< "x86-64", with "-v2", "-v3" or "-v4", or "aarch64".
  std::int64_t vector_bytes = 16;
  bool multiplies_pairs = false;  ///< Whether one instruction adds multiply_pairs to a sum.

  // These only tune the code, which runs with any caches and any number of threads.
  std::int64_t l1_bytes = 32 << 10, l2_bytes = 1 << 20, l3_bytes = 32 << 20;
  std::int64_t threads = 1;

  /// This one, but for its threads.
  static const Machine& host();
  /// One with that instruction set and ordinary caches. Throws if there is none.
  static Machine named(std::string_view instruction_set);
  /// The host, or the lesser one that the setting `cpu_target` names.
  static Machine chosen();

  bool runs_code_for(const Machine& other) const;
  /// Of a row in the widest register tile of a matrix product: six of them fill the registers.
  std::int64_t tile_bytes() const { return vector_bytes * (vector_bytes == 64 ? 4 : 2); }
  /// The instructions that it has.
  std::string name() const { return instruction_set + (multiplies_pairs ? " with AVX-512 BF16" : ""); }
};

}  // namespace ramie::detail
