#include "ramie/profile.h"

#include <fmt/ranges.h>

#include <cerrno>
#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "runtime/queue.h"
#include "runtime/recorder.h"

namespace ramie {
namespace detail {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Recording*> live;
};

Registry& registry() {
  static auto* const instance = new Registry;  // Never destroyed: queues may still run at exit.
  return *instance;
}

void for_each_recording(const auto& update) {
  if (!profiling()) return;
  const std::lock_guard lock(registry().mutex);
  for (Recording* recording : registry().live) update(*recording);
}

void end_recording(Recording& recording) {
  const std::lock_guard lock(registry().mutex);
  live_profiles -= static_cast<int>(std::erase(registry().live, &recording));
}

void drain_queues() {
  Queue::for_each([](Queue& queue) { queue.drain(); });
}

double seconds(std::chrono::steady_clock::duration span) { return std::chrono::duration<double>(span).count(); }

}  // namespace

std::atomic<int> live_profiles = 0;

void record_count(size_t Recording::* counter) {
  for_each_recording([&](Recording& recording) { ++(recording.*counter); });
}

void record_lease(MemoryKind memory, int64_t bytes) {
  const auto kind = static_cast<int>(memory);
  for_each_recording([&](Recording& recording) {
    recording.peak[kind] = std::max(recording.peak[kind], recording.leased[kind] += bytes);
  });
}

void record_transfer(Transfer transfer, std::chrono::steady_clock::time_point start) {
  transfer.seconds = seconds(std::chrono::steady_clock::now() - start);
  for_each_recording([&](Recording& recording) {
    transfer.start = seconds(start - recording.start);
    recording.transfers.push_back(transfer);
  });
}

void record_launch(Launch launch, std::chrono::steady_clock::time_point start) {
  launch.seconds = seconds(std::chrono::steady_clock::now() - start);
  if (launch.ops.empty()) launch.ops = {"copy"};
  for_each_recording([&](Recording& recording) {
    launch.start = seconds(start - recording.start);
    recording.launches.push_back(launch);
  });
}

}  // namespace detail

using detail::registry;

Profile::Profile() {
  detail::drain_queues();
  recording_ = std::make_unique<detail::Recording>();
  const std::lock_guard lock(registry().mutex);
  registry().live.push_back(recording_.get());
  ++detail::live_profiles;
}

Profile::~Profile() { detail::end_recording(*recording_); }

void Profile::stop() {
  detail::drain_queues();
  detail::end_recording(*recording_);
}

detail::Recording Profile::snapshot() const {
  detail::drain_queues();
  const std::lock_guard lock(registry().mutex);
  return *recording_;
}

std::size_t Profile::traces() const { return snapshot().traces; }
std::size_t Profile::compiles() const { return snapshot().compiles; }
std::size_t Profile::allocations() const { return snapshot().allocations; }
std::vector<Launch> Profile::launches() const { return snapshot().launches; }
std::vector<Transfer> Profile::transfers() const { return snapshot().transfers; }

std::map<std::string, std::size_t> Profile::peak_bytes() const {
  const detail::Recording now = snapshot();
  return {{"device", now.peak[0]}, {"host", now.peak[1]}};
}

void Profile::save(const std::string& path, SourceLocation where) const {
  const detail::Scope scope("Profile::save", where);
  nlohmann::json events = nlohmann::json::array();
  const auto add = [&](const std::string& name, const std::string& place, const auto& span) {
    events.push_back({{"name", name},
                      {"cat", place},
                      {"ph", "X"},
                      {"pid", place == "host" ? 2 : 1},
                      {"tid", span.queue_id},
                      {"ts", span.start * 1e6},
                      {"dur", span.seconds * 1e6}});
  };
  for (const Launch& launch : launches()) add(fmt::format("{}", fmt::join(launch.ops, " ")), launch.place, launch);
  for (const Transfer& transfer : transfers()) add(transfer.source + " to " + transfer.target, "transfer", transfer);
  std::ofstream file(path);
  if (!(file << nlohmann::json{{"traceEvents", events}} << std::flush)) {
    detail::fail("cannot write {}: {}", path, std::generic_category().message(errno));
  }
}

}  // namespace ramie
