#include "core/tracing/writes.h"

#include "core/tracing/dispatch.h"
#include "core/tracing/trace.h"

namespace ramie::detail {
namespace {

thread_local WriteLog* innermost_write_log = nullptr;
std::atomic<CallId> last_call = 0;

std::string describe(const Label& label, std::string path) {
  if (path.empty()) path = label.path;
  if (!path.empty()) return path;
  if (label.role == nn::Role::param) return "a Param";
  return fmt::format(R"({} "{}")", label.role == nn::Role::rng ? "the stream" : "a State in", label.collection);
}

bool same_kind(const Label* a, const Label& b) { return a && a->role == b.role && a->collection == b.collection; }

}  // namespace

CallId current_call() { return innermost_write_log ? innermost_write_log->id() : 0; }

const LabelPtr& param_label() {
  static const auto* const label = new LabelPtr(std::make_shared<Label>(nn::Role::param, "params"));
  return *label;
}

Array as_stored(const Array& value, const Array& before, SourceLocation where) {
  const Scope scope("a variable", where);
  if (!value.weak()) return value;
  return convert(
      value, {before.defined() ? promote({value.dtype(), true}, {before.dtype(), false}).dtype : value.dtype(), false});
}

void require_same_type(const Label& label, const Array& before, const Array& after, FunctionRef<std::string()> path,
                       SourceLocation where) {
  const Scope scope("a write", where);
  if (label.role != nn::Role::param || !before.defined()) return;
  if (before.dtype() != after.dtype() || before.shape() != after.shape()) {
    fail("{} is {}, but the value is {}; reshape or convert that, or replace the whole Param", describe(label, path()),
         type_name(before), type_name(after));
  }
}

void note_write(const Label& label, Origin origin, const Array& before, const Array& after,
                FunctionRef<std::string()> path, SourceLocation where) {
  const Scope scope("a write", where);
  if (label.frozen) {
    fail(R"({} is read-only, since it was frozen in "{}"; unfreeze it, or call the module in eval mode)",
         describe(label, path()), label.collection);
  }
  if (!innermost_write_log) return;
  if (origin.born != innermost_write_log->id()) {
    fail(
        "{} belongs to a module that the function captures, so the change would be lost; pass the module as an "
        "argument, and either return it or use the lifted transform from nn",
        describe(label, path()));
  }
  if (origin.made != innermost_write_log->id()) innermost_write_log->note(label, before, after);
}

WriteLog::WriteLog(Tree arguments)
    : outer_(std::exchange(innermost_write_log, this)), id_(++last_call), arguments_(std::move(arguments)) {}
WriteLog::~WriteLog() { innermost_write_log = outer_; }

void WriteLog::note(const Label& label, const Array& before, const Array& after) {
  const auto known = std::ranges::find_if(
      changes_, [&](const Change& change) { return is_same(change.last, before) && same_kind(&label, change.label); });
  if (known != changes_.end())
    known->last = after;
  else if (!is_same(before, after))
    changes_.push_back({label, before, after});
}

bool WriteLog::is_returned(const Change& change, const Tree& result) const {
  if (std::ranges::any_of(result.leaves, [&](const Array& y) { return is_same(y, change.last); })) return true;
  // It may have been averaged, cast or carried through a loop since. Of a value that is no tracer, that is not
  // recorded.
  Arrays heirs;
  for (const Slot& slot : slots_of(result)) {
    if (same_kind(slot.label, change.label) && slot.value.defined() && !is_same(slot.value, change.first))
      heirs.push_back(slot.value);
  }
  return is_tracer(change.last) ? Trace::is_computed_from(heirs, change.last) : !heirs.empty();
}

const Slot* WriteLog::source_of(const Change& change, const Slots& arguments) const {
  const Slot* found = nullptr;
  for (const Slot& slot : arguments) {
    if (!same_kind(slot.label, change.label)) continue;
    if (is_same(slot.value, change.first) && (slot.value.defined() || slot.label->path == change.label.path))
      return &slot;
    if (!found && slot.value.defined() && change.first.defined() && Trace::is_computed_from({change.first}, slot.value))
      found = &slot;
  }
  return found;
}

void WriteLog::require_returned(const Tree& result) const {
  for (const Change& change : changes_) {
    if (is_returned(change, result)) continue;
    const Slots arguments = slots_of(arguments_);
    const Slot* source = source_of(change, arguments);
    // What was computed here from no argument's variable is the function's own, such as a stack of new layers.
    if (!source && change.first.defined() && Trace::is_own(change.first)) continue;
    fail(
        "the function changes {} but does not return it, so the change would be lost; return the module too, or use "
        "the lifted transform from nn, and call the module itself rather than a copy",
        describe(change.label, source ? "argument " + path_of(*source, arguments_.structure) : ""));
  }
}

void WriteLog::require_distinct_streams(const Arrays& values) const {
  if (changes_.size() < 2 || values.size() != arguments_.leaves.size()) return;
  size_t leaf = 0;
  for (const Structure& argument : arguments_.structure.children()) {
    std::map<std::string, size_t> drawn;
    for (const size_t end = leaf + argument.leaf_count(); leaf < end; ++leaf) {
      const auto counts = [&](const Change& change) {
        return change.label.role == nn::Role::rng && is_same(change.first, arguments_.leaves[leaf]);
      };
      // A stream's key stands just before its count.
      if (leaf == 0 || std::ranges::none_of(changes_, counts) || !Trace::has_value(values[leaf - 1])) continue;
      const Elements key = read(values[leaf - 1]);
      const std::string bits(static_cast<const char*>(key.tensor.data), key.tensor.type->bytes());
      if (const auto [twin, is_new] = drawn.emplace(bits, leaf - 1); !is_new) {
        const std::vector<std::string> paths = arguments_.structure.paths();
        fail(
            "arguments {} and {} are one key, so two modules draw the same numbers; fork a stream for each, or call "
            "nn::reseed on what holds them",
            paths[twin->second], paths[leaf - 1]);
      }
    }
  }
}

Tree call_keeping_writes(Function f, Tree arguments, const Arrays& values) {
  WriteLog log(arguments);
  Tree result = f(std::move(arguments));
  log.require_returned(result);
  log.require_distinct_streams(values);
  return result;
}

Tree call_dropping_writes(Function f, Tree arguments) {
  WriteLog log({});
  return f(std::move(arguments));
}

}  // namespace ramie::detail
