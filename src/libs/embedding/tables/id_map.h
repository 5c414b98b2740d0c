#pragma once

#include <array>

#include "libs/embedding/tables/store.h"

// An id map lies in its table's planes, so it is saved and resharded as they are. An id is hashed to a home row, as in
// a hashed table, and may have any row of the set that this is in. All of this is part of the stored format.

namespace ramie::detail {

inline constexpr std::uint32_t kNoRow = UINT32_MAX;
inline constexpr int64_t kRowsInSet = 128;
inline constexpr int64_t kLatestAdmission = 1000;

/// A row's id; the step until which that has earned it, or 0 if the row is free; and a count of some other id of the
/// set.
inline constexpr std::array<Plane, 3> kIdMapPlanes = {
    {{"ids", int64, true}, {"expiry", int64, true}, {"waiting", uint32, true}}};

/// An id of a gradient.
struct IdUses {
  std::uint32_t home;  ///< Within its block.
  int64_t id;
  int64_t count;
  std::uint32_t row = kNoRow;

  int64_t set() const { return home / kRowsInSet; }
};

/// The map of one block.
class BlockIdMap {
 public:
  BlockIdMap(int64_t* ids, int64_t* expiry, int64_t rows) : ids_(ids), expiry_(expiry), rows_(rows) {}
  BlockIdMap(const TableData& table, const Block& block, const TableShard& shard);

  /// Its row, or `kNoRow`.
  std::uint32_t find(std::uint32_t home, int64_t id) const;

  /// Counts the distinct ids of one set at a step, admits those that are due, and fills in their rows.
  /// `will_change(row)` comes before each write, and `admitted(row, id)` must reset the row's other planes.
  void update(std::span<IdUses> ids, const embedding::IdMap& rules, int64_t step,
              FunctionRef<void(std::uint32_t)> will_change, FunctionRef<void(std::uint32_t, int64_t)> admitted) const;

 private:
  /// The first row that is wanted, going round the set from `home`, or `kNoRow`.
  std::uint32_t probe(std::uint32_t home, const auto& is_wanted) const;
  /// The first free row, or else the one that expires first.
  std::uint32_t weakest(std::uint32_t home) const;

  int64_t *ids_, *expiry_;
  std::uint32_t* waiting_ = nullptr;
  int64_t rows_;
};

}  // namespace ramie::detail
