#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace ramie::detail {

/// The values behind `ramie::config`, for reading on hot paths.
struct Settings {
  std::atomic<bool> allow_tf32 = false;
  std::atomic<bool> enable_x64 = false;
  std::atomic<bool> check_cache = false;
  std::atomic<bool> debug_nans = false;
  std::atomic<bool> disable_jit = false;
  std::atomic<bool> explain = false;
  std::atomic<bool> guard_pages = false;
  std::atomic<std::int64_t> threads = 1;
  std::atomic<std::int64_t> cpu_devices = 1;
  std::atomic<std::int64_t> collective_timeout = 600;  ///< In seconds.
};

const Settings& load_settings();

inline const Settings& settings() {
  static const Settings& loaded = load_settings();
  return loaded;
}

/// The value of a setting that is text.
std::string text_setting(const char* name);

/// Changes the setting `threads`, unless the user has.
void set_default_threads(std::int64_t threads);

}  // namespace ramie::detail
