#include "cuda_double/device.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

cuda_double::Controls cuda_double_controls;

struct CUstream_st {
  struct Entry {
    cuda_double::Task task;
    cuda_double::Clock clock;
  };
  size_t id;
  int device;
  cuda_double::Clock clock = {};
  std::deque<Entry> waiting = {};
  std::uint64_t done = 0, wanted = 0;
  std::optional<std::vector<cuda_double::Task>> captured = {};
  std::string fault = {};
};

namespace cuda_double {
namespace {

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<CUdeviceptr, Block, std::greater<>> blocks;
  CUdeviceptr next_address = CUdeviceptr{1} << 55;
  std::map<int, size_t> used;
  std::deque<CUstream_st> streams;
  Clock seen_by_host;
  const CUstream_st* running = nullptr;
};
State& state = *new State;  // Its thread outlives every static.
thread_local std::string reason;

void advance(Clock& clock, const Clock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t i = 0; i < other.size(); ++i) clock[i] = std::max(clock[i], other[i]);
}

bool has_passed(const Clock& clock, size_t except = SIZE_MAX) {
  for (size_t i = 0; i < clock.size(); ++i) {
    if (i != except && state.streams[i].done < clock[i]) return false;
  }
  return true;
}

void serve() {
  std::unique_lock lock(state.mutex);
  while (true) {
    // The latest stream goes first, which is the least likely order.
    const auto stream = std::find_if(state.streams.rbegin(), state.streams.rend(), [](const CUstream_st& each) {
      return each.done < each.wanted && has_passed(each.waiting.front().clock, each.id);
    });
    if (stream == state.streams.rend() || controls.is_paused) {
      controls.is_paused ? void(state.changed.wait_for(lock, std::chrono::milliseconds(1))) : state.changed.wait(lock);
      continue;
    }
    CUstream_st& own = *stream;
    state.running = &own;
    const Task task = std::move(own.waiting.front().task);
    lock.unlock();
    std::string fault;
    try {
      task();
    } catch (const Fault& error) {
      fault = error.what();
    }
    lock.lock();
    if (own.fault.empty()) own.fault = fault;
    own.waiting.pop_front();
    ++own.done;
    state.changed.notify_all();
  }
}

}  // namespace

std::shared_ptr<std::byte> lazy_zeros(size_t bytes) {
  void* memory = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), [bytes](std::byte* own) { munmap(own, bytes + 1); }};
}

CUdeviceptr allocate(size_t bytes, int device) {
  const std::lock_guard lock(state.mutex);
  if (state.used[device] + bytes > kDeviceBytes) return 0;
  state.used[device] += bytes;
  const std::shared_ptr<std::byte> data = lazy_zeros(bytes);
  std::memset(data.get(), 0xff, std::min<size_t>(bytes, 64 << 20));  // What was never written is NaN.
  const CUdeviceptr address = device < 0 ? reinterpret_cast<CUdeviceptr>(data.get()) : state.next_address;
  state.next_address += (bytes / 256 + (1 << 20)) * 256;
  controls.pinned_bytes = static_cast<std::int64_t>(state.used[-1]);
  state.blocks.emplace(address, Block{address, bytes, device, data});
  return address;
}

bool release(CUdeviceptr address) {
  std::unique_lock lock(state.mutex);
  Clock all;
  for (const CUstream_st& stream : state.streams) advance(all, stream.clock);
  for (size_t i = 0; i < all.size(); ++i) state.streams[i].wanted = all[i];
  state.changed.notify_all();
  state.changed.wait(lock, [&] { return has_passed(all); });
  const auto found = state.blocks.extract(address);
  if (found) state.used[found.mapped().device] -= found.mapped().bytes;
  return !found.empty();
}

Block* block_at(CUdeviceptr address, size_t bytes) {
  const std::lock_guard lock(state.mutex);
  const auto below = state.blocks.lower_bound(address);
  return below != state.blocks.end() && address + bytes <= below->first + below->second.bytes ? &below->second
                                                                                              : nullptr;
}

void note_access(Block& block, bool writes) {
  const std::lock_guard lock(state.mutex);
  if (block.device < 0) return;  // Streams share its parts.
  const CUstream_st& stream = *state.running;
  Clock clock = stream.waiting.front().clock;
  for (Clock* each : {&clock, &block.writes, &block.reads}) each->resize(state.streams.size());
  for (size_t i = 0; i < clock.size(); ++i) {
    if (block.writes[i] > clock[i] || (writes && block.reads[i] > clock[i]))
      throw Fault("two streams use the same memory with no event between them");
  }
  (writes ? block.writes : block.reads)[stream.id] = clock[stream.id];
}

std::byte* reach(CUdeviceptr address, size_t bytes, bool writes, bool may_be_host) {
  Block* block = block_at(address, bytes);
  if (!block && may_be_host && address >> 55 == 0) return std::bit_cast<std::byte*>(address);
  if (!block) throw Fault("a stray access, outside every allocation");
  note_access(*block, writes);
  return block->data.get() + (address - block->address);
}

CUstream new_stream(int device) {
  const std::lock_guard lock(state.mutex);
  if (state.streams.empty()) std::thread(serve).detach();
  return &state.streams.emplace_back(CUstream_st{state.streams.size(), device});
}

int device_of(CUstream stream) { return stream->device; }

void enqueue(CUstream stream, Task task) {
  const std::lock_guard lock(state.mutex);
  if (stream->captured) return stream->captured->push_back(std::move(task));
  advance(stream->clock, state.seen_by_host);
  stream->clock.resize(state.streams.size());
  ++stream->clock[stream->id];
  stream->waiting.push_back({std::move(task), stream->clock});
}

Clock position_of(CUstream stream) {
  const std::lock_guard lock(state.mutex);
  return stream->clock;
}

void order_after(CUstream stream, const Clock& clock) {
  const std::lock_guard lock(state.mutex);
  advance(stream->clock, clock);
}

CUresult synchronize(const Clock& clock, bool blocks) {
  std::unique_lock lock(state.mutex);
  for (size_t i = 0; i < clock.size(); ++i) state.streams[i].wanted = std::max(state.streams[i].wanted, clock[i]);
  state.changed.notify_all();
  if (!blocks) return has_passed(clock) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  state.changed.wait(lock, [&] { return has_passed(clock); });
  advance(state.seen_by_host, clock);
  // A real fault would spoil the context. This one is told once, so that a test can plant it and go on.
  for (size_t i = 0; i < clock.size(); ++i) {
    if (clock[i] > 0 && !state.streams[i].fault.empty())
      return failure(CUDA_ERROR_ILLEGAL_ADDRESS, std::exchange(state.streams[i].fault, ""));
  }
  return CUDA_SUCCESS;
}

void begin_capture(CUstream stream) {
  const std::lock_guard lock(state.mutex);
  stream->captured.emplace();
}

std::vector<Task> end_capture(CUstream stream) {
  const std::lock_guard lock(state.mutex);
  return std::exchange(stream->captured, {}).value();
}

CUresult failure(CUresult status, const std::string& why) {
  reason = why;
  return status;
}

const char* last_reason() { return reason.c_str(); }

}  // namespace cuda_double
