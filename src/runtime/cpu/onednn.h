#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace ramie::detail::cpu {

/// The interface of the plug-in "onednn". It works in float32, on the calling thread.
class OneDnn {
 public:
  /// Row-major unless it is transposed.
  struct Factor {
    const float* data;
    std::int64_t leading;
    bool is_transposed;
  };
  /// With its axes in oneDNN's order.
  struct Layout {
    std::vector<std::int64_t> sizes, strides;
  };
  enum Role : unsigned char { image, kernel, output };
  struct Geometry {
    Role result;
    std::array<Layout, 3> tensors;  ///< By role.
    std::vector<std::int64_t> strides, low, high, dilation;
  };

  class Convolution {
   public:
    virtual ~Convolution() = default;
    virtual void run(std::array<float*, 3> by_role) const = 0;
  };

  static const OneDnn& get();

  /// False if no memory is left.
  virtual bool multiply(Factor a, Factor b, float* c, std::int64_t c_leading, std::int64_t m, std::int64_t n,
                        std::int64_t k) const = 0;
  /// Null if it has no such convolution.
  virtual std::shared_ptr<const Convolution> prepare(const Geometry& geometry) const = 0;

 protected:
  ~OneDnn() = default;
};

}  // namespace ramie::detail::cpu
