#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/loops/affine.h"

// The kernel IR: one nest of loops around straight-line code on single elements. It knows no target, and does not say
// in which order the loops run.

namespace ramie::detail {

struct Instruction {
  enum Kind : unsigned char {
    constant,  ///< `value`.
    counter,   ///< `address`, as an integer.
    load,      ///< From `buffer` at `address`, plus `scale` times the operand if there is one.
    compute,   ///< An elementwise `primitive`, which means what its formula says.
  };

  Kind kind = constant;
  DType dtype = float32;
  SmallVector<size_t, 3> operands = {};  ///< Earlier instructions.
  Primitive primitive = Primitive::add;
  Scalar value = {};
  Affine address = {};
  size_t buffer = 0;
  int64_t scale = 0;
  int64_t index_limit = 0;  ///< The operand is below it.
  /// If not zero, the address may leave this many elements. The result is then not used, but nothing may be read.
  int64_t bound = 0;
};

/// Stores come after all loads, so one may overwrite what was loaded from its own address.
struct Store {
  /// With any but the first, the reduced loops run in order, and this is the kernel's only store.
  enum Order : unsigned char {
    any_order,
    running,    ///< It stores the total so far, at every turn.
    scattered,  ///< It combines the value into the buffer, `scale` times the `index` further on. Select overwrites.
  };

  size_t buffer;
  size_t value;
  Affine address;
  std::optional<Primitive> combiner = {};  ///< If there is one, the value is reduced over the reduced loops.
  Order order = any_order;
  size_t index = 0;  ///< An instruction. Nothing is stored unless it is from 0 up to `index_limit`.
  int64_t scale = 0;
  int64_t index_limit = 0;
};

struct Kernel {
  Shape extents;
  Mask reduced;
  std::vector<Instruction> body;
  std::vector<Store> stores;

  bool is_ordered() const { return stores[0].order != Store::any_order; }
  /// For each instruction, the loops that it changes along.
  std::vector<Mask> dependences() const;
  /// Roughly the simple operations in one turn of the innermost loop.
  int64_t cost() const;
  /// Roughly the arithmetic of all its turns, and the memory that they touch.
  double operations() const;
  double bytes() const;
  /// Merges neighbouring loops that every address walks as one.
  void merge_loops();
  /// Equal kernels, and only those, have equal text.
  std::string to_string() const;

  template <class F>
  void for_each_address(const F& f) {
    for (Instruction& instruction : body) {
      if (instruction.kind == Instruction::counter || instruction.kind == Instruction::load) f(instruction.address);
    }
    for (Store& store : stores) f(store.address);
  }
};

/// The address that an instruction tests for not being negative, if it is such a test: that of a border.
const Affine* margin_of(const Kernel& kernel, const Instruction& test);

/// Roughly the simple operations that an elementwise primitive takes.
int64_t cost_of(Primitive primitive);

}  // namespace ramie::detail
