// A libFuzzer target for the readers: `make fuzz`. Any input must load or be refused, and nothing else.
#include <ramie/io.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>

#include "runtime/module.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const int descriptor = memfd_create("input", 0);
  static const std::string file = "/proc/self/fd/" + std::to_string(descriptor);
  if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, data, size, 0) != static_cast<ssize_t>(size)) std::abort();
  for (const int reader : {0, 1, 2}) {
    try {
      reader == 0 ? ramie::io::load_npy(file).size()
                  : std::ssize(reader == 1 ? ramie::io::load_arrays(file) : ramie::io::load_npz(file));
    } catch (const ramie::io::FileError&) {
      continue;
    }
  }
  // A checksum would keep nearly every input from the parser, so each also gets the right one.
  std::string module(reinterpret_cast<const char*>(data), size);
  for (const bool mends : {false, true}) {
    if (mends && size >= 16) {
      const std::uint64_t checksum = XXH3_64bits(data + 16, size - 16);
      std::memcpy(&module[8], &checksum, sizeof checksum);
    }
    try {
      ramie::detail::decode_module(module);
    } catch (const ramie::Error&) {
      continue;
    }
  }
  return 0;
}
