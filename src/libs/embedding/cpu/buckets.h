#pragma once

#include "libs/embedding/cpu/batch.h"
#include "libs/embedding/tables/all_to_all.h"

namespace ramie::detail::cpu {

/// A route as the owner of one of its blocks gets it. The arrays follow the header in the buffer.
struct Bucket {
  struct Header {
    std::uint32_t table, block, ids, bags, columns;
    bool has_weights, has_cotangents;
    bool has_raw_ids;  ///< For an id map, in which the rows are only their homes.

    size_t bytes() const {
      return sizeof *this +
             4 * (size_t{ids} * (1 + has_weights + 2 * has_raw_ids) + size_t{bags} * (1 + has_cotangents * columns));
    }
  };

  explicit Bucket(std::byte* data);

  Header head;
  std::uint32_t* rows;
  std::uint32_t* ends;
  std::uint32_t* raw_ids;  ///< In halves, since they are not aligned.
  float* weights;          ///< Null if there are none.
  float* cotangents;       ///< Of the block's columns, for each bag.
  int64_t peer = 0;        ///< The device that it is from, or for.

  std::uint32_t begin_of(size_t bag) const { return bag == 0 ? 0 : ends[bag - 1]; }
  int64_t raw_id(size_t i) const {
    return static_cast<int64_t>(raw_ids[2 * i] | std::uint64_t{raw_ids[2 * i + 1]} << 32);
  }
  float weight(size_t i) const { return weights ? weights[i] : 1; }
};

/// The buckets that a device has got, in the order of their senders.
struct Received {
  AllToAllBuffer buffer;
  std::vector<Bucket> buckets = {};
};

/// Sends the routes of a batch to the owners of their blocks.
class IdExchange {
 public:
  /// Where every device has a block, a route goes to this one, or else `to_every_copy`.
  IdExchange(const RoutedBatch& batch, const TableCall& call, const float* cotangents, bool to_every_copy = false);

  const Received& received() const { return *received_; }

  /// The owners fill in so many floats for each of their buckets: `answer(bucket, first bag, last bag, floats)`. Then
  /// `take(route, block, floats)` gets each answer here, with those of one feature on one thread and in a fixed order.
  void collect(size_t (*count)(const Bucket::Header&), FunctionRef<void(const Bucket&, size_t, size_t, float*)> answer,
               FunctionRef<void(const Route&, const Block&, const float*)> take) const;

 private:
  struct Sent {
    const Route* route;
    Bucket::Header head;
    int64_t device;
    size_t offset;
  };

  const Block& block_of(const Sent& sent) const {
    return batch_.tables().tables[sent.head.table].blocks[sent.head.block];
  }
  void pack(const Sent& sent, std::byte* data, const float* cotangents) const;

  const RoutedBatch& batch_;
  const TableCall& call_;
  std::vector<Sent> sent_;  ///< By feature.
  std::optional<Received> received_;
};

}  // namespace ramie::detail::cpu
