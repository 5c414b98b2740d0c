#pragma once

#include "core/ir/extension.h"
#include "ramie/embedding/table.h"

// The static part of a collection of embedding tables, which is a resource of the IR. A handle is to the tables or to a
// gradient of them.

namespace ramie::detail {

inline constexpr int64_t kEveryDevice = -1;

/// A rectangle of a table.
struct Block {
  int64_t row, rows, column, columns;
  int64_t owner = kEveryDevice;

  bool empty() const { return rows == 0 || columns == 0; }
  bool is_on(int64_t device) const { return !empty() && (owner == device || owner == kEveryDevice); }
  friend bool operator==(const Block&, const Block&) = default;
};

/// The weights, or a slot of state. Each block of a row has a copy of what there is one of for the row.
struct Plane {
  const char* name;
  DType dtype;
  bool one_a_row = false;
  bool has_nibbles = false;  ///< Two columns in a byte, the first in its low half.

  int64_t elements_for(int64_t columns) const { return has_nibbles ? (columns + 1) / 2 : columns; }
  int64_t columns_in(const Block& block) const { return one_a_row ? 1 : elements_for(block.columns); }
  size_t row_bytes(const Block& block) const { return columns_in(block) * itemsize(dtype); }
};

struct TableData {
  /// The sharding has its devices.
  TableData(embedding::Table table, embedding::Sharding plan);

  embedding::Table config;
  embedding::Sharding sharding;
  int64_t block_rows;
  std::vector<Block> blocks;  ///< Row by row.
  /// The weights, with the scale and the minimum if they are int8, then the state, and then the id map.
  std::vector<Plane> planes;

  size_t first_slot() const { return config.dtype == int8 ? 3 : 1; }
  size_t end_of_slots() const { return planes.size() - (config.id_map ? 3 : 0); }
  bool has_row_wise_slot() const { return end_of_slots() > first_slot() && planes[end_of_slots() - 1].one_a_row; }
  bool takes_any_id() const { return config.hashed || config.id_map; }
  size_t bytes_of(const Block& block) const;
};

/// All that tells one collection's type from another.
struct TablesPlan {
  struct Feature {
    std::string name;
    size_t table;
    int64_t column;  ///< Where it is in the result.
  };

  std::vector<TableData> tables;
  bool pooled;
  bool skips;                ///< Ids that are out of range.
  const MeshData* mesh;      ///< Null for one device.
  bool are_on_accelerators;  ///< Those of the mesh, rather than the host beside them.
  std::string on_disk;       ///< The folder for their memory, or nothing.
  std::string text;          ///< All of the above but the mesh, in full.
  std::vector<Feature> features = {};
  int64_t width = 0;                 ///< Of the result.
  const Resource* viewed = nullptr;  ///< If these are other tables, seen with other features.
};

struct TablesData final : TablesPlan, Resource {
  explicit TablesData(TablesPlan plan) : TablesPlan(std::move(plan)) {}
  /// Fills in the features and the width.
  static const TablesData* intern(TablesPlan given);

  int64_t devices() const { return mesh ? mesh->size() : 1; }
  /// A CPU device has but one kind.
  MemoryKind memory() const {
    return mesh && mesh->is_of_accelerators() && !are_on_accelerators ? MemoryKind::host : MemoryKind::device;
  }
  Peers peers() const { return {mesh, mesh->axes_in(mesh->varying(mesh->all_axes()))}; }
  Type handle() const { return {.dtype = float64, .resource = viewed ? viewed : this}; }
  /// The same tables, with one feature, whose ids are the rows of one of them.
  const TablesData& view_of_rows(size_t table) const;

  std::string to_string() const override;
  std::string explain(Misuse misuse, const std::string& subject) const override;
  Array zero() const override;
  Array apply(const Operation& op, std::span<const Array> operands) const override;
  Array norm(const Array& cotangent) const override;
  Operation reduction_over_devices(const Operation& all_reduce) const override;
  size_t hash() const { return std::hash<std::string>()(text); }
};

}  // namespace ramie::detail
