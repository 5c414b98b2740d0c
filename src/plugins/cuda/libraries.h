#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>

// NVIDIA's libraries, each loaded when it is first needed. The driver's functions have the types of cuda.h. The headers
// of the others come in packages of hundreds of megabytes, so the little that is used of them is declared here, and a
// test holds that against them.

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
// clang-format off
#define RAMIE_DRIVER_FUNCTIONS(X)                                                                                \
  X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetCount)              \
  X(cuDeviceGetName) X(cuDevicePrimaryCtxRetain) X(cuDeviceTotalMem) X(cuEventCreate) X(cuEventDestroy)          \
  X(cuEventRecord) X(cuEventSynchronize) X(cuGetErrorString) X(cuGraphAddChildGraphNode) X(cuGraphAddKernelNode) \
  X(cuGraphCreate) X(cuGraphDestroy) X(cuGraphExecChildGraphNodeSetParams) X(cuGraphExecDestroy)                 \
  X(cuGraphExecKernelNodeSetParams) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch) X(cuInit) X(cuLaunchKernel)  \
  X(cuMemAlloc) X(cuMemFree) X(cuMemFreeHost) X(cuMemHostAlloc) X(cuMemcpyAsync) X(cuMemsetD8Async)              \
  X(cuModuleGetFunction) X(cuModuleLoadData) X(cuModuleUnload) X(cuStreamBeginCapture) X(cuStreamCreate)         \
  X(cuStreamEndCapture) X(cuStreamQuery) X(cuStreamSynchronize) X(cuStreamWaitEvent) X(cuPointerGetAttribute)

#define RAMIE_NVRTC_FUNCTIONS(X)                                                                                 \
  X(nvrtcVersion, int*, int*) X(nvrtcGetNumSupportedArchs, int*) X(nvrtcGetSupportedArchs, int*)                 \
  X(nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, const char* const*)           \
  X(nvrtcDestroyProgram, void**) X(nvrtcCompileProgram, void*, int, const char* const*)                          \
  X(nvrtcGetProgramLogSize, void*, std::size_t*) X(nvrtcGetProgramLog, void*, char*)                             \
  X(nvrtcGetPTXSize, void*, std::size_t*) X(nvrtcGetPTX, void*, char*)                                           \
  X(nvrtcGetCUBINSize, void*, std::size_t*) X(nvrtcGetCUBIN, void*, char*)

#define RAMIE_BLAS_FUNCTIONS(X)                                                                                  \
  X(cublasLtCreate, void**) X(cublasLtMatmulDescCreate, void**, int, int) X(cublasLtMatmulDescDestroy, void*)    \
  X(cublasLtMatmulDescSetAttribute, void*, int, const void*, std::size_t)                                        \
  X(cublasLtMatrixLayoutCreate, void**, int, std::uint64_t, std::uint64_t, std::int64_t)                         \
  X(cublasLtMatrixLayoutDestroy, void*)                                                                          \
  X(cublasLtMatrixLayoutSetAttribute, void*, int, const void*, std::size_t)                                      \
  X(cublasLtMatmulPreferenceCreate, void**) X(cublasLtMatmulPreferenceDestroy, void*)                            \
  X(cublasLtMatmulPreferenceSetAttribute, void*, int, const void*, std::size_t)                                  \
  X(cublasLtMatmulAlgoGetHeuristic, void*, void*, void*, void*, void*, void*, void*, int, Heuristic*, int*)      \
  X(cublasLtMatmul, void*, void*, const void*, const void*, void*, const void*, void*, const void*, const void*, \
    void*, void*, void*, const void*, void*, std::size_t, CUstream)

#define RAMIE_BLAS_CONSTANTS(X)                                                                                  \
  X(CUDA_R_32F, 0) X(CUDA_R_64F, 1) X(CUDA_R_16F, 2) X(CUDA_R_16BF, 14) X(CUBLAS_STATUS_ALLOC_FAILED, 3)         \
  X(CUBLAS_COMPUTE_32F, 68) X(CUBLAS_COMPUTE_64F, 70) X(CUBLAS_COMPUTE_32F_FAST_TF32, 77) X(CUBLAS_OP_T, 1)      \
  X(CUBLASLT_MATMUL_DESC_TRANSA, 3) X(CUBLASLT_MATMUL_DESC_TRANSB, 4)                                            \
  X(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5) X(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6)                     \
  X(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1) X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 5)                \
  X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 6) X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 7)              \
  X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 8)

#define RAMIE_NCCL_FUNCTIONS(X)                                                                                  \
  X(ncclCommInitAll, void**, int, const int*) X(ncclGroupStart, void) X(ncclGroupEnd, void)                      \
  X(ncclAllReduce, const void*, void*, std::size_t, int, int, void*, CUstream)                                   \
  X(ncclReduceScatter, const void*, void*, std::size_t, int, int, void*, CUstream)                               \
  X(ncclAllGather, const void*, void*, std::size_t, int, void*, CUstream)                                        \
  X(ncclSend, const void*, std::size_t, int, int, void*, CUstream)                                               \
  X(ncclRecv, void*, std::size_t, int, int, void*, CUstream)

#define RAMIE_NCCL_CONSTANTS(X) \
  X(ncclUint8, 1) X(ncclUint32, 3) X(ncclUint64, 5) X(ncclFloat32, 7) X(ncclFloat64, 8) X(ncclSum, 0)
// clang-format on

namespace ramie::detail::cuda {

inline constexpr int kVersion = 13;

struct Driver {
#define RAMIE_FUNCTION(name) decltype(&::name) name;
  RAMIE_DRIVER_FUNCTIONS(RAMIE_FUNCTION)
#undef RAMIE_FUNCTION
};

/// cublasLtMatmulHeuristicResult_t, which starts with the algorithm.
struct Heuristic {
  std::uint64_t words[12];
};

#define RAMIE_FUNCTION(name, ...) int (*name)(__VA_ARGS__);
#define RAMIE_CONSTANT(name, value) static constexpr int name = value;
struct Nvrtc {
  RAMIE_NVRTC_FUNCTIONS(RAMIE_FUNCTION)
};
struct Blas {
  RAMIE_BLAS_FUNCTIONS(RAMIE_FUNCTION)
  RAMIE_BLAS_CONSTANTS(RAMIE_CONSTANT)
};
struct Nccl {
  RAMIE_NCCL_FUNCTIONS(RAMIE_FUNCTION)
  RAMIE_NCCL_CONSTANTS(RAMIE_CONSTANT)
};
#undef RAMIE_FUNCTION
#undef RAMIE_CONSTANT
// NOLINTEND(bugprone-macro-parentheses)

/// Whether a driver is installed and sees a GPU. Throws if it is too old, or cannot start.
bool has_devices();

/// Each throws if it is missing, and says what to install.
const Driver& driver();
const Nvrtc& nvrtc();
const Blas& blas();
const Nccl& nccl();

/// Throws unless the call succeeded.
void check(CUresult status, const char* what);

}  // namespace ramie::detail::cuda
