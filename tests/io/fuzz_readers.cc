// A libFuzzer target for both readers: `make fuzz`. Any input must load or be refused, and nothing else.
#include <ramie/io.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("input", 0);
  static const std::string file = "/proc/self/fd/" + std::to_string(descriptor);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  for (const bool as_npy : {false, true}) {
    try {
      as_npy ? ramie::io::load_npy(file).size() : std::ssize(ramie::io::load_arrays(file));
    } catch (const ramie::io::FileError&) {
      continue;
    }
  }
  return 0;
}
