#pragma once

#include "core/tracing/array_data.h"
#include "libs/embedding/tables/type.h"
#include "ramie/embedding/jagged.h"
#include "ramie/embedding/planner.h"

// Checks of what users say about tables, and the making of their type.

namespace ramie::detail {

/// Throws unless it is the handle of a collection.
const TablesData& tables_of(const Array& handle);
/// Throws if there is none of that name.
size_t position_of(const TablesData& tables, const std::string& name);

/// The fields of a batch are public, so it may no longer be as it was made.
void require_sound_types(const embedding::KeyedJagged& batch);

const char* name_of(embedding::Sharding::Kind kind);

/// Throws unless they are sound, and gives each its features.
void check_tables(std::vector<embedding::Table>& tables);

/// For each device, the number of its process among those that have any.
Shape hosts_of(const MeshData* mesh);
/// With its devices filled in. Throws unless it suits so many.
embedding::Sharding resolved(embedding::Sharding sharding, const std::string& table, const Shape& hosts);
/// Throws if it has a name that no table has.
void require_known_names(const std::vector<embedding::Table>& tables, const std::vector<std::string>& names);
std::vector<std::string> names_in(const auto& map) {
  std::vector<std::string> names;
  for (const auto& entry : map) names.push_back(entry.first);
  return names;
}

/// The plan has every table. What is not about one table is as in `like`.
const TablesData& type_for(const std::vector<embedding::Table>& tables, const embedding::Plan& plan,
                           const TablesPlan& like, MemoryKind memory);
/// The same tables under another plan, which may leave some where they are.
const TablesData& with_plan(const TablesData& tables, embedding::Plan plan, std::optional<MemoryKind> memory = {});

std::vector<embedding::Table> configs_of(const TablesData& tables);
embedding::Plan plan_of(const TablesData& tables);

}  // namespace ramie::detail
