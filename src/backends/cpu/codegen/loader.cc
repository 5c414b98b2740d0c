#include "backends/cpu/codegen/loader.h"

#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>

#include <condition_variable>
#include <map>
#include <mutex>

#include "backends/cpu/codegen/arithmetic.h"
#include "backends/cpu/codegen/routine_emitter.h"
#include "backends/cpu/codegen/target.h"
#include "base/error.h"

namespace ramie::detail::cpu {
namespace {

void check(LLVMErrorRef error) {
  if (!error) return;
  const std::unique_ptr<char, void (*)(char*)> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  internal_error(message.get());
}

/// Never destroyed: executables in static storage may outlive any static.
LLVMOrcLLJITRef linker() {
  static LLVMOrcOpaqueLLJIT* const instance = [] {
    register_targets();
    LLVMOrcLLJITRef jit = nullptr;
    check(LLVMOrcCreateLLJIT(&jit, nullptr));
    const auto helper = [&](const char* name, auto* function) -> LLVMOrcCSymbolMapPair {
      return {LLVMOrcLLJITMangleAndIntern(jit, name),
              {reinterpret_cast<std::uintptr_t>(function),
               {LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable, 0}}};
    };
    std::array helpers = {helper(kArithmeticLoopSymbol, &run_arithmetic_loop), helper(kPollSymbol, &poll)};
    check(LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit),
                                LLVMOrcAbsoluteSymbols(helpers.data(), helpers.size())));
    return jit;
  }();
  return instance;
}

}  // namespace

LoadedObject::LoadedObject(const std::string& object)
    : tracker_(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker()))) {
  check(LLVMOrcLLJITAddObjectFileWithRT(
      linker(), tracker_, LLVMCreateMemoryBufferWithMemoryRangeCopy(object.data(), object.size(), "kernels")));
}

std::shared_ptr<const LoadedObject> LoadedObject::load(const std::string& key, const std::string& object) {
  struct Registry {
    std::mutex mutex;
    std::condition_variable unloaded;
    std::map<std::string, std::weak_ptr<const LoadedObject>> objects;
  };
  static auto* const all = new Registry;
  std::shared_ptr<const LoadedObject> code;
  std::unique_lock lock(all->mutex);
  // One that is on its way out still holds its symbols.
  all->unloaded.wait(lock, [&] { return !all->objects.contains(key) || (code = all->objects[key].lock()); });
  if (code) return code;
  const auto unload = [key](const LoadedObject* unused) {
    const std::lock_guard held(all->mutex);
    delete unused;
    all->objects.erase(key);
    all->unloaded.notify_all();
  };
  code = {new LoadedObject(object), unload};
  all->objects[key] = code;
  return code;
}

LoadedObject::~LoadedObject() {
  LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker_));
  LLVMOrcReleaseResourceTracker(tracker_);
  LLVMOrcSymbolStringPoolClearDeadEntries(
      LLVMOrcExecutionSessionGetSymbolStringPool(LLVMOrcLLJITGetExecutionSession(linker())));
}

void* LoadedObject::address_of(
    const std::string& symbol) const {  // NOLINT(readability-convert-member-functions-to-static)
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(linker(), &address, symbol.c_str()));
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace ramie::detail::cpu
