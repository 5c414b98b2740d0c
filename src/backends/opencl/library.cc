#include "backends/opencl/library.h"

#include <fmt/format.h>

#include "backends/opencl/emitter.h"

namespace ramie::detail::opencl {
namespace {

using P = Primitive;

/// An integer that orders as the element x does, with the two zeros equal and NaN above all.
std::string sort_key(const Dialect& c, DType dtype) {
  if (!is_floating(dtype)) return dtype == uint64 ? "x" : "(ulong)x ^ 1UL << 63";
  const std::string wide = dtype == float64 ? "x" : c.compute(P::convert, dtype, float32, {"x"});
  return fmt::format("isnan({0}) ? ~0UL : {0} < 0 ? (ulong)~{1}({0}) : {1}(fabs({0})) | 1UL << 63", wide,
                     dtype == float64 ? "as_ulong" : "as_uint");
}

}  // namespace

void Launcher::launch(const Kernel& kernel, const Tensors& tensors) const {
  const auto [text, count, items] = emit(kernel, dialect());
  std::vector<void*> buffers;
  std::ranges::transform(tensors, std::back_inserter(buffers), &Tensor::data);
  programs.kernel(text)->launch(items, buffers, Shape{count}, queue_id);
}

void Launcher::launch(int64_t items, const std::vector<void*>& buffers,
                      const std::vector<std::pair<std::string_view, int64_t>>& numbers, const std::string& body) const {
  std::vector<std::string_view> names = {"count"};
  Shape values = {items};
  for (const auto& [name, value] : numbers) names.push_back(name), values.push_back(value);
  programs.kernel(kernel_text(buffers.size(), names, "if (ITEM >= count) return;\n" + body))
      ->launch(items, buffers, values, queue_id);
}

// OpenCL's own copy of a rectangle refuses two pitches within one buffer, and an arena is one.
void concatenate(const Launcher& on, int64_t axis, const Tensors& tensors) {
  const Dialect& c = on.dialect();
  const Tensor& result = tensors.back();
  const int64_t rows = product(part(result.shape(), 0, axis));
  const DType dtype = result.dtype();
  int64_t start = 0;
  for (const Tensor& x : std::span(tensors).first(tensors.size() - 1)) {
    const int64_t width = x.type->size() / rows;
    if (width == 0) continue;
    on.launch(x.type->size(), {x.data, result.data},
              {{"width", width}, {"pitch", result.type->size() / rows}, {"start", std::exchange(start, start + width)}},
              c.store(dtype, "b1", "ITEM / width * pitch + start + ITEM % width", c.load(dtype, "b0", "ITEM")));
  }
}

void next_after(const Launcher& on, const Tensors& tensors) {
  const DType dtype = tensors[2].dtype();
  const Affine each{0, {1}};
  const auto load = [&](size_t buffer) {
    return Instruction{.kind = Instruction::load, .dtype = dtype, .address = each, .buffer = buffer};
  };
  on.launch({{tensors[2].type->size()},
             {false},
             {load(0), load(1), {Instruction::compute, dtype, {0, 1}, P::nextafter}},
             {{2, 2, each}}},
            tensors);
}

// A work-item has one column, and takes its updates in order, so the result is the same in every run.
void scatter(const Launcher& on, const attr::Scatter& how, const Tensors& tensors) {
  const Dialect& c = on.dialect();
  const Tensor& result = tensors[3];
  const Shape& shape = result.shape();
  const DType dtype = result.dtype();
  on.context.copy(result.data, tensors[0].data, result.type->bytes(), on.queue_id);
  if (tensors[2].type->size() == 0) return;
  const int64_t picks = product(part(tensors[1].shape(), how.batch));
  // A long sum at one place would stall, so each place carries what rounding has lost.
  const bool compensates = dtype == float32 && how.combiner == P::add && picks > kLongestPlainSum;
  const std::shared_ptr<void> lost = compensates ? on.context.scratch(result.type->bytes()) : nullptr;
  if (lost) on.context.clear(lost.get(), result.type->bytes(), on.queue_id);
  const std::string step =
      compensates
          ? fmt::format("const float term = update + {}, sum = old + term; {}{}", c.load(dtype, "b3", "at"),
                        c.store(dtype, "b3", "at", "isfinite(sum) ? term - (sum - old) : 0"),
                        c.store(dtype, "b2", "at", "sum"))
          : c.store(dtype, "b2", "at",
                    how.combiner == P::select ? "update" : c.compute(how.combiner, dtype, dtype, {"old", "update"}));
  std::vector<void*> buffers = {tensors[1].data, tensors[2].data, result.data};
  if (lost) buffers.push_back(lost.get());
  on.launch(
      result.type->size() / shape[how.axis], buffers,
      {{"rows", shape[how.axis]},
       {"width", product(part(shape, how.axis + 1))},
       {"picks", picks},
       {"planes_in_batch", product(part(shape, how.batch, how.axis))}},
      fmt::format(R"(const long plane = ITEM / width, column = ITEM % width;
for (long pick = 0; pick < picks; ++pick) {{
  const long row = {}, at = (plane * rows + row) * width + column;
  if (row < 0 || row >= rows) continue;
  const {} old = {}, update = {};
  {}}}
)",
                  c.load(tensors[1].dtype(), "b0", "plane / planes_in_batch * picks + pick"), c.type(dtype),
                  c.load(dtype, "b2", "at"), c.load(dtype, "b1", "(plane * picks + pick) * width + column"), step));
}

