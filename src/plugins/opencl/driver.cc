#include "plugins/opencl/driver.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/error.h"

namespace ramie::detail::opencl {

void check(cl_int status, const char* what) {
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
    fail<OutOfMemoryError>("OpenCL has no memory for {}", what);
  if (status != CL_SUCCESS) fail("OpenCL failed with error {} in {}", status, what);
}

void leave_out_device(const Error& cause) { warn(fmt::format("an OpenCL device is left out: {}", cause.what())); }

std::vector<cl_device_id> usable_devices() {
  setenv("POCL_SIGFPE_HANDLER", "0", 0);  // Or PoCL swallows the whole process's integer divisions by zero.
  // Having none is an error to both calls, and a broken driver must not hide the others.
  const auto listed = []<class Id>(std::vector<Id> ids, const auto& list, auto... subject) {
    cl_uint count = 0;
    if (list(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return ids;
    ids.resize(count);
    if (list(subject..., count, ids.data(), nullptr) != CL_SUCCESS) ids.clear();
    return ids;
  };
  std::vector<cl_device_id> accelerators;
  std::vector<cl_device_id> processors;
  for (cl_platform_id platform : listed(std::vector<cl_platform_id>(), clGetPlatformIDs)) {
    for (cl_device_id device : listed(std::vector<cl_device_id>(), clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      try {
        if (!device_info<cl_bool>(device, CL_DEVICE_AVAILABLE) ||
            !device_info<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE))
          continue;
        (device_info<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ? processors : accelerators)
            .push_back(device);
      } catch (const Error& error) {
        leave_out_device(error);
      }
    }
  }
  accelerators.insert(accelerators.end(), processors.begin(), processors.end());
  return accelerators;
}

}  // namespace ramie::detail::opencl
