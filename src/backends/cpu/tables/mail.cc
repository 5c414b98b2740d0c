#include "backends/cpu/tables/mail.h"

namespace ramie::detail::cpu {

Mail::Mail(const TableCall& call, std::span<const size_t> bytes) {
  size_t total = 0;
  for (const size_t own : bytes) extents_.push_back({std::exchange(total, total + own), own});
  std::byte* all = memory_.emplace_back(call.place, total).data();
  for (const Extent extent : extents_) starts_.push_back(all + extent.offset);
}

Mail Mail::exchange(const TableCall& call, std::vector<size_t> bytes) const {
  if (bytes.size() == 1) return *this;
  bytes[call.device] = 0;
  Mail received(call, bytes);
  std::vector<Extent> sends = extents_;
  sends[call.device].bytes = 0;
  call.carry({.kind = Request::Kind::exchange,
              .source = memory_[0].data(),
              .target = received.memory_[0].data(),
              .sends = sends,
              .receives = received.extents_});
  received.memory_.push_back(memory_[0]);
  received.starts_[call.device] = starts_[call.device];
  received.extents_[call.device].bytes = bytes_of(call.device);
  return received;
}

Mail Mail::exchange(const TableCall& call) const {
  const std::vector<size_t> one_each(extents_.size(), sizeof(size_t));
  std::vector<size_t> sizes(extents_.size());
  if (sizes.size() == 1) return *this;
  const Mail own(call, one_each);
  for (int64_t device = 0; device < std::ssize(sizes); ++device)
    std::memcpy(own.of(device), &extents_[device].bytes, sizeof(size_t));
  const Mail theirs = own.exchange(call, one_each);
  for (int64_t device = 0; device < std::ssize(sizes); ++device)
    std::memcpy(&sizes[device], theirs.of(device), sizeof(size_t));
  return exchange(call, sizes);
}

void sum_over_devices(const TableCall& call, const TablesData& tables, const Tensor& x) {
  if (tables.devices() == 1) return;
  const Scratch<std::byte> own(call.place, x.type->bytes());
  std::copy_n(x.as<std::byte>(), x.type->bytes(), own.data());
  call.carry({Request::Kind::reduce, own.data(), x.as<std::byte>(), x.type->bytes(), x.dtype()});
}

}  // namespace ramie::detail::cpu