void cumulative(const Launcher& on, const attr::Cumulative& how, const Tensors& tensors) {
  const Dialect& c = on.dialect();
  const Shape& shape = tensors[1].shape();
  const DType dtype = tensors[1].dtype();
  // A plain running sum of float32 would stall, so it carries what rounding has lost.
  const std::string step = dtype == float32 && how.combiner == P::add
                               ? "const float term = x + lost, sum = running + term; lost = isfinite(sum) ? term - "
                                 "(sum - running) : 0; running = sum"
                               : "running = " + c.compute(how.combiner, dtype, dtype, {"running", "x"});
  on.launch(product(shape) / shape[how.axis], {tensors[0].data, tensors[1].data},
            {{"steps", shape[how.axis]}, {"width", product(part(shape, how.axis + 1))}, {"backward", how.reverse}},
            fmt::format(R"({0} running = {1}, lost = 0;
for (long i = 0; i < steps; ++i) {{
  const long at = (ITEM / width * steps + (backward ? steps - 1 - i : i)) * width + ITEM % width;
  const {0} x = {2};
  {3};
  {4}}}
)",
                        c.type(dtype), c.constant(identity_of(how.combiner, dtype)), c.load(dtype, "b0", "at"), step,
                        c.store(dtype, "b1", "at", "running")));
}

// A merge sort, in which each entry finds its place in the other run by a binary search. Positions break ties.
void argsort(const Launcher& on, const attr::Argsort& how, const Tensors& tensors) {
  const Dialect& c = on.dialect();
  const Tensor& x = tensors[0];
  const int64_t size = x.type->size();
  const int64_t row = x.shape().back();
  std::array entries = {on.context.scratch(2 * sizeof(cl_ulong) * size),
                        on.context.scratch(2 * sizeof(cl_ulong) * size)};
  on.launch(size, {x.data, entries[0].get()}, {{"row", row}, {"flip", how.descending ? -1 : 0}},
            fmt::format("const {} x = {};\n((global ulong2*)b1)[ITEM] = (ulong2)(({}) ^ flip, ITEM % row);\n",
                        c.type(x.dtype()), c.load(x.dtype(), "b0", "ITEM"), sort_key(c, x.dtype())));
  for (int64_t run = 1; run < row; run *= 2, std::swap(entries[0], entries[1])) {
    on.launch(size, {entries[0].get(), entries[1].get()}, {{"row", row}, {"run", run}},
              R"(const long own = ITEM % row, start = ITEM - own;
global const ulong2* all = (global ulong2*)b0 + start;
const long first = min((own / run ^ 1) * run, row);
long low = first;
for (long high = min(first + run, row); low < high;) {
  const long middle = (low + high) / 2;
  if (all[middle].x < all[own].x || (all[middle].x == all[own].x && middle < own)) low = middle + 1; else high = middle;
}
((global ulong2*)b1)[start + own / (2 * run) * 2 * run + own % run + low - first] = all[own];
)");
  }
  on.launch(tensors[1].type->size(), {entries[0].get(), tensors[1].data}, {{"row", row}, {"kept", how.count}},
            c.store(how.dtype, "b1", "ITEM", "((global ulong2*)b0)[ITEM / kept * row + ITEM % kept].y"));
}

}  // namespace ramie::detail::opencl
