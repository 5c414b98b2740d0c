#include "backends/opencl/library.h"

// After OpenCL's header, whose version it would otherwise choose.
#include <clblast.h>

#include <mutex>

#include "base/error.h"

namespace ramie::detail::opencl {
namespace {

Shape strides_of(const Tensor& x) { return x.strides ? *x.strides : row_major_strides(x.shape()); }

/// For the dtypes that CLBlast lacks.
Kernel as_a_sum(const Tensors& tensors) {
  const DType dtype = tensors[2].dtype();
  const int64_t rank = tensors[2].type->rank();
  const Shape extents = with_inserted(tensors[2].shape(), rank - 1, tensors[0].shape().back());  // [batch..., m, k, n]
  const auto factor = [&](size_t i, int64_t lacking) {
    return Instruction{.kind = Instruction::load,
                       .dtype = dtype,
                       .address = {0, with_inserted(strides_of(tensors[i]), lacking, 0)},
                       .buffer = i};
  };
  const Mask reduced = mask_of(range(0, rank + 1), [&](int64_t loop) { return loop == rank - 1; });
  return {extents,
          reduced,
          {factor(0, rank), factor(1, rank - 2), {Instruction::compute, dtype, {0, 1}, Primitive::multiply}},
          {{2, 2, row_major(extents, ~reduced), Primitive::add}}};
}

/// A stack of matrices as CLBlast takes it.
struct Matrices {
  Matrices(const Context& context, const Tensor& x) : strides(strides_of(x)) {
    const Context::Place place = context.locate(x.data);
    const size_t row = strides.size() - 2;
    const bool is_plain = strides[row + 1] == 1 && strides[row] >= x.shape()[row + 1];
    buffer = place.buffer;
    offset = static_cast<int64_t>(place.offset / itemsize(x.dtype()));
    transpose = is_plain ? clblast::Transpose::kNo : clblast::Transpose::kYes;
    leading = strides[is_plain ? row : row + 1];
    if (Affine{offset, strides}.greatest(x.shape()) > INT32_MAX)
      fail(R"(CLBlast cannot reach past 2^31 elements, as {} needs; split it, or use compute_on("host"))",
           to_string(*x.type));
  }

  Shape strides;
  cl_mem buffer;
  int64_t offset;
  clblast::Transpose transpose;
  size_t leading;
};

/// From this many multiply-adds on, CLBlast's batched product takes a path that ignores offsets and strides.
double least_indirect_product(const Launcher& on, DType dtype) {
  std::unordered_map<std::string, size_t> parameters;
  const auto precision = dtype == float32 ? clblast::Precision::kSingle : clblast::Precision::kDouble;
  check(static_cast<cl_int>(clblast::RetrieveParameters(on.context.device(), "GemmRoutine", precision, parameters)),
        "reading CLBlast's parameters");
  return std::pow(parameters.at("XGEMM_MIN_INDIRECT_SIZE"), 3);
}

std::mutex clblast_mutex;  // Its caches of programs and parameters are not thread-safe.

template <class T>
void multiply(const Launcher& on, const Tensors& tensors) {
  const std::lock_guard lock(clblast_mutex);
  const std::array<Matrices, 3> all = {{{on.context, tensors[0]}, {on.context, tensors[1]}, {on.context, tensors[2]}}};
  const auto& [a, b, c] = all;
  const Shape& shape = tensors[2].shape();
  const int64_t last = std::ssize(shape) - 3;
  const size_t m = shape[last + 1];
  const size_t n = shape[last + 2];
  const size_t k = tensors[0].shape().back();
  const bool may_batch = last >= 0 && static_cast<double>(m * n * k) < least_indirect_product(on, dtype_of<T>);
  // One call takes the innermost axes of the batch, as far as all three walk them with one stride.
  int64_t outer = last + 1;
  int64_t count = 1;
  const auto joins = [&](const Matrices& x) {
    return x.strides[last] >= 0 && x.strides[outer - 1] == x.strides[last] * count;
  };
  while (may_batch && outer > 0 && std::ranges::all_of(all, joins)) count *= shape[--outer];

  for (int64_t call = 0; call < product(part(shape, 0, outer)); ++call) {
    const auto start = [&](const Matrices& x) {
      int64_t offset = x.offset;
      for (int64_t axis = outer, rest = call; axis-- > 0; rest /= shape[axis])
        offset += rest % shape[axis] * x.strides[axis];
      return offset;
    };
    cl_command_queue queue = on.context.next_in(on.queue_id);
    const auto layout = clblast::Layout::kRowMajor;
    const clblast::StatusCode status =
        count == 1
            ? clblast::Gemm<T>(layout, a.transpose, b.transpose, m, n, k, 1, a.buffer, start(a), a.leading, b.buffer,
                               start(b), b.leading, 0, c.buffer, start(c), c.leading, &queue)
            : clblast::GemmStridedBatched<T>(layout, a.transpose, b.transpose, m, n, k, 1, a.buffer, start(a),
                                             a.leading, a.strides[last], b.buffer, start(b), b.leading, b.strides[last],
                                             0, c.buffer, start(c), c.leading, c.strides[last], count, &queue);
    check(static_cast<cl_int>(status), "a matrix product");
  }
}

}  // namespace

void matmul(const Launcher& on, const Tensors& tensors) {
  const Tensor& result = tensors[2];
  on.dialect().type(result.dtype());
  if (!is_floating(result.dtype()) && tensors[0].type->size() > 0) return on.launch(as_a_sum(tensors), tensors);
  // Some of CLBlast's kernels multiply what was there by zero, which a NaN would survive.
  on.context.clear(result.data, result.type->bytes(), on.queue_id);
  if (tensors[0].type->size() > 0)
    result.dtype() == float32 ? multiply<float>(on, tensors) : multiply<double>(on, tensors);
}

}  // namespace ramie::detail::opencl
