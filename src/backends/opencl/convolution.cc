#include <fmt/format.h>

#include "backends/opencl/library.h"

// A work-item has one element of the result, and loops over the products that go into it.

namespace ramie::detail::opencl {
namespace {

using Role = attr::Convolution::Role;

/// Declares a counter for each axis of the shape, from a position in it.
std::string counters(const std::vector<std::string>& names, const Shape& shape, const char* position) {
  std::string text;
  const Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    text += fmt::format("const long {} = {} / {} % {};\n", names[axis], position, strides[axis], shape[axis]);
  return text;
}

std::string element(const std::vector<std::string>& names, const Shape& shape) {
  std::string sum = "0";
  const Shape strides = row_major_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) sum += fmt::format(" + {} * {}", strides[axis], names[axis]);
  return sum;
}

}  // namespace

void convolution(const Launcher& on, const attr::Convolution& how, const Tensors& tensors) {
  const Dialect& c = on.dialect();
  const Tensor& result = tensors[2];
  const DType dtype = result.dtype();
  if (tensors[0].type->size() == 0 || tensors[1].type->size() == 0)
    return on.context.clear(result.data, result.type->bytes(), on.queue_id);
  std::vector<Shape> shapes = {tensors[0].shape(), tensors[1].shape()};
  shapes.insert(shapes.begin() + how.result, result.shape());
  const int64_t rank = std::ssize(how.strides);
  const int64_t channels = shapes[Role::kernel][rank];
  const int64_t features = shapes[Role::output].back() / how.groups;  // Both of one group.

  std::vector<std::string> pixels, taps, outputs;
  std::string ties;  // Gives the position that is not counted, and skips the padding.
  for (int64_t axis = 0; axis < rank; ++axis) {
    pixels.push_back(fmt::format("pixel{}", axis));
    taps.push_back(fmt::format("tap{}", axis));
    outputs.push_back(fmt::format("output{}", axis));
    const bool from_pixel = how.result == Role::image;
    ties += fmt::format(
        fmt::runtime(from_pixel ? "const long span{0} = pixel{0} + {3} - tap{0} * {2}, output{0} = span{0} / {1};\n"
                                  "if (span{0} < 0 || span{0} % {1} != 0 || output{0} >= {4}) continue;\n"
                                : "const long pixel{0} = output{0} * {1} + tap{0} * {2} - {3};\n"
                                  "if (pixel{0} < 0 || pixel{0} >= {4}) continue;\n"),
        axis, how.strides[axis], how.dilation[axis], how.low[axis],
        shapes[from_pixel ? Role::output : Role::image][axis + 1]);
  }
  using Names = std::vector<std::string>;
  const std::array<Names, 3> names = {concat(Names{"sample"}, pixels, Names{"channel"}),
                                      concat(taps, Names{"within", "feature"}),
                                      concat(Names{"sample"}, outputs, Names{"feature"})};
  const std::string channel = fmt::format("channel = feature / {} * {} + within", features, channels);
  const std::array<std::pair<int64_t, std::string>, 3> innermost = {{
      {features, fmt::format("within = channel % {0}, feature = channel / {0} * {1} + inner", channels, features)},
      {shapes[Role::image][0], "sample = inner, " + channel},
      {channels, "within = inner, " + channel},
  }};
  const Shape window =
      how.result == Role::kernel ? part(shapes[Role::output], 1, rank + 1) : part(shapes[Role::kernel], 0, rank);
  const auto factor = [&](size_t i) {
    const size_t role = i < how.result ? i : i + 1;
    return c.load(dtype, fmt::format("b{}", i), element(names[role], shapes[role]));
  };
  const auto add = [&](const char* a, const std::string& b) { return c.compute(Primitive::add, dtype, dtype, {a, b}); };
  on.launch(result.type->size(), {tensors[0].data, tensors[1].data, result.data}, {},
            fmt::format(R"({1}{0} total = 0;
for (long turn = 0; turn < {2}; ++turn) {{
{3}{4}  {0} part = 0;
  for (long inner = 0; inner < {5}; ++inner) {{
    const long {6};
    part = {7};
  }}
  total = {8};
}}
{9})",
                        c.type(dtype), counters(names[how.result], result.shape(), "ITEM"), product(window),
                        counters(how.result == Role::kernel ? outputs : taps, window, "turn"), ties,
                        innermost[how.result].first, innermost[how.result].second,
                        add("part", c.compute(Primitive::multiply, dtype, dtype, {factor(0), factor(1)})),
                        add("total", "part"), c.store(dtype, "b2", "ITEM", "total")));
}

}  // namespace ramie::detail::opencl
