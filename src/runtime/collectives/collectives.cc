#include "runtime/collectives/collectives.h"

#include "core/base/error.h"

namespace ramie::detail {
namespace {

using Kind = Request::Kind;
using Carry = FunctionRef<void(Request)>;

Request exchange_of_slices(const void* source, void* target, size_t peers, size_t bytes) {
  Request request{Kind::exchange, static_cast<const std::byte*>(source), static_cast<std::byte*>(target)};
  for (size_t peer = 0; peer < peers; ++peer) request.sends.push_back({peer * bytes, bytes});
  request.receives = request.sends;
  return request;
}

Request permutation(const Shape& sources, int64_t member, const Tensor& x, const Tensor& result) {
  const size_t bytes = x.type->bytes();
  Request request{Kind::exchange, x.as<std::byte>(), result.as<std::byte>()};
  for (int64_t peer = 0; peer < std::ssize(sources); ++peer) {
    request.sends.push_back({0, sources[peer] == member ? bytes : 0});
    request.receives.push_back({0, sources[member] == peer ? bytes : 0});
  }
  return request;
}

/// One side of a ragged exchange: runs of an array's rows, equally many for each peer.
struct Runs {
  std::span<const int64_t> sizes;
  std::vector<Extent> extents;
  std::vector<Extent> packed;  ///< For each peer, with the runs end to end.

  Runs(const Tensor& array, const Tensor& offsets, const Tensor& counts, size_t peers, const char* verb)
      : sizes(counts.as<int64_t>(), counts.type->size()), packed(peers) {
    const int64_t rows = array.shape()[0];
    const size_t row_bytes = product(part(array.shape(), 1)) * itemsize(array.dtype());
    for (size_t i = 0; i < sizes.size(); ++i) {
      const int64_t offset = sizes[i] == 0 ? 0 : offsets.as<int64_t>()[i];
      if (offset < 0 || sizes[i] < 0 || sizes[i] > rows - offset)
        fail<IndexError>("a device cannot {} {} rows at row {} of {}", verb, sizes[i], offset, to_string(*array.type));
      packed[i * peers / sizes.size()].bytes +=
          extents.emplace_back(Extent{offset * row_bytes, sizes[i] * row_bytes}).bytes;
    }
    for (size_t peer = 1; peer < peers; ++peer) packed[peer].offset = packed[peer - 1].offset + packed[peer - 1].bytes;
  }

  size_t bytes() const { return packed.back().offset + packed.back().bytes; }

  bool overlap() const {
    std::vector<Extent> sorted = extents;
    std::erase_if(sorted, [](Extent run) { return run.bytes == 0; });
    std::ranges::sort(sorted, {}, &Extent::offset);
    return std::ranges::adjacent_find(sorted, [](Extent a, Extent b) { return a.offset + a.bytes > b.offset; }) !=
           sorted.end();
  }
};

void ragged_all_to_all(const attr::Collective& how, const Tensors& tensors, DeviceState& device, Carry carry) {
  const size_t peers = how.peers.size();
  const Tensor& result = tensors.back();
  const Runs sent(tensors[0], tensors[1], tensors[2], peers, "send");
  const Runs received(result, tensors[3], tensors[4], peers, "receive");
  const bool adds = received.overlap();
  if (adds && how.combiner != Primitive::add) fail("two of the runs that a device receives overlap");

  std::vector<int64_t> coming(sent.sizes.size());
  carry(exchange_of_slices(sent.sizes.data(), coming.data(), peers, sent.sizes.size_bytes() / peers));
  if (const auto [given, expected] = std::ranges::mismatch(coming, received.sizes); given != coming.end())
    fail("a device is sent {} rows where it expects {}; recv_sizes must be all_to_all of send_sizes", *given,
         *expected);

  const Lease outgoing(device.pool(), sent.bytes());
  const Lease incoming(device.pool(), received.bytes());
  for (std::byte* next = outgoing.data(); const Extent run : sent.extents)
    next = std::copy_n(tensors[0].as<std::byte>() + run.offset, run.bytes, next);
  carry({.kind = Kind::exchange,
         .source = outgoing.data(),
         .target = incoming.data(),
         .sends = sent.packed,
         .receives = received.packed});

  std::fill_n(result.as<std::byte>(), result.type->bytes(), std::byte{0});
  const Request sum{.dtype = result.dtype(), .device = &device};
  for (const std::byte* next = incoming.data(); const Extent run : received.extents) {
    std::byte* place = result.as<std::byte>() + run.offset;
    const std::array<const std::byte*, 2> terms = {place, std::exchange(next, next + run.bytes)};
    combine_blocks(sum, std::span(terms).last(adds ? 2 : 1), place, run.bytes);
  }
}

}  // namespace

void run_collective(const Operation& op, const Tensors& tensors, size_t member, DeviceState& device, int queue_id,
                    Carry carry) {
  const auto& how = op.as<attr::Collective>();
  const Tensor& x = tensors[0];
  const Tensor& result = tensors.back();
  const auto of_blocks = [&](Kind kind, const Tensor& block) {
    return Request{kind, x.as<std::byte>(), result.as<std::byte>(), block.type->bytes(), x.dtype(), how.combiner};
  };
  switch (op.primitive) {
    case Primitive::all_reduce: return carry(of_blocks(Kind::reduce, x));
    case Primitive::reduce_scatter: return carry(of_blocks(Kind::reduce_scatter, result));
    case Primitive::all_gather: return carry(of_blocks(Kind::gather, x));
    case Primitive::all_to_all:
      return carry(exchange_of_slices(x.data, result.data, how.peers.size(), x.type->bytes() / how.peers.size()));
    case Primitive::permute:
      if (how.sources[member] < 0) device.backend().clear(result.data, result.type->bytes(), queue_id);
      return carry(permutation(how.sources, static_cast<int64_t>(member), x, result));
    default: return ragged_all_to_all(how, tensors, device, carry);
  }
}

}  // namespace ramie::detail
