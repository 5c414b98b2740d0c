#pragma once

#include "plugins/cuda/commands.h"

namespace ramie::detail::cuda {

/// cuBLASLt on one GPU.
class Products {
 public:
  explicit Products(const Context& context) : context_(context) {}

  /// Its arguments are the addresses of the factors and the result.
  std::shared_ptr<const Callee> load(const gpu::Gemm& gemm);

 private:
  class Product;

  const Context& context_;
  std::mutex mutex_;
  void* handle_ = nullptr;
  std::array<CUdeviceptr, gpu::kStreamCount> workspaces_ = {};
};

}  // namespace ramie::detail::cuda
