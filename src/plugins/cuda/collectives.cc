#include "plugins/cuda/collectives.h"

#include <map>

#include "core/base/error.h"

namespace ramie::detail::cuda {
namespace {

using Kind = Request::Kind;

/// Halves are left out, since each step of their sum would be rounded.
std::optional<int> nccl_type(DType dtype) {
  switch (dtype) {
    case int8:
    case uint8: return Nccl::ncclUint8;
    case int32:
    case uint32: return Nccl::ncclUint32;
    case int64:
    case uint64: return Nccl::ncclUint64;
    case float32: return Nccl::ncclFloat32;
    case float64: return Nccl::ncclFloat64;
    default: return {};
  }
}

void check_nccl(int status) {
  if (status != 0) fail("NCCL failed with error {}; NCCL_DEBUG=WARN makes it say more", status);
}

/// The first failure, if there is one.
int start_part(const Request& own, void* communicator, CUstream stream) {
  const Nccl& library = nccl();
  if (own.kind == Kind::gather)
    return library.ncclAllGather(own.source, own.target, own.block_bytes, Nccl::ncclUint8, communicator, stream);
  if (own.kind != Kind::exchange) {
    return (own.kind == Kind::reduce ? library.ncclAllReduce : library.ncclReduceScatter)(
        own.source, own.target, own.block_bytes / itemsize(own.dtype), nccl_type(own.dtype).value(), Nccl::ncclSum,
        communicator, stream);
  }
  int status = 0;
  for (int peer = 0; peer < std::ssize(own.sends) && status == 0; ++peer) {
    const Extent out = own.sends[peer], in = own.receives[peer];
    if (out.bytes > 0)
      status = library.ncclSend(own.source + out.offset, out.bytes, Nccl::ncclUint8, peer, communicator, stream);
    if (in.bytes > 0 && status == 0)
      status = library.ncclRecv(own.target + in.offset, in.bytes, Nccl::ncclUint8, peer, communicator, stream);
  }
  return status;
}

}  // namespace

bool nccl_can_carry(const Request& request) {
  return request.kind == Kind::gather || request.kind == Kind::exchange ||
         (request.combiner == Primitive::add && nccl_type(request.dtype));
}

void start_collective(std::span<const Request* const> all, const std::vector<const Context*>& contexts) {
  static std::mutex mutex;  // So that all GPUs have their collectives in one order.
  static auto& communicators = *new std::map<std::vector<int>, std::vector<void*>>;  // Queues may run at exit.
  const std::lock_guard lock(mutex);
  std::vector<int> ordinals;
  for (const Context* context : contexts) ordinals.push_back(context->device());
  const Context::Current current(*contexts[0]);
  if (!communicators.contains(ordinals)) {
    std::vector<void*> made(all.size());
    check_nccl(nccl().ncclCommInitAll(made.data(), static_cast<int>(made.size()), ordinals.data()));
    communicators[ordinals] = made;
  }
  check_nccl(nccl().ncclGroupStart());
  int status = 0;
  for (size_t i = 0; i < all.size() && status == 0; ++i)
    status = start_part(*all[i], communicators[ordinals][i], contexts[i]->stream(all[i]->queue_id));
  check_nccl(std::max(status, nccl().ncclGroupEnd()));
}

}  // namespace ramie::detail::cuda
