#include "array/devices.h"
#include "array/trace.h"
#include "backends/cpu/codegen/code_generator.h"
#include "compiler/compile.h"
#include "runtime/executable.h"
#include "support/op_cases.h"

namespace ramie::testing {
namespace {

using namespace detail;

/// Generates code for one target, and loads it if it is for this machine.
struct Generator final : CodeGenerator {
  Generator(cpu::Target wanted, bool can_run) : target(std::move(wanted)), runs(can_run) {}

  Machine machine(int64_t threads) const override { return cpu::machine_of(target, threads); }

  std::vector<Executable::Function> generate(const std::vector<Code>& codes) const override {
    static int names = 0;
    std::vector<cpu::NamedCode> all;
    for (const Code& code : codes) all.push_back({"test" + std::to_string(names++), &code});
    object = cpu::emit_object(target, all);
    if (!runs || all.empty()) return {};
    const auto loaded = std::make_shared<cpu::LoadedObject>(object);
    std::vector<Executable::Function> functions;
    for (const cpu::NamedCode& named : all) functions.push_back(cpu::function_in(loaded, named, target));
    return functions;
  }

  cpu::Target target;
  bool runs;
  mutable std::string object;
};

Inputs inputs_for(const OpCase& op, const Shape& shape = {3, 5, 37}) {
  return op.inputs(shape, op.accepts(float32) ? float32 : int16);
}

std::shared_ptr<const Executable> compile_case(const OpCase& op, Generator& generator) {
  const auto f = [&](const Arrays& x) { return Arrays{op.function(x[0], x[1], x[2])}; };
  return compile(*trace_program(types_of(concat(Arrays(), inputs_for(op))), f), 0, 2, generator);
}

void compile_in_a_loop(const OpCase& op, Generator& generator) {
  const auto f = [&](const Arrays& stacks) { return Arrays{op.in_a_loop(Inputs(stacks.begin(), stacks.end()))}; };
  const Inputs stacks = tree::map([](const Array& x) { return stack({x, x}); }, inputs_for(op, {2, 3, 5}));
  compile(*trace_program(types_of(concat(Arrays(), stacks)), f), 0, 2, generator);
}

TEST(Targets, TheTableCompilesForAvx512AndNeon) {
  constexpr size_t kMachineField = 18;  // Of an ELF header.
  Generator avx512({"x86_64-linux-gnu", "x86-64-v4", "", 64}, false);
  Generator neon({"aarch64-linux-gnu", "generic", "+neon", 16}, false);
  for (const OpCase& op : op_cases()) {
    for (Generator* generator : {&avx512, &neon}) {
      compile_in_a_loop(op, *generator);
      compile_case(op, *generator);
    }
    ASSERT_EQ(avx512.object.at(kMachineField), '\x3e') << op.name;
    ASSERT_EQ(neon.object.at(kMachineField), '\xb7') << op.name;
  }
}

// LLVM splits or widens vectors to suit the processor, so the code for each width can be run on any.
TEST(Targets, EveryVectorWidthGivesTheSameResults) {
  for (const int bytes : {16, 32, 64}) {
    Generator generator(cpu::Target::host(), true);
    if (std::exchange(generator.target.vector_bytes, bytes) == bytes) continue;
    for (const OpCase& op : op_cases()) {
      const auto executable = compile_case(op, generator);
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

TEST(Targets, AnUnknownOneIsRefused) {
  const Setting target("cpu_target", "vax");
  EXPECT_FAILS(jit([](const Array& x) { return x * 41.5; })(1), "the setting cpu_target is \"vax\"");
}

TEST(Targets, Float16NeedsNoInstructionOfItsOwn) {
  const auto twice = [](const Arrays& x) { return Arrays{x[0] + x[0] * 1.25}; };
  Generator neon({"aarch64-linux-gnu", "generic", "+neon", 16}, false);
  for (const int64_t size : {1, 9, 37}) compile(*trace_program({Type{float16, {size}}}, twice), 0, 2, neon);
  if (!cpu::Target::host().triple.starts_with("x86_64")) return;

  Generator oldest({cpu::Target::host().triple, "x86-64", "", 16}, true);
  const Array every = bitcast(arange(65536).astype(uint16), float16);
  const auto executable = compile(*trace_program({Type(type_of(every))}, twice), 0, 2, oldest);
  const Array result = make_stored(Type(type_of(every)), Storage::allocate(default_device(), type_of(every).bytes()));
  std::array<void*, 2> pointers = {read(every).tensor.data, read(result).tensor.data};
  executable->run(default_device(), pointers.data(), 0);
  EXPECT_TRUE(same(result, twice({every})[0]));
}

}  // namespace
}  // namespace ramie::testing
