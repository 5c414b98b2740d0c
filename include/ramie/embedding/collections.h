#pragma once

#include <optional>
#include <utility>

#include "ramie/embedding/jagged.h"
#include "ramie/embedding/planner.h"

namespace ramie::embedding {

struct CollectionOptions {
  /// By default the tables are on one device.
  std::optional<Mesh> mesh = {};
  /// The planner places the tables that it leaves out.
  Plan plan = {};
  /// Whether an id that is out of range adds nothing, rather than being an error. See `count_out_of_range`.
  bool skip_out_of_range = false;
  /// If not, the weights are zeros that take no memory, as for tables that are about to be loaded.
  bool initialize = true;
  /// On a mesh of GPUs, "host" keeps the tables out of their memory.
  std::string memory_kind = "device";
  /// With a folder, the tables are mapped from nameless files there, and may be larger than memory.
  std::string on_disk = {};
};

struct ReshardOptions {
  /// On a mesh of GPUs, "host" or "device" moves all the tables to that memory.
  std::optional<std::string> memory_kind = {};
};

/// The bytes that changed their device, or their kind of memory.
struct Moved {
  std::int64_t weight_bytes = 0, state_bytes = 0;
};

}  // namespace ramie::embedding

namespace ramie::detail {

// A collection is one array, a handle. Those of these that give another consume the one that they are given.
Array make_tables(std::vector<embedding::Table> tables, const Operand& key, const embedding::CollectionOptions& options,
                  bool pooled);
Array look_up_tables(const Array& handle, const embedding::KeyedJagged& batch, SourceLocation where);
NamedArrays pooled_by_key(const Array& handle, const embedding::KeyedJagged& batch, SourceLocation where);
std::map<std::string, embedding::Jagged> rows_by_key(const Array& handle, const embedding::KeyedJagged& batch,
                                                     SourceLocation where);
Array apply_table_gradients(const Array& handle, const Array& gradient, const Operand& rate_factor);
Array with_table_weights(const Array& handle, const std::string& table, const Operand& weights);
std::pair<Array, embedding::Moved> reshard_tables(const Array& handle, const embedding::Plan& plan,
                                                  std::string_view memory_kind, SourceLocation where);
Array quantize_tables(const Array& handle, int bits, SourceLocation where);
/// Their type as text, or nothing if the array is no handle.
std::optional<std::string> tables_behind(const Array& x);

/// What does not depend on whether the bags are pooled.
class TableCollection {
 public:
  TableCollection() = default;
  explicit TableCollection(Array held) : handle(std::move(held)) {}

  std::vector<embedding::Table> tables() const;
  embedding::Plan plan() const;
  std::optional<Mesh> mesh() const;
  std::string_view memory_kind() const;

  /// A copy of one whole table, which can be traced and differentiated. All processes call these three.
  Array weights(const std::string& table, SourceLocation where = {}) const;
  /// A copy of each slot of its optimiser's state, and of its id map.
  NamedArrays state(const std::string& table, SourceLocation where = {}) const;
  /// The row that each id has now, or -1.
  Array rows_of(const std::string& table, const Operand& ids) const;
  /// For a gradient: one table's, as an array.
  Array to_dense(const std::string& table, SourceLocation where = {}) const;

  /// For each key of the batch, how many of its ids some table of it has no row for.
  Array count_out_of_range(const embedding::KeyedJagged& batch, SourceLocation where = {}) const;

  /// The planner's options for this mesh, with the batch size and the bag lengths of the lookups so far.
  embedding::PlannerOptions measured_load(SourceLocation where = {}) const;
  /// The present plan under that load, and the one that the planner would choose. All processes call these three.
  embedding::Proposal describe(SourceLocation where = {}) const;
  embedding::Proposal rebalance(std::optional<std::int64_t> memory = {}, SourceLocation where = {}) const;

  Array handle;
};

/// The gradient of a collection has its type.
template <class Self>
class Collection : public TableCollection {  // NOLINT(bugprone-crtp-constructor-accessibility): they are inherited.
 public:
  using TableCollection::TableCollection;

  Array operator()(const embedding::KeyedJagged& batch, SourceLocation where = {}) const {
    return look_up_tables(handle, batch, where);
  }

  /// A step of each table's optimiser, with its rate times the factor. This and the next two work in place, and
  /// consume the old value.
  [[nodiscard]] Self apply_gradients(const Self& gradient, const Operand& rate_factor = 1) const {
    return Self(apply_table_gradients(handle, gradient.handle, rate_factor));
  }
  [[nodiscard]] Self with_weights(const std::string& table, const Operand& values) const {
    return Self(with_table_weights(handle, table, values));
  }
  /// Between steps. The tables that the plan leaves out stay where they are.
  [[nodiscard]] std::pair<Self, embedding::Moved> reshard(const embedding::Plan& next,
                                                          const embedding::ReshardOptions& options = {},
                                                          SourceLocation where = {}) const {
    auto [moved, bytes] = reshard_tables(handle, next, options.memory_kind.value_or(std::string(memory_kind())), where);
    return {Self(std::move(moved)), bytes};
  }

  /// A copy for serving, in 8 or 4 bits with a scale and a minimum for each row, and with no optimisers.
  [[nodiscard]] Self quantize(int bits = 8, SourceLocation where = {}) const {
    return Self(quantize_tables(handle, bits, where));
  }

  RAMIE_FIELDS(handle);
};

}  // namespace ramie::detail

namespace ramie::embedding {

/// A call gives float32 [samples, sum of widths]: each bag's pooled rows, by table and then by feature. The
/// batch may lack some of the features of a table, which are then left out.
struct EmbeddingBagCollection : detail::Collection<EmbeddingBagCollection> {
  using Collection::Collection;
  /// `key` is a seed or a key.
  EmbeddingBagCollection(std::vector<Table> configs, const Operand& key, const CollectionOptions& options = {})
      : Collection(detail::make_tables(std::move(configs), key, options, true)) {}

  /// The same, as [samples, width] for each key. One that several tables have is named `key@table`.
  NamedArrays by_key(const KeyedJagged& batch, SourceLocation where = {}) const {
    return detail::pooled_by_key(handle, batch, where);
  }
};

/// A call gives float32 [capacity, width]: the row of each of the batch's values. The tables have one width.
struct EmbeddingCollection : detail::Collection<EmbeddingCollection> {
  using Collection::Collection;
  EmbeddingCollection(std::vector<Table> configs, const Operand& key, const CollectionOptions& options = {})
      : Collection(detail::make_tables(std::move(configs), key, options, false)) {}

  /// The same, with each key's rows in their bags.
  std::map<std::string, Jagged> by_key(const KeyedJagged& batch, SourceLocation where = {}) const {
    return detail::rows_by_key(handle, batch, where);
  }
};

}  // namespace ramie::embedding
