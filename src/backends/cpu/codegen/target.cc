#include "backends/cpu/codegen/target.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include <map>
#include <mutex>

#include "backends/cpu/codegen/kernel_emitter.h"
#include "backends/cpu/codegen/routine_emitter.h"
#include "base/error.h"
#include "base/settings.h"

namespace ramie::detail::cpu {
namespace {

template <class T>
auto own(T* object, void (*dispose)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(object, dispose);
}

std::string take_message(char* message) { return own(message, LLVMDisposeMessage).get(); }

/// Machines are slow to make and not thread-safe, so each is lent to one thread at a time.
std::shared_ptr<LLVMOpaqueTargetMachine> machine_for(const Target& target) {
  static std::mutex mutex;
  static std::multimap<std::string, LLVMTargetMachineRef> idle;
  const std::string key = target.triple + target.cpu + target.features;
  const auto give_back = [key](LLVMTargetMachineRef machine) {
    const std::lock_guard lock(mutex);
    idle.emplace(key, machine);
  };
  if (const std::lock_guard lock(mutex); const auto found = idle.extract(key)) return {found.mapped(), give_back};
  register_targets();
  LLVMTargetRef kind = nullptr;
  char* error = nullptr;
  if (LLVMGetTargetFromTriple(target.triple.c_str(), &kind, &error)) internal_error(take_message(error));
  return {LLVMCreateTargetMachine(kind, target.triple.c_str(), target.cpu.c_str(), target.features.c_str(),
                                  LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall),
          give_back};
}

/// An empty `KernelFunction`.
LLVMValueRef add_function(LLVMModuleRef module, const std::string& name) {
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
  return function;
}

}  // namespace

void register_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const auto initialize :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
          LLVMInitializeAArch64AsmPrinter})
      initialize();
  });
}

Target Target::host() {
  static const Target& native = *new Target([] {
    Target found{take_message(LLVMGetDefaultTargetTriple()), take_message(LLVMGetHostCPUName()),
                 take_message(LLVMGetHostCPUFeatures()), 16};
    if (found.features.find("+avx2") != std::string::npos) found.vector_bytes = 32;
    if (found.features.find("+avx512bw") != std::string::npos) found.vector_bytes = 64;
    return found;
  }());
  const std::string chosen = text_setting("cpu_target");
  if (chosen.empty()) return native;
  // The host's name with other features would still use all of the host's instructions.
  if (chosen == "avx2" && native.vector_bytes >= 32) return {native.triple, "x86-64-v3", "", 32};
  fail(R"(the setting cpu_target is "{}", but must be empty or, on a processor that has it, "avx2")", chosen);
}

Machine machine_of(const Target& target, int64_t threads) {
  return {threads, target.vector_bytes, tile_bytes(target.vector_bytes),
          target.features.find("+avx512bf16") != std::string::npos};
}

std::string emit_object(const Target& target, std::span<const NamedCode> codes) {
  const auto machine = machine_for(target);
  const auto context = own(LLVMContextCreate(), LLVMContextDispose);
  const auto module = own(LLVMModuleCreateWithNameInContext("kernels", context.get()), LLVMDisposeModule);
  LLVMSetTarget(module.get(), target.triple.c_str());
  LLVMSetModuleDataLayout(module.get(), own(LLVMCreateTargetDataLayout(machine.get()), LLVMDisposeTargetData).get());
  for (const auto& [name, code] : codes) {
    Builder builder(module.get(), add_function(module.get(), name));
    builder.converts_float16 =
        target.features.find("+f16c") != std::string::npos || target.cpu == "x86-64-v3" || target.cpu == "x86-64-v4";
    if (const auto* kernel = std::get_if<Kernel>(&code->source))
      emit_kernel(builder, *kernel, choose_loop_nest(*kernel, target.vector_bytes));
    else
      emit_routine(builder, std::get<Routine>(code->source), target.vector_bytes);
    LLVMBuildRetVoid(builder);
  }

  // No optimisation passes run: on explicit vector code they cost time and gain nothing.
  char* message = nullptr;
  const bool malformed = LLVMVerifyModule(module.get(), LLVMReturnStatusAction, &message);
  if (const std::string complaint = take_message(message); malformed) internal_error(complaint);
  LLVMMemoryBufferRef object = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine.get(), module.get(), LLVMObjectFile, &message, &object))
    internal_error(take_message(message));
  const auto owned = own(object, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(object), LLVMGetBufferSize(object)};
}

}  // namespace ramie::detail::cpu
