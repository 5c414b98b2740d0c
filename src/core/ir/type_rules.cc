#include "core/ir/type_rules.h"

#include "core/base/error.h"
#include "core/ir/program.h"

namespace ramie::detail {
namespace {

void require_same_dtype(const Type& a, const Type& b) {
  if (a.dtype != b.dtype) fail("dtypes differ: {} and {}", to_string(a), to_string(b));
}

/// Sums and products accumulate in float32, so the public ops widen half types before they get here.
void require_accumulator(const Type& type) { ensure(!is_half(type.dtype), "half types must be widened first"); }

Type elementwise(const OperandTypes& operands, size_t first_value) {
  const Type* widest = operands[0];
  for (const Type* operand : operands) {
    if (widest->shape.empty()) widest = operand;
    if (!operand->shape.empty() && operand->shape != widest->shape) {
      fail("shapes differ: {} and {}", to_string(*widest), to_string(*operand));
    }
  }
  const Type& first = *operands[first_value];
  require_same_dtype(first, *operands.back());
  return {first.dtype, widest->shape, first.weak && operands.back()->weak};
}

Type arithmetic(Primitive primitive, const OperandTypes& operands) {
  ensure(operands.size() == (is_unary(primitive) ? 1 : 2), "wrong number of operands");
  Type result = elementwise(operands, 0);
  if (!accepts(primitive, result.dtype)) {
    constexpr const char* kNeeds[] = {"",
                                      "",
                                      "real numbers",
                                      "numbers",
                                      "real numbers",
                                      "floats",
                                      "real floats",
                                      "integers",
                                      "integers or bools",
                                      "uint64"};
    fail("needs {}, not {}; convert with astype", kNeeds[static_cast<int>(domain_of(primitive))], to_string(result));
  }
  if (is_comparison(primitive)) return {bool_, std::move(result.shape)};
  if (primitive == Primitive::abs) result.dtype = real_dtype(result.dtype);
  return result;
}

Type bitcast(const Type& x, DType dtype) {
  if (itemsize(x.dtype) != itemsize(dtype) || dtype == bool_ || x.dtype == bool_ || is_complex(dtype) ||
      is_complex(x.dtype)) {
    fail("cannot take the bits of {} as {}: both must be real numbers of one width", to_string(x), name_of(dtype));
  }
  return {dtype, x.shape};
}

Type broadcast(const Type& x, const Shape& shape) {
  Shape joint = shape;
  if (!broadcast_into(joint, x.shape) || joint != shape)
    fail("cannot broadcast {} to {}", to_string(x), to_string(shape));
  return x.with_shape(shape);
}

Type reshape(const Type& x, const Shape& shape) {
  if (product(shape) != x.size()) {
    fail("cannot reshape {} to {}: {} elements against {}", to_string(x), to_string(shape), x.size(), product(shape));
  }
  return x.with_shape(shape);
}

Type transpose(const Type& x, const Shape& axes) {
  if (axes.size() != x.shape.size() || !other_axes(x.rank(), axes).empty()) {
    fail("{} is not a permutation of the axes of {}", to_string(axes), to_string(x));
  }
  return x.with_shape(pick(x.shape, axes));
}

Type slice(const Type& x, const attr::Slice& window) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const int64_t last = window.start[axis] + (window.shape[axis] - 1) * window.step[axis];
    ensure(window.step[axis] > 0 && window.start[axis] >= 0 && last < x.shape[axis], "a slice leaves its operand");
  }
  return x.with_shape(window.shape);
}

Type windows(const Type& x, const attr::Windows& how) {
  const int64_t last = how.start + (how.count - 1) * how.stride + (how.taps - 1) * how.dilation;
  ensure(how.start >= 0 && last < x.shape[how.axis], "a window leaves its operand");
  return x.with_shape(with_inserted(with_entry(x.shape, how.axis, how.taps), how.axis, how.count));
}

Type pad(Type x, const attr::Pad& padding) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    ensure(padding.low[axis] >= 0 && padding.high[axis] >= 0, "negative padding");
    x.shape[axis] += padding.low[axis] + padding.high[axis];
  }
  return x;
}

Type concatenate(const OperandTypes& operands, int64_t axis) {
  Type result = operands[0]->with_shape(with_entry(operands[0]->shape, axis, 0));
  for (const Type* operand : operands) {
    require_same_dtype(result, *operand);
    if (operand->rank() != result.rank() || with_entry(operand->shape, axis, result.shape[axis]) != result.shape) {
      fail("shapes differ outside axis {}: {} and {}", axis, to_string(*operands[0]), to_string(*operand));
    }
    result.shape[axis] += operand->shape[axis];
    result.weak = result.weak && operand->weak;
    check_size(result);
  }
  return result;
}

