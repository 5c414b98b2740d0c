#include "ramie/jit.h"

#include <list>
#include <map>

#include "array/devices.h"
#include "array/dispatch.h"
#include "array/execute.h"
#include "array/trace.h"
#include "array/trees.h"
#include "base/settings.h"
#include "runtime/recorder.h"

namespace ramie {
namespace detail {
namespace {

constexpr size_t kMostTraces = 512;
constexpr int kMissesBeforeWarning = 8;

/// One trace, with the whole of the key that it was made for.
struct Entry {
  Entry(Function f, const Tree& given)
      : arguments(given.structure), types(types_of(given.leaves)), traced(trace_function(f, arguments, types)) {}

  Structure arguments;
  Types types;
  bool enable_x64 = settings().enable_x64;
  int derivative_order = Trace::derivative_order();
  Traced traced;
  Callable callable{traced.closure.program};

  bool serves(const Tree& given) const {
    // Custom derivatives were traced only to the order that was needed then.
    return arguments == given.structure && std::ranges::equal(types, given.leaves, {}, {}, type_of) &&
           enable_x64 == settings().enable_x64 &&
           (!traced.closure.program->uses(Primitive::custom_jvp) || Trace::derivative_order() <= derivative_order);
  }
};

using EntryPtr = std::shared_ptr<const Entry>;

std::string describe_change(const Entry& before, const Entry& now) {
  if (before.arguments != now.arguments)
    return "the arguments changed: " + describe_difference(before.arguments, now.arguments);
  const auto [old_type, new_type] = std::ranges::mismatch(before.types, now.types);
  if (old_type == before.types.end()) {
    return before.enable_x64 != now.enable_x64 ? "enable_x64 changed"
                                               : "a custom derivative is needed to a higher order";
  }
  const auto name = [](const Type& type) { return (type.weak ? "weak " : "") + to_string(type); };
  return fmt::format("argument {} changed from {} to {}", now.arguments.paths()[old_type - before.types.begin()],
                     name(*old_type), name(*new_type));
}

/// The position of the static float that is the only difference between two keys, if there is one.
std::optional<size_t> lone_float_change(const Entry& a, const Entry& b) {
  const auto& nodes = b.arguments.nodes;
  const size_t position = std::ranges::mismatch(a.arguments.nodes, nodes).in2 - nodes.begin();
  if (a.types != b.types || position == nodes.size() || !nodes[position].value || !nodes[position].value->is_float())
    return {};
  if (tail(a.arguments.nodes, position + 1) != tail(nodes, position + 1)) return {};
  return position;
}

bool same_elements(const Array& a, const Array& b) {
  if (&data_of(a) == &data_of(b)) return true;
  return !is_tracer(a) && !is_tracer(b) &&
         std::memcmp(read(a).tensor.data, read(b).tensor.data, type_of(a).bytes()) == 0;
}

void require_fresh(const Traced& cached, const Traced& fresh) {
  if (cached.result == fresh.result && SameProgram()(cached.closure.program, fresh.closure.program) &&
      std::ranges::equal(cached.closure.captured, fresh.closure.captured, same_elements)) {
    return;
  }
  fail("the cached trace is stale: something that the function captures has changed since; pass it as an argument");
}

}  // namespace

class JitCache::Traces {
 public:
  EntryPtr entry_for(Function f, Tree& arguments) {
    widen_numbers(arguments.leaves);
    EntryPtr entry = find(arguments);
    if (entry) {
      if (settings().check_cache) require_fresh(entry->traced, trace_function(f, entry->arguments, entry->types));
      return entry;
    }
    record_count(&Recording::traces);

    entry = std::make_shared<Entry>(f, arguments);
    // A trace that captured tracers is good only while their own trace lasts.
    if (std::ranges::none_of(entry->traced.closure.captured, is_tracer)) insert(entry);
    return entry;
  }

 private:
  EntryPtr find(const Tree& arguments) {
    // Comparing static values runs the user's code, so it is done on a snapshot, with no lock held.
    for (const std::shared_ptr<const Entries> entries = snapshot(); const EntryPtr& entry : *entries) {
      if (entry->serves(arguments)) return entry;
    }
    return nullptr;
  }

  void insert(const EntryPtr& entry) {
    const std::shared_ptr<const Entries> before = snapshot();
    if (settings().explain)
      warn("tracing, since " +
           (before->empty() ? "this is the first call" : describe_change(*before->front(), *entry)));
    std::optional<size_t> changed;
    for (auto other = before->begin(); other != before->end() && !changed; ++other)
      changed = lone_float_change(**other, *entry);

    const std::lock_guard lock(mutex_);
    entries_ =
        std::make_shared<Entries>(concat(Entries{entry}, head(*entries_, std::min(entries_->size(), kMostTraces - 1))));
    if (changed && ++float_misses_[*changed] == kMissesBeforeWarning) {
      warn(fmt::format(
          "the float at argument {} is static, and its changes alone have caused {} traces; make it an Array",
          entry->arguments.node_paths()[*changed], kMissesBeforeWarning));
    }
  }

  using Entries = std::vector<EntryPtr>;  // The newest first.

  std::shared_ptr<const Entries> snapshot() {
    const std::lock_guard lock(mutex_);
    return entries_;
  }

  std::mutex mutex_;
  std::shared_ptr<const Entries> entries_ = std::make_shared<Entries>();
  std::map<size_t, int> float_misses_;
};

JitCache::JitCache() : traces_(std::make_unique<Traces>()) {}
JitCache::~JitCache() = default;

Tree JitCache::call(Function f, Tree& arguments, const JitOptions& options, SourceLocation where) {
  const Scope scope("jit", where);
  const EntryPtr entry = traces_->entry_for(f, arguments);
  const auto& [program, captured] = entry->traced.closure;
  const Shape& donated = options.donate_argnums;
  const Mask consumed = donated.empty() ? Mask() : leaves_of_arguments(arguments.structure, donated);
  if (Trace::current())
    return {entry->traced.result, bind_all({Primitive::call, {}, {program}}, concat(captured, arguments.leaves))};
  return {entry->traced.result, entry->callable(captured, arguments.leaves, consumed)};
}

std::string JitCache::traced(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("jit", where);
  return to_string(*traces_->entry_for(f, arguments)->traced.closure.program);
}

std::string JitCache::compiled(Function f, Tree arguments, SourceLocation where) {
  const Scope scope("jit", where);
  return traces_->entry_for(f, arguments)->callable.compiled(default_device().backend())->listing;
}

Tree eval_shape(Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("eval_shape", where);
  const Traced traced = trace_function(f, arguments.structure, types_of(arguments.leaves));
  Tree result{traced.result, {}};
  for (const Type& type : traced.closure.program->output_types()) result.leaves.push_back(make_placeholder(type));
  return result;
}

}  // namespace detail

Array placeholder(const Shape& shape, DType dtype, SourceLocation where) {
  const detail::Scope scope("placeholder", where);
  return detail::make_placeholder({dtype, shape});
}

}  // namespace ramie
