#include "libs/embedding/tables/all_to_all.h"

#include <cstring>

#include "runtime/transfer.h"

namespace ramie::detail {
namespace {

/// From a word for each device, to one from each.
std::vector<std::uint64_t> exchange_words(const TableCall& call, std::vector<std::uint64_t> words) {
  const std::vector<size_t> one_each(words.size(), sizeof words[0]);
  const AllToAllBuffer own(call, one_each);
  std::memcpy(own.of(0), words.data(), words.size() * sizeof words[0]);
  const AllToAllBuffer theirs = own.exchange(call, one_each);
  for (int64_t device = 0; device < std::ssize(words); ++device)
    std::memcpy(&words[device], theirs.of(device), sizeof words[0]);
  return words;
}

}  // namespace

AllToAllBuffer::AllToAllBuffer(const TableCall& call, std::span<const size_t> bytes) {
  size_t total = 0;
  for (const size_t own : bytes) extents_.push_back({std::exchange(total, total + own), own});
  std::byte* all = memory_.emplace_back(std::make_shared<Lease>(call.place.pool(), total))->data();
  for (const Extent extent : extents_) starts_.push_back(all + extent.offset);
}

AllToAllBuffer AllToAllBuffer::exchange(const TableCall& call, std::vector<size_t> bytes) const {
  if (bytes.size() == 1) return *this;
  bytes[call.device] = 0;
  AllToAllBuffer received(call, bytes);
  std::vector<Extent> sends = extents_;
  sends[call.device].bytes = 0;
  call.carry({.kind = Request::Kind::exchange,
              .source = memory_[0]->data(),
              .target = received.memory_[0]->data(),
              .sends = sends,
              .receives = received.extents_,
              .device = &call.place});
  received.memory_.push_back(memory_[0]);
  received.starts_[call.device] = starts_[call.device];
  received.extents_[call.device].bytes = bytes_of(call.device);
  return received;
}

AllToAllBuffer AllToAllBuffer::exchange(const TableCall& call) const {
  std::vector<size_t> sizes;
  std::ranges::transform(extents_, std::back_inserter(sizes), &Extent::bytes);
  return sizes.size() == 1 ? *this : exchange(call, exchange_words(call, sizes));
}

std::vector<std::uint64_t> gather_words(const TableCall& call, int64_t devices, std::uint64_t own) {
  std::vector<std::uint64_t> words(devices, own);
  return devices == 1 ? words : exchange_words(call, std::move(words));
}

void sum_over_devices(const TableCall& call, const TablesData& tables, const Tensor& x) {
  if (tables.devices() == 1) return;
  const Lease own(call.place.pool(), x.type->bytes());
  run_to_end(call.place.backend(), call.queue_id, [&] {
    call.place.backend().copy(own.data(), x.data, own.bytes(), call.queue_id);
    call.carry({.kind = Request::Kind::reduce,
                .source = own.data(),
                .target = x.as<std::byte>(),
                .block_bytes = own.bytes(),
                .dtype = x.dtype(),
                .device = &call.place});
  });
}

}  // namespace ramie::detail