Type gather(const Type& x, const Type& indices, int64_t axis, int64_t batch) {
  ensure(indices.dtype == int32 || indices.dtype == int64, "indices must be int32 or int64");
  ensure(batch <= axis && axis < x.rank() && part(x.shape, 0, batch) == part(indices.shape, 0, batch),
         "the indices do not suit the operand");
  return x.with_shape(joined({part(x.shape, 0, axis), part(indices.shape, batch), part(x.shape, axis + 1)}));
}

Type scatter(const OperandTypes& operands, const attr::Scatter& how) {
  const Type gathered = gather(*operands[0], *operands[1], how.axis, how.batch);
  ensure(gathered.dtype == operands[2]->dtype && gathered.shape == operands[2]->shape, "the updates do not suit");
  if (how.combiner != Primitive::select) require_accumulator(gathered);
  return *operands[0];
}

Type reduce(const Type& x, const attr::Reduce& how) {
  require_accumulator(x);
  ensure(std::ranges::is_sorted(how.axes), "reduced axes must ascend");
  return x.with_shape(pick(x.shape, other_axes(x.rank(), how.axes)));
}

Type matmul(const Type& a, const Type& b, const attr::Cast* widening) {
  require_same_dtype(a, b);
  if (!widening) require_accumulator(a);
  const int64_t row = a.rank() - 2;
  ensure(row >= 0 && b.rank() == a.rank() && part(a.shape, 0, row) == part(b.shape, 0, row) &&
             a.shape[row + 1] == b.shape[row],
         "the factors do not suit each other");
  return {widening ? widening->dtype : a.dtype, with_entry(a.shape, row + 1, b.shape.back()), a.weak && b.weak};
}

Type convolution(const OperandTypes& operands, const attr::Convolution& how) {
  require_same_dtype(*operands[0], *operands[1]);
  require_accumulator(*operands[0]);
  SmallVector<Shape, 3> shapes = {operands[0]->shape, operands[1]->shape};
  shapes.insert(shapes.begin() + how.result, how.shape);
  const Shape& image = shapes[0];
  const Shape& kernel = shapes[1];
  Shape output = {image[0]};
  for (size_t axis = 0; axis < how.strides.size(); ++axis) {
    const int64_t padded = how.low[axis] + image[axis + 1] + how.high[axis];
    output.push_back(convolved_size(padded, kernel[axis], how.strides[axis], how.dilation[axis]));
  }
  output.push_back(kernel.back());
  ensure(output == shapes[2] && image.back() == kernel[how.strides.size()] * how.groups, "the shapes do not convolve");
  return {operands[0]->dtype, how.shape};
}

Type factorize(const Type& a, const attr::Factorize& how) {
  ensure(a.rank() >= 2 && is_inexact(a.dtype) && !is_half(a.dtype), "only matrices of floats have factors");
  int64_t elements = 0;
  for (const Shape& shape : factor_shapes(how, a.shape.end()[-2], a.shape.back())) {
    check_size({a.dtype, shape});
    elements += product(shape);
  }
  return {a.dtype, with_entry(part(a.shape, 0, a.rank() - 1), a.rank() - 2, elements)};
}

Type triangular_solve(const Type& a, const Type& b) {
  require_same_dtype(a, b);
  ensure(b.rank() >= 2 && a.shape == with_entry(b.shape, b.rank() - 1, b.shape.end()[-2]), "the sides do not suit");
  return {b.dtype, b.shape};
}

Type fft(const Type& x, const attr::Fft& how) {
  ensure(is_complex(x.dtype) == (!how.real || how.inverse), "the dtype does not suit the transform");
  if (!how.real) return {x.dtype, x.shape};
  return {how.inverse ? real_dtype(x.dtype) : complex_dtype(x.dtype),
          with_entry(x.shape, how.axes.back(), how.inverse ? how.length : how.length / 2 + 1)};
}

Type collective(Primitive primitive, const Type& x, const attr::Collective& how) {
  const bool has_slices = primitive == Primitive::reduce_scatter || primitive == Primitive::all_to_all;
  ensure(!has_slices || (x.rank() > 0 && x.shape[0] == how.peers.size()), "there must be a slice for each peer");
  switch (primitive) {
    case Primitive::all_gather: return stacked(x, how.peers.size());
    case Primitive::reduce_scatter: return unstacked(x);
    case Primitive::ragged_all_to_all: return x.with_shape(with_entry(x.shape, 0, how.rows));
    default: return x;
  }
}

/// Whether it gives a handle as it is.
bool passes_on(Primitive primitive) {
  using enum Primitive;
  return is_mesh_cast(primitive) || primitive == all_reduce || primitive == move || primitive == stop_gradient ||
         primitive == tag || primitive == materialize || primitive == budget;
}

