#pragma once

#include "plugins/gpu/chain.h"
#include "plugins/gpu/render/memory.h"

namespace ramie::detail::gpu {

/// The pieces of a nest's text, whichever threads run them. Loop n counts in `in`, and instruction n is `vn`.
class NestCode {
 public:
  NestCode(const Statement& statement, const Memory& memory);

  /// Declares the counters of some loops from a position among all their turns. The outermost's extent is left out, so
  /// that one kernel serves arrays of any length.
  std::string counters(const Shape& loops, std::string_view position) const;
  std::string expression(size_t instruction) const;
  std::string definition(size_t instruction, std::string_view value) const;
  std::string definition(size_t instruction) const { return definition(instruction, expression(instruction)); }
  std::string store(const Store& store, std::string_view value) const;
  std::string scatter(const Store& store) const;
  /// All the instructions and stores, if nothing is reduced, at an `item`.
  std::string whole() const;

  DType dtype(size_t instruction) const { return kernel.body[instruction].dtype; }
  static std::string address(const Affine& affine);

  const Kernel& kernel;
  const Shape kept, reduced;  ///< The loops.

 private:
  std::string load(size_t instruction) const;

  const Statement& statement_;
  const Memory& memory_;
  std::vector<Box> boxes_;
};

}  // namespace ramie::detail::gpu
