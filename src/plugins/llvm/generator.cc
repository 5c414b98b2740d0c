#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <map>
#include <mutex>

#include "core/base/error.h"
#include "plugins/llvm/link.h"
#include "plugins/llvm/looped_nest.h"
#include "plugins/llvm/scalar_code.h"
#include "plugins/llvm/standalone.h"
#include "plugins/llvm/whole_loop.h"
#include "runtime/plug_ins.h"

namespace ramie::detail::cpu {
namespace {

template <class T>
auto own(T* object, void (*dispose)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(object, dispose);
}

std::string take_message(char* message) { return own(message, LLVMDisposeMessage).get(); }

bool is_arm(const Machine& machine) { return machine.instruction_set == "aarch64"; }
const char* triple_of(const Machine& machine) { return is_arm(machine) ? "aarch64-linux-gnu" : "x86_64-linux-gnu"; }

/// LLVM's own are slow to make and not thread-safe, so each is lent to one thread at a time.
std::shared_ptr<LLVMOpaqueTargetMachine> llvm_machine_for(const Machine& machine) {
  static std::mutex mutex;
  static std::multimap<std::string, LLVMTargetMachineRef> idle;
  const auto give_back = [key = machine.name()](LLVMTargetMachineRef used) {
    const std::lock_guard lock(mutex);
    idle.emplace(key, used);
  };
  if (const std::lock_guard lock(mutex); const auto found = idle.extract(machine.name()))
    return {found.mapped(), give_back};
  LLVMTargetRef kind = nullptr;
  char* error = nullptr;
  if (LLVMGetTargetFromTriple(triple_of(machine), &kind, &error)) internal_error(take_message(error));
  const char* processor = is_arm(machine) ? "generic" : machine.instruction_set.c_str();
  const char* features = is_arm(machine) ? "+neon" : machine.multiplies_pairs ? "+avx512bf16" : "";
  return {LLVMCreateTargetMachine(kind, triple_of(machine), processor, features, LLVMCodeGenLevelLess, LLVMRelocPIC,
                                  LLVMCodeModelSmall),
          give_back};
}

/// An empty `KernelFunction`.
LLVMValueRef add_function(LLVMModuleRef module, const std::string& name, const Machine& machine) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  std::array parameters = {LLVMPointerTypeInContext(context, 0), LLVMInt64TypeInContext(context),
                           LLVMInt64TypeInContext(context)};
  LLVMValueRef function =
      LLVMAddFunction(module, name.c_str(), LLVMFunctionType(LLVMVoidTypeInContext(context), parameters.data(), 3, 0));
  const std::string_view no_unwind = "nounwind";
  LLVMAddAttributeAtIndex(
      function, LLVMAttributeFunctionIndex,
      LLVMCreateEnumAttribute(context, LLVMGetEnumAttributeKindForName(no_unwind.data(), no_unwind.size()), 0));
  // Without these, LLVM splits 512-bit vectors on some processors that have them.
  LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
  LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", "512");
  // It only orders and chooses among the instructions that the machine has.
  static const std::string host = take_message(LLVMGetHostCPUName());
  if (machine.name() == Machine::host().name()) LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", host.c_str());
  return function;
}

void emit_function(Builder& builder, const Function& function, const Machine& machine) {
  const loops::Statement& statement = *function.statement;
  if (!statement.is_leaf()) return emit_whole_loop(builder, function, machine);
  const loops::Nest* nest = statement.nest();
  std::vector<LLVMValueRef> buffers(nest ? nest->kernel.stores.back().buffer + 1 : statement.accesses.size());
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i] = builder.buffer(i);
  LLVMValueRef begin = builder.parameter(1), end = builder.parameter(2);
  if (!nest) return emit_walk(builder, std::get<loops::Walk>(statement.action).code, buffers, begin, end);
  emit_looped(builder, nest->kernel, choose_loop_nest(nest->kernel, machine), buffers, begin, end);
}

LLVMValueRef add_kernel(LLVMModuleRef module, const std::string& name, const Function& function,
                        const Machine& machine) {
  LLVMValueRef kernel = add_function(module, name, machine);
  Builder builder(module, kernel);
  builder.has_masks = machine.vector_bytes == 64;
  builder.converts_float16 = machine.runs_code_for(Machine::named("x86-64-v3"));
  emit_function(builder, function, machine);
  LLVMBuildRetVoid(builder);
  return kernel;
}

std::string object_of(const Machine& machine, FunctionRef<void(LLVMModuleRef)> fill) {
  const auto llvm = llvm_machine_for(machine);
  const auto context = own(LLVMContextCreate(), LLVMContextDispose);
  const auto module = own(LLVMModuleCreateWithNameInContext("kernels", context.get()), LLVMDisposeModule);
  LLVMSetTarget(module.get(), triple_of(machine));
  LLVMSetModuleDataLayout(module.get(), own(LLVMCreateTargetDataLayout(llvm.get()), LLVMDisposeTargetData).get());
  fill(module.get());

  // No optimisation passes run: on explicit vector code they cost time and gain nothing.
  char* message = nullptr;
  const bool malformed = LLVMVerifyModule(module.get(), LLVMReturnStatusAction, &message);
  if (const std::string complaint = take_message(message); malformed) internal_error(complaint);
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(llvm.get(), module.get(), LLVMObjectFile, &message, &object))
    internal_error(take_message(message));
  const auto owned = own(object, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(object), LLVMGetBufferSize(object)};
}

class LlvmGenerator final : public CodeGenerator {
 public:
  LlvmGenerator() {
    for (const auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeX86AsmParser, LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target,
          LLVMInitializeAArch64TargetMC, LLVMInitializeAArch64AsmPrinter})
      initialize();
    // It would otherwise end the process. It cleans nothing up on the way out, which only leaks.
    LLVMInstallFatalErrorHandler(
        [](const char* reason) { internal_error(fmt::format("LLVM failed: {:.300}", reason)); });
    // Addresses are simple already, and strength reduction would take a quarter of the time. This LLVM is ours alone.
    const std::array options = {"ramie", "-disable-lsr"};
    LLVMParseCommandLineOptions(options.size(), options.data(), "");
  }

  MachineCode compile(std::span<const Function* const> functions, const Machine& machine) const override {
    return link(object_of(machine, [&](LLVMModuleRef module) {
      for (size_t i = 0; i < functions.size(); ++i) add_kernel(module, fmt::format("f{}", i), *functions[i], machine);
    }));
  }

  std::string compile(const Standalone& library, const Machine& machine) const override {
    return object_of(machine, [&](LLVMModuleRef module) {
      emit_standalone(module, library, machine,
                      [&](const Function& function) { return add_kernel(module, "ramie.kernel", function, machine); });
    });
  }
};

}  // namespace
}  // namespace ramie::detail::cpu

void* ramie::detail::ramie_plug_in() {
  static cpu::LlvmGenerator entry;
  return static_cast<cpu::CodeGenerator*>(&entry);
}
