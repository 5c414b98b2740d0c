#include "libs/tabular/out_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "libs/tabular/messages.h"

namespace ramie::detail::tabular {

namespace fs = std::filesystem;

constexpr const char* kLock = "ramie.lock";

OutFolder::OutFolder(fs::path path) : path_(std::move(path)) {
  if (path_.empty()) refuse<OptionError>("--out needs the name of a folder");
  if (fs::exists(path_) && !fs::is_directory(path_)) refuse<io::FileError>("{} is not a folder", path_.string());
  if (process_index() != 0) return;
  is_made_ = fs::create_directories(path_);
  lock_ = open((path_ / kLock).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (lock_ < 0) refuse<io::FileError>("cannot write to {}: {}", path_.string(), std::strerror(errno));
  // A file system may have no locks. A file that has lost its name is that of a command which has just ended.
  struct stat status{};
  if ((flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) || fstat(lock_, &status) != 0 ||
      status.st_nlink == 0) {
    close(lock_);
    refuse<io::FileError>("another run is writing to {}; choose another --out", path_.string());
  }
}

OutFolder::~OutFolder() {
  if (lock_ < 0) return;
  unlink((path_ / kLock).c_str());
  close(lock_);
  if (is_made_) rmdir(path_.c_str());  // Only if it is still empty.
}

void OutFolder::require_vacant(const char* otherwise) const {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_, absent)) {
    if (entry.path().filename() != kLock)
      refuse<io::FileError>("{} is not empty; choose another --out, or say {}", path_.string(), otherwise);
  }
}

}  // namespace ramie::detail::tabular
