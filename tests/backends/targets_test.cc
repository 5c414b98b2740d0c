#include "compiler/compile.h"
#include "core/tracing/complex/lowering.h"
#include "core/tracing/devices.h"
#include "core/tracing/trace.h"
#include "runtime/module.h"
#include "support/op_cases.h"

namespace ramie::testing {
namespace {

using namespace detail;

Target target_for(Machine machine) {
  machine.threads = 2;
  return Target(machine);
}

Inputs inputs_for(const OpCase& op, const Shape& shape = {3, 5, 37}) {
  return op.inputs(shape, op.accepts(float32) ? float32 : int16);
}

std::shared_ptr<const Executable> compile_case(const OpCase& op, const Target& target) {
  const auto f = [&](const Arrays& x) { return Arrays{op.function(x[0], x[1], x[2])}; };
  return compile(*lower_complex(trace_program(types_of(concat(Arrays(), inputs_for(op))), f), false), 0, target);
}

void compile_in_a_loop(const OpCase& op, const Target& target) {
  const auto f = [&](const Arrays& stacks) { return Arrays{op.in_a_loop(Inputs(stacks.begin(), stacks.end()))}; };
  const Inputs stacks = tree::map([](const Array& x) { return stack({x, x}); }, inputs_for(op, {2, 3, 5}));
  compile(*lower_complex(trace_program(types_of(concat(Arrays(), stacks)), f), false), 0, target);
}

TEST(Targets, TheTableCompilesForAvx512AndNeon) {
  constexpr std::string_view kReturnOfAArch64 = "\xc0\x03\x5f\xd6";
  for (const OpCase& op : op_cases()) {
    for (const std::string name : {"x86-64-v4", "aarch64"}) {
      compile_in_a_loop(op, target_for(Machine::named(name)));
      const auto executable = compile_case(op, target_for(Machine::named(name)));
      for (const auto& function : executable->functions)
        ASSERT_EQ(function.code->unloaded().bytes.find(kReturnOfAArch64) != std::string::npos, name == "aarch64")
            << op.name;
    }
  }
}

// LLVM splits or widens vectors to suit the processor, so the code for each width can be run on any.
TEST(Targets, EveryVectorWidthGivesTheSameResults) {
  for (const int bytes : {16, 32, 64}) {
    Target target = target_for(Machine::host());
    if (std::exchange(target.vector_bytes, bytes) == bytes) continue;
    for (const OpCase& op : op_cases()) {
      const auto executable = compile_case(op, target);
      const Inputs inputs = inputs_for(op);
      const Array expected = op(inputs);
      const Array result =
          make_stored(Type(type_of(expected)), Storage::allocate(default_device(), type_of(expected).bytes()));
      const Inputs arguments = concat(inputs, Inputs{result});
      std::vector<void*> pointers;
      for (const Array& x : arguments) pointers.push_back(read(x).tensor.data);
      executable->run(default_device(), pointers.data(), 0);
      EXPECT_TRUE(close(arguments[executable->results[0]].reshape(expected.shape()), expected, 1e-4))
          << op.name << " in " << bytes << " bytes";
    }
  }
}

TEST(Targets, AModuleForAnotherProcessorIsRefused) {
  const char* other = Machine::host().instruction_set == "aarch64" ? "x86-64" : "aarch64";
  const Module module = Module::of(*compile_case(op_cases()[0], target_for(Machine::named(other))));
  EXPECT_FAILS(decode_module(encode(module)).load(), std::string("it was compiled for ") + other);
}

TEST(Targets, AnUnknownOneIsRefused) {
  const Setting target("cpu_target", "vax");
  EXPECT_FAILS(jit([](const Array& x) { return x * 41.5; })(1), "the setting cpu_target is \"vax\"");
}

TEST(Targets, Float16NeedsNoInstructionOfItsOwn) {
  const auto twice = [](const Arrays& x) { return Arrays{x[0] + x[0] * 1.25}; };
  const Target neon = target_for(Machine::named("aarch64"));
  for (const int64_t size : {1, 9, 37}) compile(*trace_program({Type{float16, {size}}}, twice), 0, neon);
  if (!Machine::host().runs_code_for(Machine::named("x86-64"))) return;

  const Target oldest = target_for(Machine::named("x86-64"));
  const Array every = bitcast(arange(65536).astype(uint16), float16);
  const auto executable = compile(*trace_program({Type(type_of(every))}, twice), 0, oldest);
  const Array result = make_stored(Type(type_of(every)), Storage::allocate(default_device(), type_of(every).bytes()));
  std::array<void*, 2> pointers = {read(every).tensor.data, read(result).tensor.data};
  executable->run(default_device(), pointers.data(), 0);
  EXPECT_TRUE(same(result, twice({every})[0]));
}

}  // namespace
}  // namespace ramie::testing
