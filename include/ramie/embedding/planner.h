#pragma once

#include <optional>

#include "ramie/embedding/table.h"

namespace ramie::embedding {

struct PlannerOptions {
  std::int64_t devices = 1;
  /// The bytes that each has for tables and their state. By default there is no limit.
  std::optional<std::int64_t> memory = {};
  /// The samples of a step, on all devices together.
  std::int64_t batch_size = 1024;
  /// By table, the mean number of ids in a bag. By default 1.
  std::map<std::string, double> bag_lengths = {};
  /// By table, the kinds of sharding that it may have.
  std::map<std::string, std::vector<Sharding::Kind>> allowed = {};
  /// The tables that are not the planner's to place.
  Plan fixed = {};
  /// How many successive devices share a process. By default all.
  std::optional<std::int64_t> devices_per_host = {};
};

/// A plan, with what it asks of each device.
struct Proposal {
  Plan plan;
  std::vector<std::int64_t> bytes;
  std::vector<double> seconds;  ///< An estimate, for one step.
};

/// The plan whose slowest device it expects to be quickest, among those that fit. It depends on its arguments alone.
Proposal propose(const std::vector<Table>& tables, const PlannerOptions& options, SourceLocation where = {});

/// The sharding of each table, and then the load of each device.
std::string to_string(const Proposal& proposal);

}  // namespace ramie::embedding
