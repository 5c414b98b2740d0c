#include "core/tracing/varying.h"
#include "core/transforms/rules.h"

namespace ramie::detail {
namespace {

using P = Primitive;

Array cast_batched(const Operation& op, const Marked& operands, int64_t /*size*/) {
  if (op.primitive == P::vary) return bind(op, {operands.values[0]});
  const ShardingData& own = *op.as<attr::Blocks>().sharding;
  const ShardingData* each = ShardingData::intern(*own.mesh, concat(std::vector<Shape>(1), own.splits));
  return bind({op.primitive, attr::Blocks{each}}, {operands.values[0]});
}

Arrays cast_transposed(const Operation& op, const Arrays& /*x*/, const Arrays& cotangents) {
  if (op.primitive == P::vary) return {bind_reduction(P::all_reduce, cotangents[0], op.as<attr::Vary>().along)};
  return {bind({op.primitive == P::to_local ? P::to_global : P::to_local, op.attributes}, {cotangents[0]})};
}

Array collective_tangent(const Operation& op, const Arrays& x, const Array& y, const Arrays& dx) {
  const auto& how = op.as<attr::Collective>();
  if (op.primitive != P::all_reduce || how.combiner == P::add || how.combiner == P::select)
    return linear_tangent(op, x, y, dx);
  const Array attains = x[0] == y;
  return bind_reduction(P::all_reduce, where(attains, dx[0], 0), how.peers) /
         bind_reduction(P::all_reduce, astype(attains, y.dtype()), how.peers);
}

Arrays collective_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const Array& ct = cotangents[0];
  attr::Collective how = op.as<attr::Collective>();
  switch (op.primitive) {
    case P::all_reduce:
      if (how.combiner == P::select) return {varied(ct, how.peers.varying()) / how.peers.size()};
      if (how.combiner != P::add) fail_not_linear();
      return {how.peers.groups.empty() ? varied(ct, how.peers.varying()) : bind(op, {ct})};
    case P::all_gather: return {bind_reduction(P::reduce_scatter, ct, how.peers)};
    case P::reduce_scatter: return {bind({P::all_gather, how}, {ct})};
    case P::all_to_all: return {bind(op, {ct})};
    case P::permute: {
      Shape targets(how.sources.size(), -1);
      for (int64_t i = 0; i < std::ssize(targets); ++i) {
        if (how.sources[i] >= 0) targets[how.sources[i]] = i;
      }
      return {bind({P::permute, attr::Collective{.peers = how.peers, .sources = targets}}, {ct})};
    }
    default: {
      const attr::Collective back{.peers = how.peers, .rows = x[0].shape(0)};
      return {bind({op.primitive, back}, {ct, x[3], x[4], x[1], x[2]}), {}, {}, {}, {}};
    }
  }
}

/// The batch goes behind the axis that is for the peers.
Marked collective_batched(const Operation& op, const Marked& operands, int64_t size) {
  if (any(tail(operands.marked, 1))) return batch_by_loop(op, operands, size);
  const bool is_ragged_or_even = op.primitive == P::all_to_all || op.primitive == P::ragged_all_to_all;
  Arrays values = operands.values;
  if (is_ragged_or_even || op.primitive == P::reduce_scatter) values[0] = swapaxes(values[0], 0, 1);
  const Array y = bind_all(op, values)[0];
  return {{is_ragged_or_even || op.primitive == P::all_gather ? swapaxes(y, 0, 1) : y}, {true}};
}

/// Its own vmap is the one that batches the index.
Marked across_batched(const Operation& op, const Marked& operands, int64_t size) {
  const bool sums = op.as<attr::AcrossBatch>().sums;
  if (!operands.marked[1]) {
    const Array y = bind_all(op, operands.values)[0];
    return {{sums ? y : swapaxes(y, 0, 1)}, {true}};
  }
  const Array all = batched_value(operands, 0, size);
  return {{sums ? convert(sum(all, {0}), weak_dtype(all)) : all}, {false}};
}

Arrays across_transposed(const Operation& op, const Arrays& x, const Arrays& cotangents) {
  const auto [size, sums] = op.as<attr::AcrossBatch>();
  const Array total = bind({P::across_batch, attr::AcrossBatch{size, true}}, {cotangents[0], x[1]});
  return {sums ? total : total[x[1]], {}};
}

}  // namespace

Rules mesh_cast_rules() { return {jvp_from<linear_tangent>, batch_from<cast_batched>, cast_transposed}; }
Rules collective_rules() { return {jvp_from<collective_tangent>, collective_batched, collective_transposed}; }
Rules across_batch_rules() { return {jvp_from<linear_tangent>, across_batched, across_transposed}; }

}  // namespace ramie::detail
