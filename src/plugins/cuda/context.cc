#include "plugins/cuda/context.h"

#include <unistd.h>

#include "core/base/error.h"

namespace ramie::detail::cuda {

Context::Context(int ordinal) : process_(getpid()) { check(driver().cuDeviceGet(&device_, ordinal), "a query"); }

int Context::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device_), "a query");
  return value;
}

Context::Current::Current(const Context& context) {
  if (getpid() != context.process_) fail("a forked process cannot use its parent's CUDA devices; start it afresh");
  std::call_once(context.once_, [&] {
    if (!context.handle_)
      check(driver().cuDevicePrimaryCtxRetain(&context.handle_, context.device_), "making a context");
    check(driver().cuCtxPushCurrent(context.handle_), "making a context");
    CUresult status = CUDA_SUCCESS;
    for (CUstream& stream : context.streams_)
      status = std::max(status, driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    driver().cuCtxPopCurrent(nullptr);
    check(status, "making a stream");
  });
  check(driver().cuCtxPushCurrent(context.handle_), "choosing a context");
}

Context::Current::~Current() { driver().cuCtxPopCurrent(nullptr); }

void Context::release(FunctionRef<void()> call) const noexcept {
  if (getpid() != process_ || driver().cuCtxPushCurrent(handle_) != CUDA_SUCCESS) return;
  call();
  driver().cuCtxPopCurrent(nullptr);
}

}  // namespace ramie::detail::cuda
