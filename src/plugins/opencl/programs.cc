#include "plugins/opencl/programs.h"

#include <fmt/ranges.h>

#include "compiler/disk_cache.h"
#include "core/base/error.h"
#include "plugins/gpu/render/dialect.h"

namespace ramie::detail::opencl {
namespace {

// PoCL 7 adds barriers to loops that it sees a whole group take, and miscompiles those that are in branches. So GROUP
// is not get_group_id.
constexpr const char* kPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
#define GLOBAL global
#define LOCAL local
#define GROUP ((uint)(get_global_id(0) / get_local_size(0)))
#define LANE ((uint)get_local_id(0))
#define as_schar as_char
typedef char schar;
)";

/// All that follows the kernel's name.
std::string text_of(const gpu::Source& source) {
  std::string parameters, starts;
  for (size_t i = 0; i < source.buffers; ++i) {
    parameters += fmt::format("global char* b{0}, ulong offset{0}, ", i);
    starts += fmt::format("b{0} += offset{0};\n", i);
  }
  return fmt::format(
      "({}long {}) __attribute__((reqd_work_group_size({}, 1, 1))) {{\n#undef BARRIER\n#define BARRIER {}\n{}local "
      "ulong2 shared_words[{}];\nlocal char* const shared = (local char*)shared_words;\n{}}}\n",
      parameters, fmt::join(source.numbers, ", long "), source.threads,
      source.threads > 1 ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)" : "", starts,
      source.shared_bytes / 16 + 1, source.body);
}

std::string kernel_name(size_t i) { return fmt::format("kernel{}", i); }

std::string binary_of(cl_program program) {
  std::string binary(ask<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES).at(0), 0);
  char* target = binary.data();
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof target, static_cast<void*>(&target), nullptr), "a query");
  return binary;
}

}  // namespace

void BuiltKernel::launch(int64_t groups, std::span<void* const> buffers, std::span<const int64_t> numbers,
                         int queue_id) const {
  cl_command_queue queue = context_.next_in(queue_id);
  const std::lock_guard lock(arguments_mutex_);
  auto next = [&, index = cl_uint{0}]<class T>(const T& value) mutable {
    check(clSetKernelArg(handle_.get(), index++, sizeof(T[1]), static_cast<const void*>(&value)),
          "passing an argument");
  };
  for (const void* address : buffers) {
    const auto [buffer, offset] = context_.locate(address);
    ensure(buffer || !address, "a kernel is given memory of the host");
    next(buffer);
    next(cl_ulong{offset});
  }
  for (const cl_long number : numbers) next(number);
  const size_t all = groups * group_;
  cl_event done = nullptr;
  check(clEnqueueNDRangeKernel(queue, handle_.get(), 1, nullptr, &all, &group_, 0, nullptr, &done), "a launch");
  context_.note_kernel(done, queue_id);
}

Programs::Programs(Context& context) : context_(context) {
  cl_device_id device = context.device();
  const bool has_float64 = device_info<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  widest_ = has_float64 ? float64 : float32;
  prelude_ =
      std::string(kPrelude) +
      (has_float64 ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef double wide;\n" : "typedef float wide;\n");
  const bool rounds =
      device_info<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  options_ = rounds ? "-w -cl-fp32-correctly-rounded-divide-sqrt" : "-w";
  for (const cl_device_info part : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    driver_ += device_info<std::string>(device, part) + "\n";
}

std::vector<std::shared_ptr<const gpu::Loaded>> Programs::kernels(const std::vector<gpu::Source>& sources) {
  std::vector<std::string> texts;
  std::ranges::transform(sources, std::back_inserter(texts), text_of);
  std::vector<std::shared_ptr<const gpu::Loaded>> all;
  std::vector<std::string> missing;
  for (const std::string& text : texts) {
    if (!all.emplace_back(built_.find(text).value_or(nullptr)) && std::ranges::count(missing, text) == 0)
      missing.push_back(text);
  }
  if (missing.empty()) return all;
  std::string named;
  for (size_t i = 0; i < missing.size(); ++i) named += "kernel void " + kernel_name(i) + missing[i];
  const Owned<cl_program> program = build(prelude_ + gpu::functions_for(named, widest_) + named);
  for (size_t i = 0; i < missing.size(); ++i) {
    const std::string name = kernel_name(i);
    const auto made = std::make_shared<const BuiltKernel>(
        context_, create("making a kernel", clCreateKernel, clReleaseKernel, program.get(), name.c_str()),
        sources[std::ranges::find(texts, missing[i]) - texts.begin()].threads);
    built_.insert(missing[i], made);
    for (size_t k = 0; k < texts.size(); ++k) all[k] = texts[k] == missing[i] ? made : all[k];
  }
  return all;
}

Owned<cl_program> Programs::build(const std::string& source) const {
  const DiskCache disk = DiskCache::of_kernels();
  const std::string key = driver_ + options_ + "\n" + source;
  if (const std::optional<std::string> binary = disk.find(key)) {
    if (Owned<cl_program> program = load(*binary)) return program;
  }
  const char* text = source.c_str();
  Owned<cl_program> program =
      create("making a program", clCreateProgramWithSource, clReleaseProgram, context_.handle(), 1, &text, nullptr);
  const cl_int status = clBuildProgram(program.get(), 0, nullptr, options_.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    fail(R"(the OpenCL driver cannot build a kernel; compute_on("host") does without it. The driver says: {:.2000})",
         ask<char>(clGetProgramBuildInfo, program.get(), context_.device(), CL_PROGRAM_BUILD_LOG).data());
  }
  check(status, "building a kernel");
  if (disk.keeps_anything()) disk.insert(key, binary_of(program.get()));  // Some drivers compile again for a binary.
  return program;
}

Owned<cl_program> Programs::load(const std::string& binary) const {
  cl_device_id device = context_.device();
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program made = clCreateProgramWithBinary(context_.handle(), 1, &device, &size, &bytes, nullptr, nullptr);
  if (!made) return nullptr;
  Owned<cl_program> program(made, clReleaseProgram);
  if (clBuildProgram(made, 0, nullptr, options_.c_str(), nullptr, nullptr) != CL_SUCCESS) return nullptr;
  return program;
}

}  // namespace ramie::detail::opencl
