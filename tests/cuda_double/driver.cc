#include <bit>
#include <filesystem>
#include <fstream>

#include "cuda_double/group.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the declarations are those of cuda.h.

using namespace cuda_double;

struct CUctx_st {
  int device;
};
struct CUevent_st {
  Clock clock;
};
struct CUfunc_st {
  std::shared_ptr<const Kernel> kernel;
};
struct CUmod_st {
  CUfunc_st function;
};
struct CUgraphNode_st {
  size_t position;
  std::vector<Task> tasks;
};
/// Only a chain, in which each node comes after the last.
struct CUgraph_st {
  std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
};
struct CUgraphExec_st {
  std::vector<std::vector<Task>> nodes;
};

namespace {

thread_local std::vector<CUcontext> contexts;

int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoi(text) : otherwise;
}

/// Runs a call that needs a context, which must be the stream's if there is one.
CUresult in_context(CUstream stream, const auto& call) {
  if (contexts.empty() || (stream && device_of(stream) != contexts.back()->device))
    return failure(CUDA_ERROR_INVALID_CONTEXT, "the wrong context");
  try {
    if constexpr (std::is_void_v<decltype(call())>)
      return call(), CUDA_SUCCESS;
    else
      return call();
  } catch (const Fault& fault) {
    return failure(CUDA_ERROR_INVALID_VALUE, fault.what());
  }
}

void require(bool condition, const char* rule) {
  if (!condition) throw Fault(rule);
}

Task launch_of(const CUDA_KERNEL_NODE_PARAMS& p) {
  const std::shared_ptr<const Kernel> kernel = p.func->kernel;
  require(p.gridDimX > 0 && p.gridDimX <= INT32_MAX && p.blockDimX > 0 && p.blockDimX <= kernel->module.most_threads,
          "a launch has the wrong size");
  require(p.gridDimY * p.gridDimZ * p.blockDimY * p.blockDimZ == 1 && p.sharedMemBytes == 0,
          "the test double has only plain launches");
  std::vector<std::uint64_t> arguments;
  while (arguments.size() < kernel->module.parameters.size())
    arguments.push_back(*static_cast<std::uint64_t*>(p.kernelParams[arguments.size()]));
  return [=, groups = p.gridDimX, threads = p.blockDimX] {
    ++controls.launches;
    if (!controls.skips_kernels) kernel->run(groups, threads, arguments);
  };
}

CUresult add_node(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count, const auto& tasks) {
  return in_context(nullptr, [&] {
    require(graph->nodes.empty() ? count == 0 : count == 1 && *after == graph->nodes.back().get(),
            "the nodes of a graph are not in a chain");
    *node = graph->nodes.emplace_back(std::make_unique<CUgraphNode_st>(graph->nodes.size(), tasks())).get();
  });
}

}  // namespace

int cuda_double::current_device() { return contexts.empty() ? -1 : contexts.back()->device; }

CUresult cuInit(unsigned /*flags*/) {
  return setting("CUDA_DOUBLE_DEVICES", 2) == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) {
  return *version = setting("CUDA_DOUBLE_VERSION", CUDA_VERSION), CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult /*error*/, const char** text) { return *text = last_reason(), CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = setting("CUDA_DOUBLE_DEVICES", 2), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  return std::strncpy(name, "the test double", size), CUDA_SUCCESS;
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) { return *bytes = kDeviceBytes, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  // Newer than any that NVRTC knows, so that it is given PTX, and as wide as an H100.
  const std::map<CUdevice_attribute, int> known = {{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 99},
                                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
                                                   {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132}};
  return known.contains(which) ? *value = known.at(which), CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  static std::array<CUctx_st, 4> all = {{{0}, {1}, {2}, {3}}};
  return *context = &all.at(device), CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  return context ? contexts.push_back(context), CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  return in_context(nullptr, [] { contexts.pop_back(); });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context(nullptr, [&] {
    if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
    *address = cuda_double_controls.is_full ? 0 : allocate(bytes, current_device());
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
  });
}
CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return in_context(nullptr, [&] {
    return (*memory = std::bit_cast<void*>(allocate(bytes, -1))) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
  });
}
CUresult cuMemFree(CUdeviceptr address) {
  return in_context(nullptr, [&] { require(release(address), "that is no allocation"); });
}
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute which, CUdeviceptr address) {
  const Block* block = block_at(address, 1);
  if (!block || which != CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL) return CUDA_ERROR_INVALID_VALUE;
  return *static_cast<int*>(value) = std::max(block->device, 0), CUDA_SUCCESS;
}
CUresult cuMemFreeHost(void* memory) { return cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); }

