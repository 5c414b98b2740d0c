#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "cuda_double/device.h"

// NCCL, for one thread that has all the ranks in one group. Where the real one would hang, this one fails.

namespace cuda_double {
namespace {

constexpr int kInvalidUsage = 5;

struct Rank {
  int index, count, device;
};

struct Call {
  enum Kind : unsigned char { reduce, reduce_scatter, gather, send, receive } kind;
  const Rank* rank;
  CUstream stream;
  const void *source, *target;
  size_t count;
  int type, peer = 0;

  size_t bytes() const { return count * std::array{1, 1, 4, 4, 8, 8, 2, 4, 8}.at(type); }
  std::byte* from(size_t block) const { return own(source, block, false); }
  std::byte* to(size_t block) const { return own(target, block, true); }
  std::byte* own(const void* base, size_t block, bool writes) const {
    const CUdeviceptr address = reinterpret_cast<CUdeviceptr>(base) + block * bytes();
    std::byte* data = reach(address, bytes(), writes);
    if (block_at(address, bytes())->device != rank->device) throw Fault("a rank is given another device's memory");
    return data;
  }
};

thread_local std::vector<Call> group;

template <class T>
void add(std::byte* total, const std::byte* term, size_t count) {
  for (size_t i = 0; i < count; ++i) reinterpret_cast<T*>(total)[i] += reinterpret_cast<const T*>(term)[i];
}

void run(const std::vector<Call>& calls) {
  static const std::map<int, void (*)(std::byte*, const std::byte*, size_t)> adders = {
      {1, add<std::uint8_t>}, {3, add<std::uint32_t>}, {5, add<std::uint64_t>}, {7, add<float>}, {8, add<double>}};
  ++controls.collectives;
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> results;
  for (const Call& own : calls) {
    std::vector<Call> partners;
    std::ranges::copy_if(calls, std::back_inserter(partners), [&](const Call& other) {
      const bool is_pair = other.kind + own.kind == Call::send + Call::receive && other.peer == own.rank->index &&
                           own.peer == other.rank->index;
      return other.count == own.count && other.type == own.type &&
             (own.kind < Call::send ? other.kind == own.kind : is_pair);
    });
    if (std::ssize(partners) != (own.kind < Call::send ? own.rank->count : 1))
      throw Fault("a collective would wait for ever");
    if (own.kind == Call::reduce || own.kind == Call::reduce_scatter) {
      std::byte* total = results.emplace_back(own.to(0), own.bytes()).second.data();
      for (const Call& other : partners)
        adders.at(own.type)(total, other.from(own.kind == Call::reduce ? 0 : own.rank->index), own.count);
    } else if (own.kind != Call::send) {
      for (const Call& other : partners)
        results.emplace_back(own.to(own.kind == Call::gather ? other.rank->index : 0),
                             std::vector(other.from(0), other.from(0) + own.bytes()));
    }
  }
  for (const auto& [target, bytes] : results) std::ranges::copy(bytes, target);
}

int note(Call call, int operation = 0) {
  if (device_of(call.stream) != call.rank->device || operation != 0) return kInvalidUsage;
  if (call.count > 0) group.push_back(call);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NCCL's.
extern "C" {

int ncclCommInitAll(Rank** ranks, int count, const int* devices) {
  for (int i = 0; i < count; ++i) ranks[i] = new Rank{i, count, devices[i]};
  return 0;
}

int ncclGroupStart() { return group.empty() ? 0 : kInvalidUsage; }
int ncclGroupEnd() {
  const std::vector<Call> calls = std::exchange(group, {});
  if (calls.empty()) return 0;
  for (const Call& call : calls) order_after(calls[0].stream, position_of(call.stream));
  enqueue(calls[0].stream, [calls] { run(calls); });
  for (const Call& call : calls) order_after(call.stream, position_of(calls[0].stream));
  return 0;
}

int ncclAllReduce(const void* source, void* target, size_t count, int type, int operation, const Rank* rank,
                  CUstream stream) {
  return note({Call::reduce, rank, stream, source, target, count, type}, operation);
}
int ncclReduceScatter(const void* source, void* target, size_t count, int type, int operation, const Rank* rank,
                      CUstream stream) {
  return note({Call::reduce_scatter, rank, stream, source, target, count, type}, operation);
}
int ncclAllGather(const void* source, void* target, size_t count, int type, const Rank* rank, CUstream stream) {
  return note({Call::gather, rank, stream, source, target, count, type});
}
int ncclSend(const void* source, size_t count, int type, int peer, const Rank* rank, CUstream stream) {
  return note({Call::send, rank, stream, source, nullptr, count, type, peer});
}
int ncclRecv(void* target, size_t count, int type, int peer, const Rank* rank, CUstream stream) {
  return note({Call::receive, rank, stream, nullptr, target, count, type, peer});
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace cuda_double
