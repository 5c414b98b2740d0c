#include "ramie/jit.h"

#include <map>

#include "core/base/recent.h"
#include "core/base/settings.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/real_time.h"
#include "core/tracing/staged.h"
#include "core/tracing/trees.h"
#include "core/tracing/writes.h"
#include "runtime/recorder.h"

namespace ramie {
namespace detail {
namespace {

constexpr int kMissesBeforeWarning = 8;

/// The position of the static float that is the only difference between two keys, if there is one.
std::optional<size_t> lone_float_change(const Staged& a, const Staged& b) {
  const auto& nodes = b.arguments().nodes;
  const size_t position = std::ranges::mismatch(a.arguments().nodes, nodes).in2 - nodes.begin();
  if (a.types() != b.types() || position == nodes.size() || !nodes[position].value ||
      !nodes[position].value->is_float())
    return {};
  if (tail(a.arguments().nodes, position + 1) != tail(nodes, position + 1)) return {};
  return position;
}

}  // namespace

class JitCache::Traces {
 public:
  std::shared_ptr<const Staged> entry_for(Function f, Tree& arguments, const Arrays& buffers) {
    widen_numbers(arguments.leaves, buffers);
    auto entry = entries_.find([&](const Staged& staged) {
      return staged.arguments() == arguments.structure && staged.serves(arguments.leaves, buffers);
    });
    if (entry) {
      if (settings().check_cache) entry->require_fresh(f, arguments, buffers);
      return entry;
    }
    record_count(&Recording::traces);
    entry = std::make_shared<Staged>(f, arguments, buffers);
    if (entry->lasts()) {
      explain(*entry);
      entries_.insert(entry);
    }
    return entry;
  }

  std::shared_ptr<const Executable> executable_for(Function f, Tree& arguments) {
    return entry_for(f, arguments, take_buffers(arguments.structure))->executable_for(arguments.leaves);
  }

 private:
  void explain(const Staged& entry) {
    const auto before = entries_.snapshot();
    if (settings().explain)
      warn("tracing, since " + (before->empty() ? "this is the first call" : entry.describe_change(*before->front())));
    std::optional<size_t> changed;
    for (auto other = before->begin(); other != before->end() && !changed; ++other)
      changed = lone_float_change(**other, entry);

    const std::lock_guard lock(mutex_);
    if (changed && ++float_misses_[*changed] == kMissesBeforeWarning) {
      warn(fmt::format(
          "the float at argument {} is static, and its changes alone have caused {} traces; make it an Array",
          entry.arguments().node_paths()[*changed], kMissesBeforeWarning));
    }
  }

  Recent<Staged> entries_;
  std::mutex mutex_;
  std::map<size_t, int> float_misses_;
};

JitCache::JitCache() : traces_(std::make_unique<Traces>()) {}
JitCache::~JitCache() = default;

Tree JitCache::call(Function f, Tree& arguments, const JitOptions& options, SourceLocation where) {
  const Scope scope("jit", where);
  if (settings().disable_jit) return call_user(f, arguments, arguments.leaves);
  const Arrays buffers = take_buffers(arguments.structure);
  const auto entry = traces_->entry_for(f, arguments, buffers);
  const Shape& donated = options.donate_argnums;
  const Mask consumed = donated.empty() ? Mask() : leaves_of_arguments(arguments.structure, donated);
  return {entry->result(), (*entry)(arguments.leaves, buffers, consumed)};
}

std::string JitCache::traced_text(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("jit", where);
  return to_string(traces_->entry_for(f, arguments, take_buffers(arguments.structure))->program());
}

std::string JitCache::compiled_text(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("jit", where);
  return traces_->executable_for(f, arguments)->listing;
}

MemoryReport JitCache::memory(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("jit", where);
  return traces_->executable_for(f, arguments)->memory;
}

Compiled JitCache::compile(Function f, Tree arguments, const CompileOptions& options, SourceLocation where) {
  const Scope scope("compile", where);
  const auto entry = traces_->entry_for(f, arguments, take_buffers(arguments.structure));
  if (entry->uses_buffers()) fail("a handle works on your own memory, so its function cannot use a Buffer");
  return compile_for_real_time(entry->closure(), options);
}

Tree eval_shape(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("eval_shape", where);
  const Staged staged(std::bind_front(call_dropping_writes, f), arguments, take_buffers(arguments.structure));
  Tree result{staged.result(), {}};
  for (const Type& type : head(staged.program().output_types(), result.structure.leaf_count()))
    result.leaves.push_back(make_placeholder(type));
  return result;
}

}  // namespace detail

Array placeholder(const Shape& shape, DType dtype, SourceLocation where) {
  const detail::Scope scope("placeholder", where);
  return detail::make_placeholder({dtype, shape});
}

}  // namespace ramie
