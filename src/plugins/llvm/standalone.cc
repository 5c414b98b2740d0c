#include "plugins/llvm/standalone.h"

#include "plugins/llvm/driver.h"
#include "plugins/llvm/processor_check.h"

namespace ramie::detail::cpu {
namespace {

using State = Builder::State;

LLVMValueRef add_constant(LLVMModuleRef module, LLVMValueRef value, unsigned alignment) {
  LLVMValueRef global = LLVMAddGlobal(module, LLVMTypeOf(value), "ramie.constant");
  LLVMSetInitializer(global, value);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, alignment);
  return global;
}

/// They end in a zero.
LLVMValueRef add_bytes(LLVMModuleRef module, std::string_view bytes, unsigned alignment = 1) {
  return add_constant(module, LLVMConstStringInContext2(LLVMGetModuleContext(module), bytes.data(), bytes.size(), 0),
                      alignment);
}

/// What the runtime gives generated code in place of the C library's, if the kernels have asked for it.
void define_imports(LLVMModuleRef module) {
  for (const std::string name : {kPollSymbol, "lgamma", "lgammaf"}) {
    LLVMValueRef function = LLVMGetNamedFunction(module, name.c_str());
    if (!function) continue;
    LLVMSetLinkage(function, LLVMPrivateLinkage);
    Builder builder(module, function);
    if (name == kPollSymbol) {
      LLVMBuildRetVoid(builder);
    } else {  // The C library's own writes a global.
      LLVMValueRef x = builder.parameter(0), sign = builder.stack_slot(builder.element_type(int32));
      LLVMBuildRet(builder, builder.call(name + "_r", {x, sign}, LLVMTypeOf(x)));
    }
  }
}

void add_error_function(LLVMModuleRef module, const Standalone& library, const Machine& machine) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMTypeRef status = LLVMInt32TypeInContext(context);
  LLVMValueRef function = LLVMAddFunction(module, library.error_name.c_str(),
                                          LLVMFunctionType(LLVMPointerTypeInContext(context, 0), &status, 1, 0));
  keep_to_baseline(function, machine);
  Builder builder(module, function);
  for (int i = 0; i < std::ssize(library.messages); ++i) {
    builder.return_if(LLVMBuildICmp(builder, LLVMIntEQ, builder.parameter(0), int_constant(builder, i), ""),
                      add_bytes(module, library.messages[i]));
  }
  LLVMBuildRet(builder, add_bytes(module, "no call gives that code"));
}

/// void (pool, count, task, context), for a caller that has no threads.
LLVMValueRef add_serial_for(LLVMModuleRef module) {
  LLVMValueRef function = add_private_function(module, "ramie.serial_for", "pipp", false);
  Builder builder(module, function);
  std::array parameters = {builder.pointer_type(), builder.element_type(int32)};
  LLVMTypeRef task = LLVMFunctionType(LLVMVoidTypeInContext(builder.context()), parameters.data(), 2, 0);
  LLVMValueRef count = LLVMBuildSExt(builder, builder.parameter(1), builder.element_type(int64), "");
  builder.loop(builder.int64_constant(0), count, {}, [&](LLVMValueRef i, const State& none) {
    std::array given = {builder.parameter(3), LLVMBuildTrunc(builder, i, parameters[1], "")};
    LLVMBuildCall2(builder, task, builder.parameter(2), given.data(), 2, "");
    return none;
  });
  LLVMBuildRetVoid(builder);
  return function;
}

/// int (inputs, outputs, workspace, parallel_for, pool), where the first two are lists of pointers.
class EntryWriter {
 public:
  EntryWriter(LLVMModuleRef module, const Standalone& library, const Standalone::Entry& entry)
      : function(add_private_function(module, "ramie.entry", "ppppp", true)),
        builder_(module, function),
        library_(library),
        entry_(entry) {}

