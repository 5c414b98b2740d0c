#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ramie/sharding.h"

namespace ramie::embedding {

struct JaggedOptions {
  /// One of the two. With B samples, the bag of key f and sample b is at f * B + b.
  std::optional<Array> lengths = {}, offsets = {};
  /// One for each value.
  std::optional<Array> weights = {};
  /// How many values there is room for. By default a power of two, which for these keys only grows, so that steps are
  /// compiled again seldom.
  std::optional<std::int64_t> capacity = {};
};

/// A list for each sample, of ids or of their rows.
struct Jagged {
  Array lengths() const;
  /// [samples, length, ...]: each list, cut or padded at its end. By default to the longest, which cannot be traced.
  Array to_padded_dense(std::optional<std::int64_t> length = {}, const Operand& padding = 0) const;

  Array values;  ///< If it is traced, zeros follow the last list.
  Array offsets;
  std::optional<Array> weights;
  RAMIE_FIELDS(values, offsets, weights);
};

/// A batch: for each key and sample, a bag of ids. It is checked when it is made.
class KeyedJagged {
 public:
  KeyedJagged() = default;
  /// Traced values keep their number as the capacity, and only those in a bag count.
  KeyedJagged(std::vector<std::string> names, const Operand& ids, const JaggedOptions& options);

  /// Of each device, if it is sharded.
  std::int64_t batch_size() const { return (offsets.shape(-1) - 1) / std::ssize(keys); }
  std::int64_t capacity() const { return values.shape(-1); }
  /// Of all the bags.
  Array lengths() const;
  /// The bags of one key.
  Jagged operator[](const std::string& key) const;

  /// The samples, shared out in order among the devices of a mesh, along a new first axis of each array. All processes
  /// give the same batch. The capacity is each device's, and by default a power of two that only grows.
  KeyedJagged shard(const Mesh& mesh, std::optional<std::int64_t> capacity = {}, SourceLocation where = {}) const;
  /// The same where each process gives only its own devices' samples. They agree on the capacity.
  KeyedJagged shard_local(const Mesh& mesh, std::optional<std::int64_t> capacity = {}, SourceLocation where = {}) const;

  std::vector<std::string> keys;
  Array values;                  ///< int64, with zeros after the last bag.
  Array offsets;                 ///< int64: where each bag begins, and the last ends.
  std::optional<Array> weights;  ///< float32.
  RAMIE_FIELDS(keys, values, offsets, weights);
};

}  // namespace ramie::embedding
