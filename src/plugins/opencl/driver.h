#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <vector>

#include "ramie/error.h"

// OpenCL's C interface, with exceptions and owners.

namespace ramie::detail::opencl {

/// Throws unless the call succeeded.
void check(cl_int status, const char* what);

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Calls one of the functions that give their status through a last parameter.
template <class Handle, class... Parameters>
Owned<Handle> create(const char* what, Handle (*make)(Parameters...), cl_int (*release)(Handle), auto... arguments) {
  cl_int status = CL_SUCCESS;
  const Handle made = make(arguments..., &status);
  check(status, what);
  return {made, release};
}

/// Calls one of the functions that first give the size of their answer.
template <class T>
std::vector<T> ask(const auto& get_info, auto... subject) {
  size_t bytes = 0;
  check(get_info(subject..., 0, nullptr, &bytes), "a query");
  std::vector<T> answer(bytes / sizeof(T[1]));
  check(get_info(subject..., bytes, answer.data(), nullptr), "a query");
  return answer;
}

template <class T>
T device_info(cl_device_id device, cl_device_info name) {
  if constexpr (std::same_as<T, std::string>)
    return ask<char>(clGetDeviceInfo, device, name).data();
  else
    return ask<T>(clGetDeviceInfo, device, name).at(0);
}

/// Says why.
void leave_out_device(const Error& cause);

/// Those that can build kernels, accelerators first.
std::vector<cl_device_id> usable_devices();

}  // namespace ramie::detail::opencl
