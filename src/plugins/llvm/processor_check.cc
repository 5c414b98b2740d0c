#include "plugins/llvm/processor_check.h"

#include "plugins/llvm/driver.h"

namespace ramie::detail::cpu {
namespace {

using std::uint32_t;

/// The bits that CPUID and XCR0 must have, from the x86-64 psABI's levels.
struct Features {
  uint32_t leaf1_ecx = 0, leaf7_ebx = 0, extended_ecx = 0, saved_state = 0;
};

Features features_of(const Machine& machine) {
  constexpr uint32_t kV2 = 1U | 1U << 9 | 1U << 13 | 1U << 19 | 1U << 20 | 1U << 23;  // SSE3 to 4.2, CX16, POPCNT
  constexpr uint32_t kV3 =
      kV2 | 1U << 12 | 1U << 22 | 1U << 27 | 1U << 28 | 1U << 29;                     // FMA, MOVBE, OSXSAVE, AVX, F16C
  constexpr uint32_t kAvx2 = 1U << 3 | 1U << 5 | 1U << 8;                             // With BMI1 and BMI2.
  constexpr uint32_t kAvx512 = 1U << 16 | 1U << 17 | 1U << 28 | 1U << 30 | 1U << 31;  // F, DQ, CD, BW, VL
  constexpr uint32_t kLzcnt = 1U << 5;
  if (machine.vector_bytes == 64) return {kV3, kAvx2 | kAvx512, kLzcnt, 0xe6};
  if (machine.vector_bytes == 32) return {kV3, kAvx2, kLzcnt, 0x6};
  return {machine.instruction_set == "x86-64-v2" ? kV2 : 0};
}

bool is_x86(const Machine& machine) { return machine.instruction_set.starts_with("x86"); }

/// One of EAX, EBX, ECX and EDX after an instruction that reads EAX and ECX.
LLVMValueRef register_after(Builder& builder, std::string_view instruction, uint32_t eax, uint32_t ecx,
                            unsigned which) {
  std::array<LLVMTypeRef, 4> words;
  words.fill(builder.element_type(int32));
  LLVMTypeRef type =
      LLVMFunctionType(LLVMStructTypeInContext(builder.context(), words.data(), 4, 0), words.data(), 2, 0);
  const std::string_view registers = "={ax},={bx},={cx},={dx},{ax},{cx}";
  LLVMValueRef code = LLVMGetInlineAsm(type, instruction.data(), instruction.size(), registers.data(), registers.size(),
                                       1, 0, LLVMInlineAsmDialectATT, 0);
  std::array given = {LLVMConstInt(words[0], eax, 0), LLVMConstInt(words[0], ecx, 0)};
  return LLVMBuildExtractValue(builder, LLVMBuildCall2(builder, type, code, given.data(), 2, ""), which, "");
}

}  // namespace

void keep_to_baseline(LLVMValueRef function, const Machine& machine) {
  if (!is_x86(machine)) return;
  LLVMAddTargetDependentFunctionAttr(function, "target-cpu", "x86-64");
  LLVMAddTargetDependentFunctionAttr(function, "target-features", "+sse2");
}

LLVMValueRef add_processor_check(LLVMModuleRef module, const Machine& machine) {
  LLVMValueRef function = add_private_function(module, "ramie.suits", "", true);
  keep_to_baseline(function, machine);
  Builder builder(module, function);
  if (is_x86(machine)) {
    // Under a hypervisor CPUID takes microseconds, so a success is remembered.
    LLVMValueRef known = LLVMAddGlobal(module, builder.element_type(int32), "ramie.known");
    LLVMSetInitializer(known, int_constant(builder, 0));
    LLVMSetLinkage(known, LLVMPrivateLinkage);
    const auto atomically = [](LLVMValueRef access) {
      return LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic), access;
    };
    builder.return_if(
        LLVMBuildIsNotNull(builder, atomically(LLVMBuildLoad2(builder, builder.element_type(int32), known, "")), ""),
        int_constant(builder, 1));

    const auto require = [&](uint32_t bits, std::string_view instruction, uint32_t eax, uint32_t ecx, unsigned which) {
      if (bits == 0) return;
      const Value found = builder.from_scalar(register_after(builder, instruction, eax, ecx, which), uint32);
      builder.return_if(builder.to_scalar((found & bits) != bits), int_constant(builder, 0));
    };
    const Features wanted = features_of(machine);
    require(wanted.leaf1_ecx, "cpuid", 1, 0, 2);
    require(wanted.saved_state, "xgetbv", 0, 0, 0);
    require(wanted.leaf7_ebx, "cpuid", 7, 0, 1);
    require(wanted.extended_ecx, "cpuid", 0x80000001, 0, 2);
    require(machine.multiplies_pairs ? 1U << 5 : 0, "cpuid", 7, 1, 0);
    atomically(LLVMBuildStore(builder, int_constant(builder, 1), known));
  }
  LLVMBuildRet(builder, int_constant(builder, 1));
  return function;
}

}  // namespace ramie::detail::cpu
