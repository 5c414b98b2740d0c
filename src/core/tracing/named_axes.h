#pragma once

#include "core/tracing/array_data.h"

namespace ramie::detail {

/// While it lives, the axes of a mesh, or that of a vmap, can be named by this thread's collectives.
class NamedAxes {
 public:
  /// `unchecked` are the axes along which every value counts as varying. A nested pmap chooses its devices from `pool`.
  NamedAxes(const MeshData& mesh, Varying unchecked, std::vector<DeviceId> pool = {});
  /// `index` is the tracer that counts the vmap's elements.
  NamedAxes(std::string name, int64_t size, Array index);
  ~NamedAxes();
  NamedAxes(const NamedAxes&) = delete;
  NamedAxes& operator=(const NamedAxes&) = delete;

  struct Axis {
    int64_t size;
    int64_t number;  ///< In the mesh, unless there is an index.
    Array index = {};
  };
  /// The innermost of that name. Throws if there is none.
  static Axis find(const std::string& name);

  /// The innermost mesh, or null.
  static const MeshData* mesh();
  static Varying unchecked();
  static std::span<const DeviceId> pool();
  /// All that a trace may depend on.
  static std::string_view key();

 private:
  const NamedAxes* outer_;
  const MeshData* mesh_ = mesh();
  Varying unchecked_ = unchecked();
  std::vector<DeviceId> pool_;
  std::string name_;
  int64_t size_ = 0;
  Array index_;
  std::string key_{key()};
};

}  // namespace ramie::detail
