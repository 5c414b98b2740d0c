#pragma once

#include "core/ir/operation.h"
#include "libs/embedding/tables/type.h"

namespace ramie::detail {

/// A batch is three operands: int64 ids, int64 offsets, and float32 weights, which are a scalar if there are none. Each
/// device brings its own, and holds the part of the tables, and of a gradient, that is for its blocks.
///   lookup(tables, batch) sums each bag's rows or, unpooled, gives the row of each id.
///   gradient(cotangent, batch) is its transpose in the tables, and
///   dots(tables, batch, cotangent) that in the weights.
///   combine(factor, gradients...) is the float32 factor times the sum.
///   sum(gradients) is what `partition` makes of all_reduce. It gives tables as they are.
///   norm(gradient) is its Euclidean norm, and dense(gradient) one table's as an array.
///   update(tables, gradient, factor) applies the optimisers in place, with their rates times the factor.
struct OnTables {
  enum Kind : unsigned char { lookup, gradient, dots, combine, sum, norm, dense, update };

  const TablesData* tables;
  Shape keys = {};        ///< For each feature, its position among the batch's keys.
  int64_t key_count = 0;  ///< Of the batch.
  int64_t copies = 1;     ///< How many devices share out the ids of one batch.
  int64_t table = 0;
  bool factor_varies = false;
  Shape summed = {};  ///< For each device in turn, equally many devices.

  /// The primitive of that kind, with these attributes.
  Operation as(Kind kind) const;
  /// The attributes of an operation, if it is of that kind.
  static const OnTables* of(const Operation& op, Kind kind);
};

}  // namespace ramie::detail
