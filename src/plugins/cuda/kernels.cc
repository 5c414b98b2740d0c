#include "plugins/cuda/kernels.h"

#include <fmt/ranges.h>

#include "compiler/disk_cache.h"
#include "core/base/error.h"
#include "core/base/thread_pool.h"
#include "plugins/gpu/render/dialect.h"

namespace ramie::detail::cuda {
namespace {

constexpr const char* kEntry = "ramie";

constexpr const char* kPrelude = R"(#define GLOBAL
#define LOCAL
#define GROUP blockIdx.x
#define LANE threadIdx.x
#define SHUFFLE(x, distance) __shfl_xor_sync(~0u, x, distance)
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef double wide;
#define AS(T) template <class From> __forceinline__ T as_##T(From x) { T y; memcpy(&y, &x, sizeof y); return y; }
AS(schar) AS(uchar) AS(short) AS(ushort) AS(int) AS(uint) AS(long) AS(ulong) AS(float) AS(double)
)";

// Told that one group on a multiprocessor is enough, ptxas does not spill registers to fit more.
std::string text_of(const gpu::Source& source) {
  std::string parameters;
  for (size_t i = 0; i < source.buffers; ++i) parameters += fmt::format("char* b{}, ", i);
  return fmt::format(R"(#define BARRIER {}
{}extern "C" __global__ void __launch_bounds__({}, 1) {}({}long {}) {{
__shared__ __align__(16) char shared[{}];
{}}}
)",
                     source.threads > 32 ? "__syncthreads()" : "__syncwarp()", gpu::functions_for(source.body),
                     source.threads, kEntry, parameters, fmt::join(source.numbers, ", long "), source.shared_bytes + 16,
                     source.body);
}

void check_nvrtc(int status) {
  if (status != 0) fail("NVRTC failed with error {}", status);
}

/// Machine code for that GPU or, if it is newer than NVRTC, PTX for the driver to compile.
std::string architecture_for(const Context& context) {
  int count = 0;
  check_nvrtc(nvrtc().nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check_nvrtc(nvrtc().nvrtcGetSupportedArchs(known.data()));
  const int own = 10 * context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  if (own < known.at(0))
    fail("this GPU has compute capability {}.{}, and CUDA {} needs {}.{}", own / 10, own % 10, kVersion, known[0] / 10,
         known[0] % 10);
  return std::ranges::count(known, own) > 0 ? fmt::format("sm_{}", own) : fmt::format("compute_{}", known[0]);
}

std::string compile(const std::string& text, const std::string& architecture) {
  const Nvrtc& library = nvrtc();
  int major = 0, minor = 0;
  check_nvrtc(library.nvrtcVersion(&major, &minor));
  const std::string source = kPrelude + text;
  const std::string key = fmt::format("NVRTC {}.{} for {}\n{}", major, minor, architecture, source);
  const DiskCache disk = DiskCache::of_kernels();
  if (std::optional<std::string> found = disk.find(key)) return *std::move(found);

  void* raw = nullptr;
  check_nvrtc(library.nvrtcCreateProgram(&raw, source.c_str(), "kernel.cu", 0, nullptr, nullptr));
  const std::shared_ptr<void> program(raw, [](void* own) { nvrtc().nvrtcDestroyProgram(&own); });
  const auto fetch = [&](const auto& get_size, const auto& get) {
    size_t size = 0;
    check_nvrtc(get_size(raw, &size));
    std::string bytes(size, 0);
    check_nvrtc(get(raw, bytes.data()));
    return bytes;
  };
  // Our compiler fuses multiplications and additions itself, so that a value has the same bits wherever it is computed.
  const std::string target = "--gpu-architecture=" + architecture;
  const std::array options = {target.c_str(), "--fmad=false", "--device-as-default-execution-space",
                              "--minimal",    "--no-cache",   "--disable-warnings"};
  if (library.nvrtcCompileProgram(raw, static_cast<int>(options.size()), options.data()) != 0) {
    fail(R"(NVRTC cannot compile a kernel; compute_on("host") does without it. It says: {:.2000})",
         fetch(library.nvrtcGetProgramLogSize, library.nvrtcGetProgramLog).c_str());
  }
  std::string image = architecture.starts_with("sm") ? fetch(library.nvrtcGetCUBINSize, library.nvrtcGetCUBIN)
                                                     : fetch(library.nvrtcGetPTXSize, library.nvrtcGetPTX);
  disk.insert(key, image);
  return image;
}

class LoadedKernel final : public Callee {
 public:
  LoadedKernel(const Context& context, const std::string& image, int64_t group_size) {
    const Context::Current current(context);
    CUmodule module = nullptr;
    check(driver().cuModuleLoadData(&module, image.c_str()), "loading a kernel");
    module_ = {module, [&context](CUmodule own) { context.release([&] { driver().cuModuleUnload(own); }); }};
    check(driver().cuModuleGetFunction(&function, module, kEntry), "loading a kernel");
    threads = group_size;
  }

  void start(const Command& command, CUstream stream, int /*queue_id*/) const override {
    check(driver().cuLaunchKernel(function, command.groups, 1, 1, threads, 1, 1, 0, stream, command.pointers().data(),
                                  nullptr),
          "a launch");
  }

 private:
  std::shared_ptr<CUmod_st> module_;
};

}  // namespace

std::vector<std::shared_ptr<const Callee>> Kernels::load(const std::vector<gpu::Source>& sources) {
  std::vector<std::shared_ptr<const Callee>> all;
  std::vector<std::string> texts;
  std::map<std::string, size_t> first_with;
  std::vector<size_t> missing;
  for (const gpu::Source& source : sources) {
    const std::string& text = texts.emplace_back(text_of(source));
    if (!all.emplace_back(loaded_.find(text).value_or(nullptr)) && first_with.emplace(text, all.size() - 1).second)
      missing.push_back(all.size() - 1);
  }
  if (missing.empty()) return all;
  const std::string architecture = architecture_for(context_);
  parallel_tasks(std::ssize(missing), [&](int64_t k) {
    const size_t i = missing[k];
    loaded_.insert(texts[i], all[i] = std::make_shared<LoadedKernel>(context_, compile(texts[i], architecture),
                                                                     sources[i].threads));
  });
  for (size_t i = 0; i < all.size(); ++i) all[i] = all[i] ? all[i] : all[first_with.at(texts[i])];
  return all;
}

}  // namespace ramie::detail::cuda
