#include "plugins/llvm/elements.h"

#include "plugins/llvm/memory_access.h"
#include "plugins/llvm/scalar_code.h"

namespace ramie::detail::cpu {
namespace {

int lanes_for(size_t count) { return static_cast<int>(std::bit_ceil(count)); }

/// One vector of the lanes: each source's are moved to their places, and blended in.
Value gathered(std::span<const Lane> lanes) {
  const int width = lanes_for(lanes.size());
  const auto is_in_place = [&](const Lane& lane) {
    return lane.vector.ir == lanes[0].vector.ir && lane.index == &lane - lanes.data();
  };
  if (lanes[0].vector.lanes == width && std::ranges::all_of(lanes, is_in_place)) return lanes[0].vector;

  Value result;
  std::vector<int> kept(width, -1);
  for (int first = 0; first < std::ssize(lanes); ++first) {
    if (kept[first] >= 0) continue;
    const Value source = lanes[first].vector;
    std::vector<int> moves(width, -1);
    std::vector<int> blend = kept;
    for (int i = 0; i < width; ++i) {
      const Lane& lane = lanes[std::min<size_t>(i, lanes.size() - 1)];
      if (lane.vector.ir != source.ir) continue;
      moves[i] = lane.index;
      blend[i] = width + (kept[i] = i);
    }
    const Value moved = pick_lanes(source, source, moves);
    result = first == 0 ? moved : pick_lanes(result, moved, blend);
  }
  return result;
}

}  // namespace

Builder::State Registers::pack(const Elements& elements) const {
  Builder::State vectors;
  for (size_t first = 0; first < elements.size(); first += width_)
    vectors.push_back(gathered(std::span(elements).subspan(first, std::min<size_t>(width_, elements.size() - first))));
  return vectors;
}

Elements Registers::unpack(const Value* vectors, int64_t count) const {
  Elements elements;
  for (int i = 0; i < count; ++i) elements.push_back({vectors[i / width_], i % width_});
  return elements;
}

Elements Registers::load(LLVMValueRef memory, DType dtype, int64_t count) const {
  Builder::State vectors;
  for (int64_t first = 0; first < count; first += width_) {
    const auto active = static_cast<int>(std::min<int64_t>(width_, count - first));
    const Value exact = emit_load(builder_, {memory, dtype, builder_.int64_constant(first), 1, {}, active, active});
    vectors.push_back(gathered(unpack(&exact, active)));
  }
  return unpack(vectors.data(), count);
}

void Registers::store(LLVMValueRef memory, const Elements& elements) const {
  int64_t first = 0;
  for (const Value& vector : pack(elements)) {
    const auto active = static_cast<int>(std::min<int64_t>(width_, std::ssize(elements) - first));
    emit_store({memory, vector.dtype, builder_.int64_constant(first), 1, {}, vector.lanes, active}, vector);
    first += width_;
  }
}

LLVMValueRef Registers::advanced(LLVMValueRef memory, DType dtype, LLVMValueRef elements) const {
  return LLVMBuildGEP2(builder_, builder_.element_type(integer_dtype(itemsize(dtype), false)), memory, &elements, 1,
                       "");
}

Elements Registers::apply(Primitive primitive, DType dtype, const std::vector<Elements>& operands) const {
  std::vector<Builder::State> packed;
  packed.reserve(operands.size());
  for (const Elements& operand : operands) packed.push_back(pack(operand));
  Builder::State results;
  for (size_t i = 0; i < packed[0].size(); ++i) {
    SmallVector<Value, 3> arguments;
    for (const Builder::State& vectors : packed) arguments.push_back(vectors[i]);
    results.push_back(emit_elementwise(primitive, dtype, arguments));
  }
  return unpack(results.data(), std::ssize(operands[0]));
}

Elements Registers::fold_rows(Primitive combiner, const std::vector<Elements>& matrices, int64_t columns) const {
  const DType dtype = matrices[0][0].vector.dtype;
  const int64_t size = std::ssize(matrices[0]);
  const bool has_factors = matrices.size() == 2;
  // As many rows at a time as fill a vector, and then those by halves.
  const int64_t stride = std::min(size, columns * std::max<int64_t>(width_ / columns, 1));
  Elements total;
  for (int64_t first = 0; first < size; first += stride) {
    const int64_t count = std::min(stride, size - first);
    std::vector<Elements> terms;
    for (const Elements& matrix : matrices) terms.push_back(part_of(matrix, first, count));
    const bool fuses = has_factors && first > 0 && is_floating(dtype);
    if (has_factors && !fuses) terms = {apply(Primitive::multiply, dtype, terms)};
    if (first == 0) {
      total = terms[0];
      continue;
    }
    terms.push_back(part_of(total, 0, count));
    std::ranges::copy(apply(fuses ? Primitive::multiply_add : combiner, dtype, terms), total.begin());
  }
  while (std::ssize(total) > columns) {
    const int64_t half = std::ssize(total) / columns / 2 * columns;
    std::ranges::copy(apply(combiner, dtype, {part_of(total, 0, half), part_of(total, std::ssize(total) - half, half)}),
                      total.begin());
    total.resize(total.size() - half);
  }
  return total;
}

}  // namespace ramie::detail::cpu
