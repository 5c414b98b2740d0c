#include "plugins/gpu/render/nest_code.h"

#include <fmt/ranges.h>

namespace ramie::detail::gpu {

NestCode::NestCode(const Statement& statement, const Memory& memory)
    : kernel(statement.nest()->kernel),
      kept(filter(range(0, std::ssize(kernel.extents)), ~kernel.reduced)),
      reduced(filter(range(0, std::ssize(kernel.extents)), kernel.reduced)),
      statement_(statement),
      memory_(memory),
      boxes_(loops::boxes_of_use(kernel)) {}

std::string NestCode::counters(const Shape& loops, std::string_view position) const {
  std::string text;
  int64_t inside = 1;
  for (size_t i = loops.size(); i-- > 0;) {
    const int64_t extent = std::max<int64_t>(kernel.extents[loops[i]], 1);
    text += fmt::format("const index i{} = (uindex)({}) / {}{};\n", loops[i], position, inside,
                        i == 0 ? "" : fmt::format(" % {}", extent));
    inside *= extent;
  }
  return text;
}

std::string NestCode::address(const Affine& affine) {
  std::string sum = std::to_string(affine.offset);
  for (size_t loop = 0; loop < affine.steps.size(); ++loop) {
    if (affine.steps[loop] != 0) sum += fmt::format(" + {} * i{}", affine.steps[loop], loop);
  }
  return sum;
}

// What is not used is not read: it may be in another group's row, or outside the value.
std::string NestCode::load(size_t instruction) const {
  const Instruction& own = kernel.body[instruction];
  const std::string at = address(own.address) +
                         (own.operands.empty() ? "" : fmt::format(" + {} * (index)v{}", own.scale, own.operands[0]));
  const Box& box = boxes_[instruction];
  std::vector<std::string> tests;
  for (size_t loop = 0; loop < kernel.extents.size(); ++loop) {
    if (own.address.steps[loop] != 0 && box.first[loop] > 0)
      tests.push_back(fmt::format("i{} >= {}", loop, box.first[loop]));
    if (own.address.steps[loop] != 0 && box.last[loop] < kernel.extents[loop])
      tests.push_back(fmt::format("i{} < {}", loop, box.last[loop]));
  }
  if (own.bound != 0) tests.push_back(fmt::format("(uindex)({}) < {}", at, own.bound));
  const std::string element = memory_.load(statement_.accesses[own.buffer].value, own.dtype, at);
  return tests.empty() ? element : fmt::format("{} ? {} : 0", fmt::join(tests, " && "), element);
}

std::string NestCode::expression(size_t instruction) const {
  const Instruction& own = kernel.body[instruction];
  if (own.kind == Instruction::constant) return constant(own.value);
  if (own.kind == Instruction::counter) return address(own.address);
  if (own.kind == Instruction::load) return load(instruction);
  std::vector<std::string> operands;
  for (const size_t operand : own.operands) operands.push_back(fmt::format("v{}", operand));
  return compute(own.primitive, dtype(own.operands.back()), own.dtype, operands);
}

std::string NestCode::definition(size_t instruction, std::string_view value) const {
  return fmt::format("const {} v{} = {};\n", type_name(dtype(instruction)), instruction, value);
}

std::string NestCode::store(const Store& store, std::string_view value) const {
  return memory_.store(statement_.accesses[store.buffer].value, dtype(store.value), address(store.address), value);
}

std::string NestCode::scatter(const Store& store) const {
  const Var value = statement_.accesses[store.buffer].value;
  const DType own = dtype(store.value);
  const std::string update = fmt::format("v{}", store.value);
  const bool overwrites = store.combiner == Primitive::select;
  return fmt::format(
      "if ((ulong)(long)v{0} < {1}) {{\nconst index at = {2} + {3} * (index)v{0};\n{4}{5}}}\n", store.index,
      store.index_limit, address(store.address), store.scale,
      overwrites ? "" : fmt::format("const {} old = {};\n", type_name(own), memory_.load(value, own, "at")),
      memory_.store(value, own, "at", overwrites ? update : compute(*store.combiner, own, own, {"old", update})));
}

std::string NestCode::whole() const {
  std::string text = counters(kept, "item") + counters(reduced, "0");
  for (size_t i = 0; i < kernel.body.size(); ++i) text += definition(i);
  for (const Store& each : kernel.stores) text += store(each, fmt::format("v{}", each.value));
  return "{\n" + text + "}\n";
}

}  // namespace ramie::detail::gpu
