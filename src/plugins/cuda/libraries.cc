#include "plugins/cuda/libraries.h"

#include <dlfcn.h>

#include "core/base/error.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cuda {
namespace {

constexpr const char* kDriverFile = "libcuda.so.1";

/// From NVIDIA's wheels beside Ramie's, the loader's own path, or a toolkit.
void* open_library(const std::string& file, const char* wheel) {
  const char* home = std::getenv("CUDA_HOME");
  const std::filesystem::path wheels = library_folder() / "../nvidia";
  for (const std::filesystem::path& folder : {wheels / "cu13/lib", wheels / "nccl/lib", std::filesystem::path(),
                                              std::filesystem::path(home ? home : "/usr/local/cuda") / "lib64"}) {
    if (void* library = dlopen((folder / file).c_str(), RTLD_NOW)) return library;
  }
  fail("{} is missing; install {} with pip, or the CUDA {} toolkit", file, wheel, kVersion);
}

template <class Function>
void look_up(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function) fail("NVIDIA's libraries lack {}; Ramie needs those of CUDA {}", name, kVersion);
}

// cuda.h renames some functions, and the symbol has the new name.
#define RAMIE_TEXT(name) #name
#define RAMIE_LOOK_UP(name, ...) look_up(library, RAMIE_TEXT(name), found.name);

}  // namespace

bool has_devices() {
  void* library = dlopen(kDriverFile, RTLD_NOW);
  if (!library) return false;
  decltype(&cuDriverGetVersion) get_version = nullptr;
  look_up(library, "cuDriverGetVersion", get_version);
  int version = 0;
  if (get_version(&version) == CUDA_ERROR_STUB_LIBRARY) return false;
  if (version < 1000 * kVersion)
    fail("NVIDIA's driver is for CUDA {}.{}, and Ramie needs one for CUDA {}: release 580 or later", version / 1000,
         version % 1000 / 10, kVersion);
  const CUresult status = driver().cuInit(0);
  if (status == CUDA_ERROR_NO_DEVICE || status == CUDA_ERROR_STUB_LIBRARY) return false;
  check(status, "starting the driver");
  return true;
}

const Driver& driver() {
  static const Driver loaded = [] {
    Driver found{};
    void* library = dlopen(kDriverFile, RTLD_NOW);
    RAMIE_DRIVER_FUNCTIONS(RAMIE_LOOK_UP)
    return found;
  }();
  return loaded;
}

const Nvrtc& nvrtc() {
  static const Nvrtc loaded = [] {
    Nvrtc found{};
    void* library = open_library(fmt::format("libnvrtc.so.{}", kVersion), "nvidia-cuda-nvrtc");
    RAMIE_NVRTC_FUNCTIONS(RAMIE_LOOK_UP)
    // It asks the loader for its built-in headers by name, which finds them in a wheel only if they are loaded.
    int major = 0, minor = 0;
    found.nvrtcVersion(&major, &minor);
    open_library(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor), "nvidia-cuda-nvrtc");
    return found;
  }();
  return loaded;
}

const Blas& blas() {
  static const Blas loaded = [] {
    Blas found{};
    void* library = open_library(fmt::format("libcublasLt.so.{}", kVersion), "nvidia-cublas");
    RAMIE_BLAS_FUNCTIONS(RAMIE_LOOK_UP)
    return found;
  }();
  return loaded;
}

const Nccl& nccl() {
  static const Nccl loaded = [] {
    Nccl found{};
    void* library = open_library("libnccl.so.2", "nvidia-nccl-cu13");
    RAMIE_NCCL_FUNCTIONS(RAMIE_LOOK_UP)
    return found;
  }();
  return loaded;
}

void check(CUresult status, const char* what) {
  if (status == CUDA_SUCCESS) return;
  if (status == CUDA_ERROR_OUT_OF_MEMORY) fail<OutOfMemoryError>("the GPU has no memory for {}", what);
  const char* reason = nullptr;
  driver().cuGetErrorString(status, &reason);
  fail("CUDA failed in {}: {} (error {})", what, reason ? reason : "no reason is known", static_cast<int>(status));
}

}  // namespace ramie::detail::cuda
