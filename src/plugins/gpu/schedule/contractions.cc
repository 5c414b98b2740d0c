#include "plugins/gpu/schedule/contractions.h"

#include "core/base/settings.h"

namespace ramie::detail::gpu {
namespace {

using P = Primitive;
using View = Step::Library::View;

// In multiply-adds. Below these a generated product wins, since it shares its launch and takes an epilogue.
constexpr double kLeastForTensorCores = 1 << 24, kLeastForALibrary = 1 << 29;

Shape strides_of(const View& x) { return x.strides.empty() ? row_major_strides(x.type.shape) : x.strides; }

/// Writes the kernel of a sum over the loops after the first `kept`.
class SumOfProducts {
 public:
  SumOfProducts(const Task& task, const Shape& extents, size_t kept) : views_(task.views) {
    kernel_.extents = extents;
    for (size_t loop = 0; loop < extents.size(); ++loop) kernel_.reduced.push_back(loop >= kept);
  }

  Affine counter(size_t loop) const { return {0, with_entry(Shape(kernel_.extents.size(), 0), loop, 1)}; }
  Affine fixed(int64_t offset) const { return {offset, Shape(kernel_.extents.size(), 0)}; }

  /// An element of an operand, which is zero beyond its borders. Along each axis the position may count in fractions.
  size_t element(size_t operand, const Position& position, const Shape& divisors = {}) {
    const View& view = views_[operand];
    const Shape strides = strides_of(view);
    Instruction load{
        .kind = Instruction::load, .dtype = view.type.dtype, .address = fixed(view.offset), .buffer = operand};
    std::optional<size_t> is_inside;
    const auto require = [&](size_t test) {
      is_inside = is_inside ? compute(P::bitwise_and, bool_, {*is_inside, test}) : test;
    };
    for (size_t axis = 0; axis < position.size(); ++axis) {
      const int64_t divisor = divisors.empty() ? 1 : divisors[axis];
      for (const Affine& margin :
           {position[axis], fixed((view.type.shape[axis] - 1) * divisor).add(position[axis], -1)}) {
        if (margin.least(kernel_.extents) < 0) require(compute(P::less_equal, bool_, {integer(0), count(margin)}));
      }
      if (divisor == 1) {
        load.address.add(position[axis], strides[axis]);
        continue;
      }
      const size_t whole = compute(P::truncate_divide, int32, {count(position[axis]), integer(divisor)});
      require(
          compute(P::equal, bool_, {compute(P::multiply, int32, {whole, integer(divisor)}), count(position[axis])}));
      const size_t offset =
          compute(P::multiply, int64, {compute(P::convert, int64, {whole}), integer(strides[axis], int64)});
      load.operands = {load.operands.empty() ? offset : compute(P::add, int64, {load.operands[0], offset})};
      load.scale = 1;
      load.index_limit = view.type.size();
    }
    if (is_inside) load.bound = view.offset + view.type.size();
    const DType dtype = views_[2].type.dtype;
    size_t value = add(load);
    if (load.dtype != dtype) value = compute(P::convert, dtype, {value});
    return is_inside ? compute(P::select, dtype, {*is_inside, value, integer(0, dtype)}) : value;
  }

  Kernel finish(size_t a, size_t b) {
    const size_t term = compute(P::multiply, views_[2].type.dtype, {a, b});
    kernel_.stores = {{2, term, row_major(kernel_.extents, ~kernel_.reduced), P::add}};
    return kernel_;
  }

 private:
  size_t add(Instruction instruction) {
    return kernel_.body.push_back(std::move(instruction)), kernel_.body.size() - 1;
  }
  size_t compute(P primitive, DType dtype, SmallVector<size_t, 3> operands) {
    return add({Instruction::compute, dtype, std::move(operands), primitive});
  }
  size_t integer(int64_t value, DType dtype = int32) {
    return add({.dtype = dtype, .value = Scalar::of(value).cast(dtype)});
  }
  size_t count(const Affine& value) { return add({.kind = Instruction::counter, .dtype = int32, .address = value}); }

