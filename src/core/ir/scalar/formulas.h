#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>

#include "core/ir/primitive.h"
#include "core/ir/scalar/code.h"

// What each elementwise primitive computes, for every target and for eager calls. Every formula is total: nothing
// traps or is undefined.

namespace ramie::detail::scalar {

/// A primitive with its dtypes.
struct Signature {
  Primitive primitive;
  DType from;  ///< Of the last operand.
  DType to;

  size_t operand_count() const;
  /// A number below `kCount` that no other has.
  size_t key() const {
    return (static_cast<size_t>(primitive) * kDTypeCount + static_cast<size_t>(from)) * kDTypeCount +
           static_cast<size_t>(to);
  }
  static Signature with_key(size_t key) {
    return {static_cast<Primitive>(key / kDTypeCount / kDTypeCount), kDTypes[key / kDTypeCount % kDTypeCount].dtype,
            kDTypes[key % kDTypeCount].dtype};
  }
  static constexpr size_t kCount = size_t{kPrimitiveCount} * kDTypeCount * kDTypeCount;
};

/// Appends the code for one element. A few formulas work in the `widest` float that the target has.
Value apply(Primitive primitive, DType to, std::span<const Value> operands, DType widest = float64);

/// The same as a function, with a parameter for each operand.
Code formula_of(Signature signature, DType widest = float64);

/// `T(signature)`, which lasts as long as the process. Finding it takes no lock.
template <class T>
const T& made_once(Signature signature) {
  static std::array<std::atomic<const T*>, Signature::kCount> all;
  std::atomic<const T*>& slot = all[signature.key()];
  const T* known = slot.load(std::memory_order_acquire);
  if (known) return *known;
  auto made = std::make_unique<const T>(signature);
  return slot.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace ramie::detail::scalar