  void write(std::span<const LLVMValueRef> constants, std::span<const LLVMValueRef> kernels, LLVMValueRef serial_for) {
    const WorkspaceLayout layout(plan_);
    require_pointer(builder_.parameter(2));
    const Value start = address_of(builder_.parameter(2));
    LLVMValueRef arena =
        byte_at(builder_, builder_.parameter(2), builder_.to_scalar(-start & (WorkspaceLayout::kAlignment - 1)));

    LLVMValueRef weights = library_.weights_header.empty() ? nullptr : checked_weights();
    for (const size_t i : entry_.constants)
      arguments_.push_back(weights ? byte_at(builder_, weights, library_.constants[i].offset) : constants[i]);
    while (arguments_.size() < plan_.inputs)
      arguments_.push_back(field(0, arguments_.size() - first_input_, plan_.argument_bytes[arguments_.size()]));

    std::vector<LLVMValueRef> wanted;
    arguments_.resize(plan_.argument_bytes.size());
    for (const size_t result : results_) {
      wanted.push_back(field(1, wanted.size(), plan_.argument_bytes[result]));
      LLVMValueRef spare = byte_at(builder_, arena, layout.spares[result - plan_.inputs]);
      arguments_[result] = LLVMBuildSelect(builder_, would_clobber(result, wanted.back()), spare, wanted.back(), "");
    }
    LLVMValueRef hook = builder_.parameter(3);
    const ParallelFor threads{LLVMBuildSelect(builder_, LLVMBuildIsNull(builder_, hook, ""), serial_for, hook, ""),
                              builder_.parameter(4)};
    emit_plan(builder_, entry_, kernels, arguments_, {arena, byte_at(builder_, arena, layout.host_arena)},
              entry_.parallel_name.empty() ? std::nullopt : std::optional(threads));
    for (size_t i = 0; i < wanted.size(); ++i) {
      builder_.when(LLVMBuildICmp(builder_, LLVMIntNE, arguments_[results_[i]], wanted[i], ""), {}, [&] {
        return copy_bytes(builder_, wanted[i], arguments_[results_[i]], plan_.argument_bytes[results_[i]]), State();
      });
    }
    LLVMBuildRet(builder_, int_constant(builder_, Standalone::done));
  }

  LLVMValueRef function;

 private:
  Value address_of(LLVMValueRef pointer) {
    return builder_.from_scalar(LLVMBuildPtrToInt(builder_, pointer, builder_.element_type(uint64), ""), uint64);
  }
  void require_pointer(LLVMValueRef pointer) {
    builder_.return_if(LLVMBuildIsNull(builder_, pointer, ""), int_constant(builder_, Standalone::null_pointer));
  }

  LLVMValueRef field(unsigned list, size_t i, size_t bytes) {
    if (i == 0) require_pointer(builder_.parameter(list));
    LLVMValueRef pointer = LLVMBuildLoad2(builder_, builder_.pointer_type(),
                                          byte_at(builder_, builder_.parameter(list), i * sizeof(void*)), "");
    if (bytes > 0) require_pointer(pointer);
    return pointer;
  }

  /// They are the last input. The file's header has the checksums of its arrays, so it tells one file from another.
  LLVMValueRef checked_weights() {
    require_pointer(builder_.parameter(0));
    LLVMValueRef weights = field(0, plan_.inputs - first_input_, 1);
    const std::string& header = library_.weights_header;
    LLVMValueRef order = builder_.call(
        "memcmp", {weights, add_bytes(builder_.module(), header), builder_.int64_constant(std::ssize(header))},
        builder_.element_type(int32));
    builder_.return_if(LLVMBuildIsNotNull(builder_, order, ""), int_constant(builder_, Standalone::wrong_weights));
    return weights;
  }

