#pragma once

#include <filesystem>
#include <optional>

#include "core/tracing/array_data.h"
#include "ramie/io.h"

namespace ramie::detail {

static_assert(std::endian::native == std::endian::little, "the formats are read and written as they are in memory");

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept { return std::swap(fd_, other.fd_), *this; }
  ~Descriptor();

  int get() const { return fd_; }

 private:
  int fd_;
};

/// Waits until no one else holds the folder, and holds it while the result lives. Nothing if the file system has no
/// locks.
std::optional<Descriptor> lock_folder(const std::filesystem::path& folder);

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  /// A member of an archive. The path is for messages.
  InputFile(std::filesystem::path path, std::string contents)
      : path_(std::move(path)), contents_(std::move(contents)), size_(contents_.size()) {}

  size_t size() const { return size_; }
  std::string text(size_t offset, size_t bytes) const;
  /// The caller has seen that the file is long enough. `inspect` gets the bytes as they are there.
  Array array(size_t offset, Type type, FunctionRef<void(std::span<std::byte>)> inspect) const;

  /// All its bytes, read-only, which are read as they are used.
  std::shared_ptr<std::byte> map() const;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    fail<io::FileError>("cannot load {}: {}", path_.string(), fmt::format(cause, std::forward<Args>(args)...));
  }

 private:
  void read(size_t offset, void* target, size_t bytes) const;

  std::filesystem::path path_;
  Descriptor descriptor_;
  std::string contents_;
  size_t size_ = 0;
};

/// The bytes of such an array, or nothing if they overflow.
std::optional<size_t> checked_bytes(const Type& type);
std::string_view bytes_of(const Elements& elements);

using WriteAt = FunctionRef<void(size_t offset, std::string_view bytes)>;
/// Replaces a file by what `fill` writes, atomically and durably.
void replace_file(const std::filesystem::path& path, FunctionRef<void(WriteAt)> fill);

}  // namespace ramie::detail
