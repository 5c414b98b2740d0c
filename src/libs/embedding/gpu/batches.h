#pragma once

#include "libs/embedding/gpu/work.h"

namespace ramie::detail::gpu {

/// A copy of the batch of every device, each of which has checked its own on the host.
class Batches {
 public:
  /// `tensors` begin with the ids, the offsets and the weights.
  Batches(const OnTables& how, const Tensor* tensors, const Tensor* cotangent, TableWork& work);

  /// What one sender has for one feature.
  struct Part {
    int64_t first, count;  ///< Of its ids.
    Arguments arguments;
  };
  Part part(int64_t sender, size_t feature) const;

  /// Expressions of those arguments: the row in the table of the id `i`, and its weight.
  static std::string row_in(const TableData& table);
  std::string weight() const { return weights_ ? "weights[i]" : "1.0f"; }
  /// Declares the id `i` of an item, and the row of the result, its `bag`, that it goes to.
  std::string by_ids() const;

  int64_t samples() const { return samples_; }
  const Scratch& cotangents() const { return cotangents_; }
  /// Where a sender's start among those, in floats.
  int64_t cotangent_of(int64_t sender) const { return sender * cotangent_size_; }

 private:
  OnTables how_;
  int64_t capacity_, samples_, cotangent_size_;
  std::vector<int64_t> bounds_;  ///< For each sender, where each key's ids begin, and their end.
  Scratch ids_, offsets_, weights_, cotangents_;
};

}  // namespace ramie::detail::gpu