/// Whether it only moves or compares keys.
bool takes_keys(const Operation& op) {
  using enum Primitive;
  if (is_arithmetic(op.primitive)) return accepts(op.primitive, prng_key);
  switch (op.primitive) {
    case convert: return op.as<attr::Cast>().dtype == prng_key;
    case scatter: return op.as<attr::Scatter>().combiner == select;
    case all_reduce: return op.as<attr::Collective>().combiner == select;
    case reduce_scatter:
    case reduce:
    case cumulative:
    case argsort:
    case matmul:
    case convolution: return false;
    default: return true;
  }
}

Type first_order(const Operation& op, const OperandTypes& operands) {
  using enum Primitive;
  if (op.extension()) return op.extension()->result_type(operands);
  for (const Type* operand : operands) {
    if (operand->resource && !passes_on(op.primitive)) fail_not_array(*operand);
    if (operand->dtype == prng_key && !takes_keys(op))
      fail("{} holds keys, which are no numbers; random::key_data gives their words", to_string(*operand));
  }
  if (is_arithmetic(op.primitive)) return arithmetic(op.primitive, operands);
  if (op.primitive == constant) return {op.as<attr::Constant>().value.dtype, {}, op.as<attr::Constant>().weak};
  if (op.primitive == iota) return {op.as<attr::Iota>().dtype, {op.as<attr::Iota>().size}};
  if (op.primitive == axis_index) return {int32};

  const Type& x = *operands[0];
  if (is_collective(op.primitive)) return collective(op.primitive, x, op.as<attr::Collective>());
  switch (op.primitive) {
    case select: ensure(x.dtype == bool_, "a condition must be bool"); return elementwise(operands, 1);
    case convert: return {op.as<attr::Cast>().dtype, x.shape, op.as<attr::Cast>().weak};
    case bitcast: return detail::bitcast(x, op.as<attr::Cast>().dtype);
    case imag: return {real_dtype(x.dtype), x.shape, x.weak};
    case make_complex: {
      const Type parts = elementwise(operands, 0);
      return {complex_dtype(parts.dtype), parts.shape, parts.weak};
    }
    case fft: return detail::fft(x, op.as<attr::Fft>());
    case multiply_add:
    case multiply_pairs: return elementwise(operands, 0);
    case move: return x.in(op.as<attr::Place>().place);
    case to_local: return x.with_shape(op.as<attr::Blocks>().sharding->block_shape(x.shape));
    case to_global: return x.with_shape(op.as<attr::Blocks>().sharding->whole_shape(x.shape));
    case across_batch: return op.as<attr::AcrossBatch>().sums ? x : stacked(x, op.as<attr::AcrossBatch>().size);
    case vary:
    case stop_gradient:
    case tag:
    case budget:
    case materialize:
    case reverse: return x;
    case broadcast: return detail::broadcast(x, op.as<attr::NewShape>().shape);
    case reshape: return detail::reshape(x, op.as<attr::NewShape>().shape);
    case transpose: return detail::transpose(x, op.as<attr::Axes>().axes);
    case slice: return detail::slice(x, op.as<attr::Slice>());
    case windows: return detail::windows(x, op.as<attr::Windows>());
    case pad: return detail::pad(x, op.as<attr::Pad>());
    case concatenate: return detail::concatenate(operands, op.as<attr::Concatenate>().axis);
    case gather: return detail::gather(x, *operands[1], op.as<attr::Gather>().axis, op.as<attr::Gather>().batch);
    case scatter: return detail::scatter(operands, op.as<attr::Scatter>());
    case reduce: return detail::reduce(x, op.as<attr::Reduce>());
    case cumulative: require_accumulator(x); return x;
    case argsort:
      return {op.as<attr::Argsort>().dtype, with_entry(x.shape, x.rank() - 1, op.as<attr::Argsort>().count)};
    case matmul: return detail::matmul(x, *operands[1], std::get_if<attr::Cast>(&op.attributes));
    case convolution: return detail::convolution(operands, op.as<attr::Convolution>());
    case factorize: return detail::factorize(x, op.as<attr::Factorize>());
    case triangular_solve: return detail::triangular_solve(x, *operands[1]);
    default: internal_error("a primitive has no type rule");
  }
}

void require_compatible(const Types& given, const Types& expected) {
  ensure(std::ranges::equal(given, expected, compatible), "a sub-program's types do not suit its node");
}

Types scan(const Program& body, const attr::Scan& loop, Types operands) {
  const Types carries = head(tail(operands, loop.constants), loop.carries);
  const size_t first_scanned = loop.constants + loop.carries;
  for (size_t i = loop.runs > 0 ? loop.constants : first_scanned; i < operands.size(); ++i) {
    ensure(operands[i].rank() > 0 && operands[i].shape[0] == (i < first_scanned ? loop.runs : loop.length),
           "a scanned operand has the wrong length");
    operands[i] = unstacked(operands[i]);
  }
  require_compatible(operands, body.input_types());
  Types results = body.output_types();
  for (size_t i = 0; i < results.size(); ++i) {
    if (i >= loop.carries || loop.runs > 0)
      results[i] = stacked(results[i], i < loop.carries ? loop.runs : loop.length);
  }
  require_compatible(carries, head(results, loop.carries));
  return results;
}

