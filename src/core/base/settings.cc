#include "core/base/settings.h"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <map>
#include <mutex>

#include "core/base/cgroup.h"
#include "core/base/error.h"
#include "core/base/shape.h"
#include "ramie/config.h"

namespace ramie::detail {
namespace {

constexpr int64_t kLargestCount = 1024;
constexpr int64_t kLongestTimeout = 1'000'000;

/// The cores that the affinity mask and the quota leave to this process.
int64_t usable_cores() {
  cpu_set_t mask;
  const int64_t cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 1;
  return std::min(cores, cpu_quota().value_or(cores));
}

std::string default_cache_dir() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache && *cache) return cache + std::string("/ramie/kernels");
  const char* home = std::getenv("HOME");
  return home ? home + std::string("/.cache/ramie/kernels") : "";
}

class Registry {
 public:
  Registry() {
    values.threads = usable_cores();
    for (const auto& [name, slot] : slots_) {
      std::string variable = "RAMIE_" + name;
      std::ranges::transform(variable, variable.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
      const char* text = std::getenv(variable.c_str());
      if (text && (*text || std::holds_alternative<std::string*>(slot))) assign(variable, slot, parse(slot, text));
    }
  }

  void update(std::string_view name, const config::Value& value) { assign(name, find(name), value); }

  config::Value read(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const Slot slot = find(name);
    if (const auto* flag = std::get_if<Flag>(&slot)) return (*flag)->load();
    if (const auto* count = std::get_if<Count>(&slot)) return (*count)->load();
    return *std::get<std::string*>(slot);
  }

  Settings values;
  std::atomic<bool> threads_were_chosen = false;

 private:
  using Flag = std::atomic<bool>*;
  using Count = std::atomic<int64_t>*;
  using Slot = std::variant<Flag, Count, std::string*>;

  Slot find(std::string_view name) const {
    const auto found = slots_.find(name.starts_with("jax_") ? name.substr(4) : name);
    if (found != slots_.end()) return found->second;
    std::string known;
    for (const auto& slot : slots_) known += (known.empty() ? "" : ", ") + slot.first;
    fail("there is no setting \"{}\"; the settings are {}", name, known);
  }

  static config::Value parse(Slot slot, std::string_view text) {
    if (std::holds_alternative<Flag>(slot)) {
      if (text == "1" || text == "true" || text == "True") return true;
      if (text == "0" || text == "false" || text == "False") return false;
    }
    int64_t count = 0;
    if (std::holds_alternative<Count>(slot) && std::from_chars(text.begin(), text.end(), count).ptr == text.end()) {
      return count;
    }
    return std::string(text);
  }

  void assign(std::string_view name, Slot slot, const config::Value& value) {
    const std::lock_guard lock(mutex_);
    if (const auto* flag = std::get_if<Flag>(&slot)) {
      if (!std::holds_alternative<bool>(value)) fail("{} must be true or false", name);
      **flag = std::get<bool>(value);
    } else if (const auto* count = std::get_if<Count>(&slot)) {
      const auto* given = std::get_if<int64_t>(&value);
      const int64_t most = *count == &values.collective_timeout ? kLongestTimeout : kLargestCount;
      if (!given || *given < 1 || *given > most) fail("{} must be a number from 1 to {}", name, most);
      **count = *given;
      if (*count == &values.threads) threads_were_chosen = true;
    } else {
      if (!std::holds_alternative<std::string>(value)) fail("{} must be text", name);
      *std::get<std::string*>(slot) = std::get<std::string>(value);
    }
  }

  std::mutex mutex_;
  std::string cache_dir_ = default_cache_dir();
  std::string dump_;
  std::string cpu_target_;
  const std::map<std::string, Slot, std::less<>> slots_ = {
      {"allow_tf32", &values.allow_tf32},   {"cache_dir", &cache_dir_},
      {"check_cache", &values.check_cache}, {"collective_timeout", &values.collective_timeout},
      {"cpu_devices", &values.cpu_devices}, {"cpu_target", &cpu_target_},
      {"debug_nans", &values.debug_nans},   {"dump", &dump_},
      {"enable_x64", &values.enable_x64},   {"explain", &values.explain},
      {"guard_pages", &values.guard_pages}, {"threads", &values.threads},
      {"disable_jit", &values.disable_jit},
  };
};

Registry& registry() {
  static auto* const instance = new Registry;  // Never destroyed: arrays in static storage may outlive any static.
  return *instance;
}

}  // namespace

const Settings& load_settings() { return registry().values; }

std::string text_setting(const char* name) { return std::get<std::string>(registry().read(name)); }

void set_default_threads(int64_t threads) {
  if (!registry().threads_were_chosen) registry().values.threads = threads;
}

}  // namespace ramie::detail

namespace ramie::config {

void update(std::string_view name, const Value& value, SourceLocation where) {
  const detail::Scope scope("config::update", where);
  detail::registry().update(name, value);
}

Value read(std::string_view name, SourceLocation where) {
  const detail::Scope scope("config::read", where);
  return detail::registry().read(name);
}

}  // namespace ramie::config