  const std::vector<View>& views_;
  Kernel kernel_;
};

/// The loops are [batch..., m, n, k].
Kernel matmul(const Task& task) {
  const Shape& shape = task.views[2].type.shape;
  const size_t rank = shape.size();
  SumOfProducts sum(task, joined({shape, Shape{task.views[0].type.shape.back()}}), rank);
  Position left;
  for (size_t loop = 0; loop < rank; ++loop) left.push_back(sum.counter(loop));
  Position right = left;
  left[rank - 1] = right[rank - 2] = sum.counter(rank);
  const size_t a = sum.element(0, left);
  return sum.finish(a, sum.element(1, right));
}

Kernel convolution(const Task& task, const attr::Convolution& how) {
  using Role = attr::Convolution::Role;
  enum Kind : unsigned char { sample, pixel, tap, place, group, channel, feature };
  std::vector<Shape> shapes = {task.views[0].type.shape, task.views[1].type.shape};
  shapes.insert(shapes.begin() + how.result, task.views[2].type.shape);
  const int64_t rank = std::ssize(how.strides);
  const int64_t channels = shapes[Role::kernel][rank];
  const int64_t features = shapes[Role::output].back() / how.groups;  // Both of one group.
  const std::array<Shape, 7> sizes = {{{shapes[Role::image][0]},
                                       part(shapes[Role::image], 1, rank + 1),
                                       part(shapes[Role::kernel], 0, rank),
                                       part(shapes[Role::output], 1, rank + 1),
                                       {how.groups},
                                       {channels},
                                       {features}}};
  // For each result, its own four kinds of loop and then the two that are summed over.
  constexpr Kind kOrders[3][6] = {{sample, pixel, group, channel, tap, feature},
                                  {tap, channel, group, feature, sample, place},
                                  {sample, place, group, feature, tap, channel}};
  Shape extents;
  std::array<size_t, 7> first = {};
  for (const Kind kind : kOrders[how.result]) first[kind] = extents.size(), extents.append(sizes[kind]);
  SumOfProducts sum(task, extents, first[kOrders[how.result][4]]);
  const auto at = [&](Kind kind, int64_t axis = 0) { return sum.counter(first[kind] + axis); };

  std::array<Position, 3> positions = {{{at(sample)}, {}, {at(sample)}}};
  for (int64_t axis = 0; axis < rank; ++axis) {
    Affine shift = sum.fixed(-how.low[axis]).add(at(tap, axis), how.dilation[axis]);
    positions[Role::kernel].push_back(at(tap, axis));
    positions[Role::output].push_back(how.result == Role::image ? at(pixel, axis).add(shift, -1) : at(place, axis));
    positions[Role::image].push_back(shift.add(at(place, axis), how.strides[axis]));
  }
  positions[Role::image].push_back(at(channel).add(at(group), channels));
  positions[Role::output].push_back(at(feature).add(at(group), features));
  positions[Role::kernel] = concat(positions[Role::kernel], Position{at(channel), positions[Role::output].back()});

  const size_t a = how.result == Role::image
                       ? sum.element(1, positions[Role::output], joined({Shape{1}, how.strides, Shape{1}}))
                       : sum.element(0, positions[Role::image]);
  return sum.finish(
      a, sum.element(how.result != Role::image, positions[how.result == Role::kernel ? Role::output : Role::kernel]));
}

/// Nothing if no one stride walks the batch.
std::optional<Gemm::Factor> as_factor(const View& x) {
  const Shape& shape = x.type.shape;
  const Shape strides = strides_of(x);
  const size_t row = shape.size() - 2;
  const bool is_plain = strides[row + 1] == 1 && strides[row] >= shape[row + 1];
  Gemm::Factor factor{x.offset, strides[is_plain ? row : row + 1], 0, !is_plain};
  int64_t inside = 1;
  for (size_t axis = row; axis-- > 0; inside *= shape[axis]) {
    if (inside == 1) factor.batch_stride = strides[axis];
    if (shape[axis] > 1 && (strides[axis] < 0 || strides[axis] != factor.batch_stride * inside)) return {};
  }
  return factor;
}

}  // namespace

Kernel as_sum_of_products(const Task& task) {
  const auto* how = std::get_if<attr::Convolution>(&task.node->op.attributes);
  return how ? convolution(task, *how) : matmul(task);
}

std::optional<Gemm> as_gemm(const Task& task) {
  if (!task.node || task.node->op.primitive != P::matmul) return {};
  const Type& left = task.views[0].type;
  const Type& result = task.views[2].type;
  const bool tensorfloat32 = left.dtype == float32 && settings().allow_tf32;
  const double work = static_cast<double>(result.size()) * static_cast<double>(left.shape.back());
  const std::optional<Gemm::Factor> a = as_factor(task.views[0]), b = as_factor(task.views[1]);
  const int64_t row = result.rank() - 2;
  const int64_t batch = product(part(result.shape, 0, row));
  if (!is_floating(left.dtype) || !a || !b || batch > UINT16_MAX ||
      std::max({a->leading, b->leading, left.shape[row], left.shape.back(), result.shape.back()}) > INT32_MAX ||
      work < (is_half(left.dtype) || tensorfloat32 ? kLeastForTensorCores : kLeastForALibrary))
    return {};
  return Gemm{
      left.dtype, result.dtype, tensorfloat32, batch, result.shape[row], result.shape.back(), left.shape.back(), *a,
      *b};
}

}  // namespace ramie::detail::gpu
