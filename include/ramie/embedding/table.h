#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ramie/dtype.h"
#include "ramie/error.h"
#include "ramie/shape.h"

// What describes an embedding table, and where its blocks are. docs/embeddings.md has the updates' formulas.

namespace ramie::embedding {

struct OptimizerOptions {
  double b1 = 0.9, b2 = 0.999;
  double eps = 1e-8;
  double weight_decay = 0;  ///< For row-wise Adagrad and the Adams.
  /// For row-wise Adagrad: whether the decay is added to the gradient, rather than decoupled.
  bool l2 = false;

  friend bool operator==(const OptimizerOptions&, const OptimizerOptions&) = default;
};

/// An optimiser that is fused into a table's backward pass.
struct Optimizer {
  enum class Kind : unsigned char { sgd, adagrad, row_wise_adagrad, adam, partial_row_wise_adam };

  Kind kind;
  double learning_rate;
  OptimizerOptions options = {};

  friend bool operator==(const Optimizer&, const Optimizer&) = default;
};

inline Optimizer SGD(double rate) { return {Optimizer::Kind::sgd, rate}; }
inline Optimizer Adagrad(double rate, OptimizerOptions options = {}) {
  return {Optimizer::Kind::adagrad, rate, options};
}
inline Optimizer RowWiseAdagrad(double rate, OptimizerOptions options = {}) {
  return {Optimizer::Kind::row_wise_adagrad, rate, options};
}
inline Optimizer Adam(double rate, OptimizerOptions options = {}) { return {Optimizer::Kind::adam, rate, options}; }
inline Optimizer PartialRowWiseAdam(double rate, OptimizerOptions options = {}) {
  return {Optimizer::Kind::partial_row_wise_adam, rate, options};
}

enum class Pooling : unsigned char { sum, mean };

/// Gives ids without bound rows of their own, for as long as they deserve them. It changes in `apply_gradients` alone.
struct IdMap {
  enum class Eviction : unsigned char { frequency, age };

  /// How often an id must have been in a gradient to get a row. Until then its row reads as zeros.
  std::int64_t admit_after = 1;
  /// Who loses a row when there is no free one: the rarest id, or the one that was used longest ago.
  Eviction evict_by = Eviction::frequency;

  friend bool operator==(const IdMap&, const IdMap&) = default;
};

struct Table {
  std::string name;
  std::int64_t rows = 0;
  std::int64_t width = 0;
  /// The keys that are looked up in it. By default, its name.
  std::vector<std::string> features = {};
  Pooling pooling = Pooling::sum;
  /// Without one the table has no state, and is left as it is.
  std::optional<Optimizer> optimizer = {};
  /// float32, float16 or bfloat16. Only `quantize` makes int8.
  DType dtype = float32;
  /// Whether an id may be any 64 bits, which are hashed to a row.
  bool hashed = false;
  /// Initial values are uniform within this, by default sqrt(1 / rows).
  std::optional<double> init_bound = {};
  /// With one, an id may be any 64 bits, and no two share a row.
  std::optional<IdMap> id_map = {};
  /// Of each weight of an int8 table: 8, or 4 for two in a byte.
  int bits = 8;

  friend bool operator==(const Table&, const Table&) = default;
};

/// A grid of blocks, with their owners. Blocks are as large as the first, but the last may be short or empty.
struct Sharding {
  enum class Kind : unsigned char { table_wise, row_wise, column_wise, table_row_wise, grid, data_parallel };

  Kind kind = Kind::table_wise;
  /// The owners, as positions in the mesh, column by column. None stands for what the kind has by default.
  Shape devices = {};
  std::int64_t columns = 1;
  std::int64_t host = 0;  ///< Only until the devices are known.

  friend bool operator==(const Sharding&, const Sharding&) = default;
};

inline Sharding TableWise(std::int64_t device = 0) { return {Sharding::Kind::table_wise, {device}}; }
/// By default over all devices.
inline Sharding RowWise(const Shape& devices = {}) { return {Sharding::Kind::row_wise, devices}; }
inline Sharding ColumnWise(const Shape& devices = {}) { return {Sharding::Kind::column_wise, devices}; }
/// Row-wise over the devices of one process.
inline Sharding TableRowWise(std::int64_t host = 0) { return {Sharding::Kind::table_row_wise, {}, 1, host}; }
/// So many blocks of columns, each row-wise over its share of the devices. By default one for each process, or else two
/// if the devices are even.
inline Sharding Grid(std::int64_t columns = 0, const Shape& devices = {}) {
  return {Sharding::Kind::grid, devices, columns};
}
/// A copy on every device.
inline Sharding DataParallel() { return {Sharding::Kind::data_parallel}; }

/// By the names of the tables.
using Plan = std::map<std::string, Sharding>;

std::string to_json(const Plan& plan);
Plan plan_from_json(const std::string& text, SourceLocation where = {});

}  // namespace ramie::embedding
