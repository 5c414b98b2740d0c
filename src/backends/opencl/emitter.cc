#include "backends/opencl/emitter.h"

#include <fmt/format.h>

namespace ramie::detail::opencl {
namespace {

constexpr int64_t kLeastSharedTurns = 32;
constexpr int64_t kSmallIndex = 1 << 30;  // A GPU divides 64-bit integers many times slower.

class Emitter {
 public:
  Emitter(const Kernel& kernel, const Dialect& dialect)
      : kernel_(kernel),
        dialect_(dialect),
        count_(product(filter(kernel.extents, ~kernel.reduced))),
        turns_(product(filter(kernel.extents, kernel.reduced))) {
    is_shared_ = turns_ >= kLeastSharedTurns && (kernel.reduced.back() || count_ < dialect.group);
    int64_t reach = count_ * std::max(turns_, dialect.group);
    Kernel(kernel).for_each_address([&](const Affine& address) {
      reach = std::max({reach, address.greatest(kernel.extents), -address.least(kernel.extents)});
    });
    index_ = reach < kSmallIndex ? "int" : "long";
  }

  Emitted run() {
    text_ = is_shared_ ? "" : "if (ITEM >= count) return;\n";
    count_through(is_shared_ ? "ITEM / GROUP" : "ITEM", false);
    for_each_reduction([&](const Store& store, DType dtype, const std::string& total) {
      line("{} {} = {};", dialect_.type(dtype), total,
           dialect_.constant(identity_of(store.combiner.value_or(Primitive::add), dtype)));
    });
    line("for ({} turn = {}; turn < {}; turn += {}) {{", index_, is_shared_ ? "LANE" : "0", turns_,
         is_shared_ ? "GROUP" : "1");
    count_through("turn", true);
    for (size_t i = 0; i < kernel_.body.size(); ++i)
      line("const {} v{} = {};", dialect_.type(kernel_.body[i].dtype), i, expression(kernel_.body[i]));
    for (const Store& store : kernel_.stores) {
      if (!store.combiner) write(store, value(store.value));
    }
    for_each_reduction([&](const Store& store, DType /*dtype*/, const std::string& total) {
      combine(store, total, value(store.value));
    });
    line("}}");
    for_each_reduction([&](const Store& store, DType dtype, const std::string& total) {
      if (is_shared_) combine_lanes(store, dtype, total);
      write(store, total);
    });
    return {kernel_text(kernel_.stores.back().buffer + 1, {"count"}, text_), count_,
            count_ * (is_shared_ ? dialect_.group : 1)};
  }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    text_ += fmt::format(pattern, std::forward<Arguments>(arguments)...) + "\n";
  }

  static std::string value(size_t i) { return fmt::format("v{}", i); }
  static std::string buffer(size_t i) { return fmt::format("b{}", i); }

  void for_each_reduction(const auto& f) {
    for (const Store& store : kernel_.stores) {
      if (store.combiner) f(store, kernel_.body[store.value].dtype, fmt::format("total{}", store.buffer));
    }
  }

  /// Declares the counters of the loops that are `reduced`, or not. The outermost's extent is left out, so that one
  /// kernel serves arrays of any length.
  void count_through(const char* position, bool reduced) {
    const Shape loops = filter(range(0, std::ssize(kernel_.extents)), reduced ? kernel_.reduced : ~kernel_.reduced);
    int64_t inside = 1;
    for (size_t i = loops.size(); i-- > 0;) {
      const int64_t extent = std::max<int64_t>(kernel_.extents[loops[i]], 1);
      line("const {0} i{1} = (u{0})({2}) / {3}{4};", index_, loops[i], position, inside,
           i == 0 ? "" : fmt::format(" % {}", extent));
      inside *= extent;
    }
  }

  static std::string address(const Affine& affine) {
    std::string sum = std::to_string(affine.offset);
    for (size_t loop = 0; loop < affine.steps.size(); ++loop) {
      if (affine.steps[loop] != 0) sum += fmt::format(" + {} * i{}", affine.steps[loop], loop);
    }
    return sum;
  }

  std::string expression(const Instruction& instruction) const {
    if (instruction.kind == Instruction::constant) return dialect_.constant(instruction.value);
    if (instruction.kind == Instruction::counter) return address(instruction.address);
    std::vector<std::string> operands;
    std::ranges::transform(instruction.operands, std::back_inserter(operands), value);
    if (instruction.kind == Instruction::compute)
      return dialect_.compute(instruction.primitive, kernel_.body[instruction.operands.back()].dtype, instruction.dtype,
                              operands);
    const std::string at = address(instruction.address) +
                           (operands.empty() ? "" : fmt::format(" + {}L * {}", instruction.scale, operands[0]));
    const std::string element = dialect_.load(instruction.dtype, buffer(instruction.buffer), at);
    return instruction.bound == 0 ? element : fmt::format("(ulong)({}) < {} ? {} : 0", at, instruction.bound, element);
  }

  void write(const Store& store, const std::string& what) {
    text_ += dialect_.store(kernel_.body[store.value].dtype, buffer(store.buffer), address(store.address), what);
  }

  void combine(const Store& store, const std::string& total, const std::string& term) {
    const DType dtype = kernel_.body[store.value].dtype;
    line("{} = {};", total, dialect_.compute(store.combiner.value_or(Primitive::add), dtype, dtype, {total, term}));
  }

  /// Ends with the condition under which the next statement has the group's total.
  void combine_lanes(const Store& store, DType dtype, const std::string& total) {
    line("SHARED {} {}s[GROUP];", dialect_.type(dtype), total);
    for (int64_t width = dialect_.group; width > 1; width /= std::min<int64_t>(width, kFanIn)) {
      const int64_t survivors = std::max<int64_t>(width / kFanIn, 1);
      line("if (LANE < {}) {}s[LANE] = {};\nBARRIER;", width, total, total);
      line("if (LANE < {0}) for (int other = LANE + {0}; other < {1}; other += {0})", survivors, width);
      combine(store, total, total + "s[other]");
    }
    line("if (LANE == 0)");
  }

  static constexpr int64_t kFanIn = 8;

  const Kernel& kernel_;
  const Dialect& dialect_;
  int64_t count_, turns_;
  bool is_shared_;
  const char* index_;
  std::string text_;
};

}  // namespace

Emitted emit(const Kernel& kernel, const Dialect& dialect) { return Emitter(kernel, dialect).run(); }

}  // namespace ramie::detail::opencl