Types higher_order(const Operation& op, const OperandTypes& operand_types) {
  Types operands;
  for (const Type* operand : operand_types) operands.push_back(*operand);
  const Program& first = op.program();
  switch (op.primitive) {
    case Primitive::cond:
      ensure(operands[0].dtype == int32 && operands[0].rank() == 0, "a branch index must be an int32 scalar");
      for (const ProgramPtr& branch : op.programs) {
        require_compatible(tail(operands, 1), branch->input_types());
        require_compatible(branch->output_types(), first.output_types());
      }
      return first.output_types();
    case Primitive::scan: return scan(first, op.as<attr::Scan>(), std::move(operands));
    case Primitive::while_loop:
      require_compatible(operands, first.input_types());
      require_compatible(first.output_types(), {Type{bool_}.with_varying(first.output_types()[0].varying())});
      require_compatible(operands, op.program(1).input_types());
      require_compatible(op.program(1).output_types(), tail(operands, op.as<attr::While>().constants));
      return op.program(1).output_types();
    case Primitive::custom_linear: {
      const size_t residuals = op.as<attr::CustomLinear>().residuals;
      require_compatible(operands, concat(head(first.input_types(), residuals), first.output_types()));
      return tail(first.input_types(), residuals);
    }
    case Primitive::compute_on:
      if (op.as<attr::Place>().place == MemoryKind::host) {
        require_compatible(operands, all_in(MemoryKind::host, first.input_types()));
        return all_in(MemoryKind::host, first.output_types());
      }
      [[fallthrough]];
    default: require_compatible(operands, first.input_types()); return first.output_types();
  }
}

/// A result may differ wherever an operand does. Only a few operations change that.
Varying varying_of(const Operation& op, const OperandTypes& operands) {
  Varying all;
  for (const Type* operand : operands) all = all | operand->varying();
  switch (op.primitive) {
    case Primitive::vary: return all | op.as<attr::Vary>().along.varying();
    case Primitive::to_local: return all | op.as<attr::Blocks>().sharding->varying();
    case Primitive::to_global: return all - op.as<attr::Blocks>().sharding->varying();
    case Primitive::all_reduce: {
      const Peers& peers = op.as<attr::Collective>().peers;
      return peers.groups.empty() ? all - peers.varying() : all;
    }
    default: return all;
  }
}

Types callback(const Operation& op, const OperandTypes& operands) {
  for (const Type* operand : operands) {
    if (operand->resource) fail_not_array(*operand);
  }
  const auto& how = op.as<attr::Callback>();
  Types results;
  for (size_t i = 0; i < how.dtypes.size(); ++i)
    results.push_back(Type{how.dtypes[i], how.shapes[i]}.with_varying(varying_of(op, operands)));
  return results;
}

Types with_packed_types(Operation op, const OperandTypes& operands) {
  const std::vector<DType> packs = std::exchange(op.packs, {});
  std::vector<Type> own(operands.size());
  OperandTypes pointers;
  for (size_t i = 0; i < own.size(); ++i) pointers.push_back(&(own[i] = unpacked(*operands[i], packs[i])));
  Types results = infer_types(op, pointers);
  std::ranges::transform(results, results.begin(), packed);
  return results;
}

}  // namespace

Type infer_type(const Operation& op, const OperandTypes& operands) {
  if (!op.packs.empty()) return with_packed_types(op, operands)[0];
  Type result = first_order(op, operands);
  result.placement.varying = varying_of(op, operands);
  check_size(result);
  return result;
}

Types infer_types(const Operation& op, const OperandTypes& operands) {
  if (!op.packs.empty()) return with_packed_types(op, operands);
  if (has_one_result(op.primitive)) return {infer_type(op, operands)};
  const bool calls_back = std::holds_alternative<attr::Callback>(op.attributes);
  if (is_effect(op.primitive) && !calls_back) return {};
  Types results = calls_back ? callback(op, operands) : higher_order(op, operands);
  std::ranges::for_each(results, check_size);
  return results;
}

int64_t convolved_size(int64_t padded_size, int64_t kernel_size, int64_t stride, int64_t dilation) {
  const int64_t reach = kernel_size == 0 ? 0 : (kernel_size - 1) * dilation + 1;
  return padded_size < reach || padded_size == 0 ? 0 : (padded_size - reach) / stride + 1;
}

}  // namespace ramie::detail
