#include "libs/io/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "core/tracing/devices.h"

namespace ramie::detail {
namespace {

namespace fs = std::filesystem;

std::string last_error() { return std::generic_category().message(errno); }

/// Repeats a system call that a signal interrupted, and throws if it fails.
template <class Call>
auto checked(const Call& call) {
  const auto result = TEMP_FAILURE_RETRY(call());
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// False on a file system that has no locks, as some of networks and clusters have not.
bool lock(const Descriptor& file) {
  if (TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)) == 0) return true;
  if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP || errno == EINVAL || errno == EBADF) return false;
  throw std::system_error(errno, std::generic_category());
}

/// Opens the file that a save is written to, once no other save holds it. It has one name, so that a save that was
/// killed leaves no more than the next one replaces. Without locks, each save has a name of its own.
Descriptor claim(fs::path& partial) {
  const auto create = [&] {
    return Descriptor(
        checked([&] { return open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666); }));
  };
  while (true) {
    Descriptor file = create();
    if (!lock(file)) {
      unlink(partial.c_str());
      std::random_device random;
      partial += fmt::format("-{:08x}{:08x}", random(), random());
      return create();
    }
    struct stat held{};
    struct stat named{};
    checked([&] { return fstat(file.get(), &held); });
    if (stat(partial.c_str(), &named) == 0 && named.st_ino == held.st_ino)
      return file;  // Else the other has renamed it.
  }
}

void write_at(int fd, size_t offset, std::string_view bytes) {
  for (size_t done = 0; done < bytes.size();)
    done += checked([&] { return pwrite(fd, bytes.data() + done, bytes.size() - done, offset + done); });
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (descriptor_.get() < 0 || fstat(descriptor_.get(), &status) != 0) refuse("{}", last_error());
  if (!S_ISREG(status.st_mode)) refuse("it is {}", S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
  size_ = status.st_size;
}

void InputFile::read(size_t offset, void* target, size_t bytes) const {
  if (descriptor_.get() < 0) return void(contents_.copy(static_cast<char*>(target), bytes, offset));
  for (size_t done = 0; done < bytes;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_.get(), static_cast<char*>(target) + done, bytes - done, offset + done));
    if (count <= 0) refuse("{}", count < 0 ? last_error() : "it was cut short while it was read");
    done += count;
  }
}

std::string InputFile::text(size_t offset, size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset)
    refuse("it is cut short: it ends within its header, after {} bytes", size_);
  std::string characters(bytes, '\0');
  read(offset, characters.data(), bytes);
  return characters;
}

Array InputFile::array(size_t offset, Type type, FunctionRef<void(std::span<std::byte>)> inspect) const {
  StoragePtr storage = Storage::allocate(default_device(), type.bytes());
  const std::span<std::byte> bytes(storage->memory()->data(), type.bytes());
  read(offset, bytes.data(), bytes.size());
  inspect(bytes);
  if (type.dtype == bool_) normalize_bools(bytes);
  return make_stored(std::move(type), std::move(storage));
}

std::optional<Descriptor> lock_folder(const fs::path& folder) try {
  Descriptor held(checked([&] { return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); }));
  return lock(held) ? std::optional(std::move(held)) : std::nullopt;
} catch (const std::system_error& error) {
  fail<io::FileError>("cannot lock {}: {}", folder.string(), error.code().message());
}

std::shared_ptr<std::byte> InputFile::map() const {
  void* data = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor_.get(), 0);
  if (data == MAP_FAILED) refuse("{}", last_error());
  return {static_cast<std::byte*>(data), [size = size_](std::byte* first) { munmap(first, size); }};
}

std::optional<size_t> checked_bytes(const Type& type) {
  auto bytes = static_cast<int64_t>(itemsize(type.dtype));
  for (const int64_t size : type.shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes)) return {};
  }
  return type.bytes();
}

std::string_view bytes_of(const Elements& elements) {
  return {static_cast<const char*>(elements.tensor.data), elements.tensor.type->bytes()};
}

void replace_file(const fs::path& path, FunctionRef<void(WriteAt)> fill) try {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old))
    fail<io::FileError>("cannot save {}: it is there, and is not a file", path.string());
  fs::path partial = target.string() + ".partial";
  const Descriptor file = claim(partial);
  try {
    std::error_code has_no_modes;
    if (fs::exists(old)) fs::permissions(partial, old.permissions() | fs::perms::owner_write, has_no_modes);
    checked([&] { return ftruncate(file.get(), 0); });
    fill(std::bind_front(write_at, file.get()));
    checked([&] { return fsync(file.get()); });
    fs::rename(partial, target);
  } catch (...) {
    unlink(partial.c_str());
    throw;
  }
  const Descriptor folder(checked([&] { return open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC); }));
  // Not every file system can sync a folder.
  checked([&] { return fsync(folder.get()) == 0 || errno == EINVAL || errno == EOPNOTSUPP ? 0 : -1; });
} catch (const std::system_error& error) {
  fail<io::FileError>("cannot save {}: {}", path.string(), error.code().message());
}

}  // namespace ramie::detail
