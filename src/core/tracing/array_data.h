#pragma once

#include <optional>

#include "core/base/error.h"
#include "core/base/recycle.h"
#include "core/ir/program.h"
#include "ramie/array.h"
#include "ramie/detail/function_ref.h"
#include "runtime/storage.h"

namespace ramie::detail {

struct TraceRecord;
struct WeakRecipe;

/// What an `Array` points to. It is stored, a literal, a tracer, or none of them: a placeholder.
struct ArrayData {
  explicit ArrayData(Type&& own) : type(std::move(own)) {}

  Type type;

  SmallVector<StoragePtr, 1> shards = {};
  /// For an array on a mesh, which has a shard for each position that is this process's.
  const ShardingData* sharding = nullptr;
  mutable std::shared_ptr<const ArrayData> exported_copy = {};  ///< Of such an array, in one piece.

  struct Literal {
    Scalar element;  ///< In the array's dtype.
    Scalar exact;    ///< As it was given, for when a weak number meets a wider dtype.
  };
  std::optional<Literal> literal = {};
  mutable std::shared_ptr<const WeakRecipe> recipe = {};  ///< The same for a weak float that was computed.

  std::shared_ptr<const TraceRecord> trace = {};
  Var var = kNoVar;

  /// The public operation that made it out of scalars alone, if one did. Within that operation it has no place of its
  /// own.
  mutable const char* made_up_by = nullptr;
};

struct ArrayAccess {
  static const std::shared_ptr<const ArrayData>& handle(const Array& x) { return x.data_; }
  static Array wrap(std::shared_ptr<const ArrayData> data) {
    Array x;
    x.data_ = std::move(data);
    return x;
  }
};

inline const ArrayData& data_of(const Array& x) {
  if (!x.defined()) fail("the array has no value: it was never assigned, or was moved from");
  return *ArrayAccess::handle(x);
}
inline const Type& type_of(const Array& x) { return data_of(x).type; }
inline bool is_tracer(const Array& x) { return data_of(x).trace != nullptr; }
inline bool is_handle(const Array& x) { return type_of(x).resource != nullptr; }
inline bool is_sharded(const Array& x) { return data_of(x).sharding != nullptr; }
inline bool is_same(const Array& a, const Array& b) { return ArrayAccess::handle(a) == ArrayAccess::handle(b); }
Types types_of(const Arrays& arrays);

/// `f32[2,3]`, for messages.
inline std::string type_name(const Array& x) { return to_string(type_of(x)); }

Array make_stored(Type&& type, StoragePtr storage);
Array make_literal(Scalar exact, DType dtype, bool weak);
Array make_placeholder(Type type);

/// The elements of `x`, once they are ready, and gathered if need be. `value` keeps them alive.
struct Elements {
  Array value;
  Tensor tensor;
  Storage::Pin pin = {};
};
Elements read(const Array& x);

}  // namespace ramie::detail
