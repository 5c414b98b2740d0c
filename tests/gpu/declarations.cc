// This compiles only if what libraries.h declares agrees with NVIDIA's own headers. `make test` installs NVRTC's; the
// others count if they are beside it, or in CPATH.

#include <nvrtc.h>

#include <type_traits>

#include "plugins/cuda/libraries.h"

namespace own = ramie::detail::cuda;

template <class A, class B>
constexpr bool kPassedAlike = sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B> &&
                              std::is_scalar_v<B> && !std::is_floating_point_v<B>;

template <class Ours, class Theirs>
constexpr bool kCalledAlike = false;
template <class R, class... Ours, class S, class... Theirs>
constexpr bool kCalledAlike<R (*)(Ours...), S (*)(Theirs...)> =
    (kPassedAlike<R, S> && ... && kPassedAlike<Ours, Theirs>);

#define RAMIE_FUNCTION(name, ...) static_assert(kCalledAlike<decltype(Library::name), decltype(&::name)>);
#define RAMIE_CONSTANT(name, value) static_assert(::name == (value));

namespace nvrtc {
using Library = own::Nvrtc;
RAMIE_NVRTC_FUNCTIONS(RAMIE_FUNCTION)
}  // namespace nvrtc

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
namespace blas {
using Library = own::Blas;
RAMIE_BLAS_FUNCTIONS(RAMIE_FUNCTION)
RAMIE_BLAS_CONSTANTS(RAMIE_CONSTANT)
static_assert(sizeof(own::Heuristic) == sizeof(cublasLtMatmulHeuristicResult_t) &&
              offsetof(cublasLtMatmulHeuristicResult_t, algo) == 0);
}  // namespace blas
#endif

#if __has_include(<nccl.h>)
#include <nccl.h>
namespace nccl {
using Library = own::Nccl;
RAMIE_NCCL_FUNCTIONS(RAMIE_FUNCTION)
RAMIE_NCCL_CONSTANTS(RAMIE_CONSTANT)
}  // namespace nccl
#endif