// Pageable memory is read before the call returns, and written too.
CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return in_context(stream, [&] {
    const auto is_pageable = [&](CUdeviceptr address) { return address >> 55 == 0 && !block_at(address, bytes); };
    const auto* first = std::bit_cast<const std::byte*>(source);
    const auto staged = is_pageable(source) ? std::make_shared<std::vector<std::byte>>(first, first + bytes) : nullptr;
    enqueue(stream, [=] {
      std::memmove(reach(target, bytes, true, true), staged ? staged->data() : reach(source, bytes, false), bytes);
    });
    return is_pageable(target) ? synchronize(position_of(stream)) : CUDA_SUCCESS;
  });
}
CUresult cuMemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream stream) {
  return in_context(stream, [&] { enqueue(stream, [=] { std::memset(reach(target, bytes, true), value, bytes); }); });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return in_context(nullptr, [&] { *stream = new_stream(current_device()); });
}
CUresult cuStreamQuery(CUstream stream) {
  return in_context(stream, [&] { return synchronize(position_of(stream), false); });
}
CUresult cuStreamSynchronize(CUstream stream) {
  if (stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) return CUDA_SUCCESS;  // Nothing here uses them.
  return in_context(stream, [&] { return synchronize(position_of(stream)); });
}
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return in_context(stream, [&] { order_after(stream, controls.ignores_events ? Clock() : event->clock); });
}
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return in_context(nullptr, [&] { *event = new CUevent_st; });
}
CUresult cuEventDestroy(CUevent event) { return delete event, CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream stream) {
  return in_context(stream, [&] { event->clock = position_of(stream); });
}
CUresult cuEventSynchronize(CUevent event) { return synchronize(event->clock); }

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return in_context(nullptr, [&] {
    const std::string ptx = static_cast<const char*>(image);
    if (const char* folder = std::getenv("CUDA_DOUBLE_PTX"))
      std::ofstream(std::filesystem::path(folder) / (std::to_string(std::hash<std::string>()(ptx)) + ".ptx")) << ptx;
    const auto kernel = std::make_shared<Kernel>(ptx);
    require(kernel->module.shared_bytes <= 48 << 10 && kernel->module.parameters.size() <= 512,
            "a kernel asks for too much");
    *module = new CUmod_st{{kernel}};
  });
}
CUresult cuModuleUnload(CUmodule module) { return delete module, CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return *function = &module->function,
         module->function.kernel->module.entry == name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned width, unsigned height,
                        unsigned depth, unsigned shared_bytes, CUstream stream, void** arguments, void** extra) {
  ++controls.host_launches;
  return in_context(stream, [&] {
    enqueue(stream, launch_of({function, x, y, z, width, height, depth, shared_bytes, arguments, extra}));
  });
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return in_context(stream, [&] { begin_capture(stream); });
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  CUgraphNode node = nullptr;
  return add_node(&node, *graph = new CUgraph_st, nullptr, 0, [&] { return end_capture(stream); });
}
CUresult cuGraphCreate(CUgraph* graph, unsigned /*flags*/) { return *graph = new CUgraph_st, CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph graph) { return delete graph, CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return delete executable, CUDA_SUCCESS; }
CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return add_node(node, graph, after, count, [&] { return std::vector{launch_of(*parameters)}; });
}
CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return add_node(node, graph, after, count, [&] { return child->nodes.at(0)->tasks; });
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long /*flags*/) {
  return in_context(nullptr, [&] {
    *executable = new CUgraphExec_st;
    for (const auto& node : graph->nodes) (*executable)->nodes.push_back(node->tasks);
  });
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  ++controls.node_updates;
  return in_context(nullptr, [&] { executable->nodes.at(node->position) = {launch_of(*parameters)}; });
}
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraph child) {
  ++controls.node_updates;
  return in_context(nullptr, [&] { executable->nodes.at(node->position) = child->nodes.at(0)->tasks; });
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  ++controls.host_launches;
  return in_context(stream, [&] {
    for (const std::vector<Task>& node : executable->nodes) {
      for (const Task& task : node) enqueue(stream, task);
    }
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
