#pragma once

#include <optional>
#include <span>

#include "core/ir/mesh.h"

// How a library adds types and primitives of its own to the IR.

namespace ramie {
class Array;
}

namespace ramie::detail {

struct ExtensionCall;
struct Operation;
struct Rules;
struct Tensor;

/// An opaque type, for state that is no array. A value of it is a *handle*: loops, calls and meshes carry one as they
/// do a scalar, and only its library's primitives look behind it. Its cotangent has the same type, and takes part in
/// promotion as a float64 does. A resource is never destroyed, and is compared by its address.
class Resource {
 public:
  enum class Misuse : unsigned char {
    as_array,      ///< The subject is its type,
    not_donated,   ///< as it is here.
    after_update,  ///< The subject is the update's line.
  };

  virtual std::string to_string() const = 0;
  /// The message for an error, with the fix.
  virtual std::string explain(Misuse misuse, const std::string& subject) const = 0;

  // The arithmetic of cotangents.
  virtual Array zero() const = 0;
  /// What a primitive means where an operand is a handle. No array if it means nothing.
  virtual Array apply(const Operation& op, std::span<const Array> operands) const = 0;
  virtual Array norm(const Array& cotangent) const = 0;
  /// What each device runs for an all_reduce.
  virtual Operation reduction_over_devices(const Operation& all_reduce) const = 0;

 protected:
  Resource() = default;
  Resource(const Resource&) = default;
  Resource& operator=(const Resource&) = default;
  ~Resource() = default;
};

/// A library's primitive, with its attributes. It has one result, keeps its order, and is never fused or recomputed.
class Extension {
 public:
  virtual ~Extension() = default;
  virtual Type result_type(std::span<const Type* const> operands) const = 0;
  virtual Rules rules() const = 0;
  /// Runs to its end. `tensors` are the operands and then the result.
  virtual void run(std::span<const Tensor> tensors, const ExtensionCall& call) const = 0;

  const char* name = "";
  const Resource* resource = nullptr;
  std::string attributes;  ///< With those two, it tells one operation from another, alike in every process.
  const MeshData* mesh = nullptr;
  std::optional<Peers> peers;  ///< If it communicates.
  /// It changes what is behind its first operand, so that value must not be used again.
  bool updates = false;
  /// On an accelerator its arrays stay there, and only scalars come to the host. Otherwise all do.
  bool runs_on_accelerators = false;
};

/// Throws the error for a handle that is used as an array.
[[noreturn]] void fail_not_array(const Type& handle);

}  // namespace ramie::detail