  /// Whether an output there overlaps an input, other than one whose memory the plan lets it take. A call that can
  /// fail takes none, so that it then leaves its inputs as they were.
  LLVMValueRef would_clobber(size_t result, LLVMValueRef place) {
    const Value begin = address_of(place), end = begin + plan_.argument_bytes[result];
    Value allowed = begin.like(0);
    for (const size_t donor : plan_.donors[result - plan_.inputs]) {
      if (donor >= first_input_ && entry_.checks.empty())
        allowed = select(address_of(arguments_[donor]) == begin, begin.like(1), allowed);
    }
    if (!sizes_) {
      const std::vector<size_t> sizes = tail(head(plan_.argument_bytes, plan_.inputs), first_input_);
      sizes_ = add_bytes(builder_.module(),
                         {reinterpret_cast<const char*>(sizes.data()), sizes.size() * sizeof(size_t)}, sizeof(size_t));
    }
    const auto count = [&](LLVMValueRef i, const State& so_far) -> State {
      const auto word = [&](LLVMValueRef list) {
        LLVMTypeRef type = builder_.element_type(uint64);
        return builder_.from_scalar(LLVMBuildLoad2(builder_, type, LLVMBuildGEP2(builder_, type, list, &i, 1, ""), ""),
                                    uint64);
      };
      const Value first = word(builder_.parameter(0));
      return {so_far[0] + convert((first < end) & (begin < first + word(sizes_)), uint64)};
    };
    const auto inputs = static_cast<int64_t>(plan_.inputs - first_input_);
    return builder_.to_scalar(builder_.loop(builder_.int64_constant(0), builder_.int64_constant(inputs),
                                            {begin.like(0)}, count)[0] > allowed);
  }

  Builder builder_;
  const Standalone& library_;
  const Standalone::Entry& entry_;
  const Plan& plan_ = entry_.program->executable.plan;
  const std::vector<size_t>& results_ = entry_.program->executable.results;
  const size_t first_input_ = entry_.constants.size();
  std::vector<LLVMValueRef> arguments_;
  LLVMValueRef sizes_ = nullptr;
};

/// What C calls. It runs on any processor, and calls the body only on one that suits.
void add_public_form(LLVMModuleRef module, const std::string& name, unsigned parameters, LLVMValueRef body,
                     LLVMValueRef check, const Machine& machine) {
  LLVMValueRef function = add_private_function(module, name, std::string(parameters, 'p'), true);
  LLVMSetLinkage(function, LLVMExternalLinkage);
  keep_to_baseline(function, machine);
  Builder builder(module, function);
  builder.return_if(LLVMBuildIsNull(builder, call_function(builder, check, {}), ""),
                    int_constant(builder, Standalone::wrong_processor));
  std::vector<LLVMValueRef> arguments(LLVMCountParams(body), LLVMConstNull(builder.pointer_type()));
  for (unsigned i = 0; i < parameters; ++i) arguments[i] = builder.parameter(i);
  LLVMBuildRet(builder, call_function(builder, body, arguments));
}

}  // namespace

void emit_standalone(LLVMModuleRef module, const Standalone& library, const Machine& machine,
                     FunctionRef<LLVMValueRef(const Function&)> add_kernel) {
  std::vector<LLVMValueRef> constants;
  for (const Standalone::Constant& each : library.constants) {
    if (library.weights_header.empty()) constants.push_back(add_bytes(module, each.bytes, WorkspaceLayout::kAlignment));
  }
  LLVMValueRef check = add_processor_check(module, machine), serial_for = add_serial_for(module);
  std::map<std::string_view, LLVMValueRef> by_text;
  for (const Standalone::Entry& entry : library.entries) {
    std::vector<LLVMValueRef> kernels;
    for (const CodePtr& code : entry.program->codes) {
      LLVMValueRef& kernel = by_text[code->text];
      if (!kernel) LLVMSetLinkage(kernel = add_kernel(static_cast<const Function&>(*code)), LLVMPrivateLinkage);
      kernels.push_back(kernel);
    }
    EntryWriter writer(module, library, entry);
    writer.write(constants, kernels, serial_for);
    add_public_form(module, entry.name, 3, writer.function, check, machine);
    if (!entry.parallel_name.empty()) add_public_form(module, entry.parallel_name, 5, writer.function, check, machine);
  }
  add_error_function(module, library, machine);
  define_imports(module);
}

}  // namespace ramie::detail::cpu
