#include "opencl/spy.h"

#include <dlfcn.h>

#include <algorithm>

#include "plugins/opencl/driver.h"

ramie::testing::Spy& ramie::testing::spy() {
  static Spy one;
  return one;
}

using ramie::testing::spy;

#define RAMIE_REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-identifier-naming): the names are OpenCL's.

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t* global_work_offset, const size_t* global_work_size,
                              const size_t* local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event* event_wait_list, cl_event* event) {
  if (spy().fails_launches) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
  cl_event own = nullptr;
  const cl_int status =
      RAMIE_REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset, global_work_size,
                                         local_work_size, num_events_in_wait_list, event_wait_list, &own);
  if (status != CL_SUCCESS) return status;
  cl_command_type type = 0;
  clGetEventInfo(own, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  spy().kernels += type == CL_COMMAND_NDRANGE_KERNEL;
  if (!event) return clReleaseEvent(own);
  *event = own;
  return status;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** strings, const size_t* lengths,
                                     cl_int* errcode_ret) {
  const char* spoilt = "this is no program";
  ++spy().builds_from_source;
  return RAMIE_REAL(clCreateProgramWithSource)(context, count, spy().spoils_sources ? &spoilt : strings, lengths,
                                               errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* errcode_ret) {
  spy().most_bytes_held = std::max<size_t>(spy().most_bytes_held, spy().bytes_held += size);
  return RAMIE_REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_int clReleaseMemObject(cl_mem memobj) {
  size_t size = 0;
  clGetMemObjectInfo(memobj, CL_MEM_SIZE, sizeof size, &size, nullptr);
  spy().bytes_held -= size;
  return RAMIE_REAL(clReleaseMemObject)(memobj);
}

// NOLINTEND(readability-identifier-naming)
