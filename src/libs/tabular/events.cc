#include "libs/tabular/events.h"

#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cmath>
#include <cstring>

#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

constexpr int64_t kWordsInEvent = sizeof(Event) / sizeof(std::uint64_t);

std::unique_ptr<std::FILE, int (*)(std::FILE*)> temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "ramie-XXXXXX";
  std::FILE* file = fdopen(mkstemp(path.data()), "w+b");
  require_room(file != nullptr);
  unlink(path.c_str());
  return {file, [](std::FILE* own) { return std::fclose(own); }};
}

void require_room(bool has_succeeded) {
  if (!has_succeeded)
    refuse<Error>("this needs room in {}: {}; set TMPDIR to another folder",
                  std::filesystem::temp_directory_path().string(), std::strerror(errno));
}

Events::Events(const Array& stored) {
  if (!stored.defined()) return;
  const auto events = std::make_shared<std::vector<Event>>(stored.size() / kWordsInEvent);
  std::ranges::copy(std::as_bytes(stored.span<std::uint64_t>()).first(events->size() * sizeof(Event)),
                    std::as_writable_bytes(std::span(*events)).begin());
  *this = {events, *events};
}

Events::Events(std::shared_ptr<const void> owner, std::span<const Event> sorted)
    : owner_(std::move(owner)), all_(sorted) {
  if (!all_.empty()) end_ = std::nextafter(std::ranges::max(all_, {}, &Event::time).time + 1, HUGE_VAL);
}

Events::Writer::Writer(const Events& earlier) : file_(temporary_file()) {
  for (const Event& event : earlier.all_) add(event);
}

void Events::Writer::add(const Event& event) {
  require_room(std::fwrite(&event, sizeof event, 1, file_.get()) == 1);
  ++count_;
}

Events Events::Writer::finish() {
  if (count_ == 0) return {};
  require_room(std::fflush(file_.get()) == 0);
  const size_t bytes = count_ * sizeof(Event);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file_.get()), 0);
  require_room(data != MAP_FAILED);
  const std::span all(static_cast<Event*>(data), count_);
  std::ranges::sort(all, {},
                    [](const Event& event) { return std::tuple(event.user, event.time, event.order, event.item); });
  return {std::shared_ptr<void>(data, [bytes](void* own) { munmap(own, bytes); }), all};
}

std::span<const Event> Events::before(std::uint64_t user, double time) const {
  const std::span own(std::ranges::equal_range(all_, user, {}, &Event::user));
  return {own.begin(), std::ranges::lower_bound(own, time, {}, &Event::time)};
}

Array Events::latest(int64_t count) const {
  std::vector<std::uint64_t> words;
  for (size_t i = 0; i < all_.size(); ++i) {
    if (i + count < all_.size() && all_[i + count].user == all_[i].user) continue;
    std::ranges::copy(std::bit_cast<std::array<std::uint64_t, kWordsInEvent>>(all_[i]), std::back_inserter(words));
  }
  return array(std::move(words));
}

}  // namespace ramie::detail::tabular
