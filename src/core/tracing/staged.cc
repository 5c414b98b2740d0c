#include "core/tracing/staged.h"

#include "core/base/settings.h"
#include "core/tracing/buffers.h"
#include "core/tracing/dispatch.h"

namespace ramie::detail {
namespace {

const std::shared_ptr<const StaticValue>& buffer_mark() {
  struct Mark final : StaticValue {
    bool equals(const StaticValue& other) const override { return this == &other; }
    std::string to_string() const override { return "a buffer"; }
  };
  static const auto* const mark = new std::shared_ptr<const StaticValue>(std::make_shared<Mark>());
  return *mark;
}

Shape aliases_among(const Arrays& cells) {
  Shape first;
  for (const Array& cell : cells)
    first.push_back(std::ranges::find_if(cells, [&](const Array& other) { return is_same(cell, other); }) -
                    cells.begin());
  return first;
}

bool same_elements(const Array& a, const Array& b) {
  if (is_same(a, b)) return true;
  return !is_tracer(a) && !is_tracer(b) && !type_of(a).resource &&
         std::memcmp(read(a).tensor.data, read(b).tensor.data, type_of(a).bytes()) == 0;
}

}  // namespace

Arrays take_buffers(Structure& arguments) {
  Arrays cells;
  for (Structure::Node& node : arguments.nodes) {
    const auto* buffer =
        node.kind == Structure::Kind::fixed ? dynamic_cast<const Fixed<Buffer>*>(node.value.get()) : nullptr;
    if (!buffer) continue;
    cells.push_back(BufferAccess::cell(buffer->value));
    node.value = buffer_mark();
  }
  return cells;
}

Staged::Staged(Function f, const Tree& given, const Arrays& buffers, bool has_targets)
    : arguments_(given.structure),
      types_(types_of(given.leaves)),
      enable_x64_(settings().enable_x64),
      has_targets_(has_targets),
      buffer_types_(types_of(buffers)),
      traced_(trace(f, given.leaves, buffers)),
      callable_(traced_.closure.program, has_targets ? program().outputs().size() : count(written_)) {}

Traced Staged::trace(Function f, const Arrays& values, const Arrays& buffers) {
  const auto with_buffers_as_values = [&](Tree tracers) {
    const BufferLog log(buffers);
    size_t next = 0;
    for (Structure::Node& node : tracers.structure.nodes) {
      if (node.value == buffer_mark())
        node.value = std::make_shared<Fixed<Buffer>>(BufferAccess::wrap(log.uses()[next++].input));
    }
    Tree returned = f(std::move(tracers));
    for (const BufferLog::Use& use : log.uses()) {
      if (read_.size() >= buffers.size()) captured_buffers_.push_back(use.cell);
      read_.push_back(use.reads_input);
      written_.push_back(use.written.defined());
      if (use.written.defined()) returned.leaves.push_back(use.written);
    }
    aliases_ = aliases_among(concat(buffers, captured_buffers_));
    return returned;
  };
  return trace_function(with_buffers_as_values, arguments_, types_, Trace::Purpose::staging, values);
}

bool Staged::serves(const Arrays& leaves, const Arrays& buffers) const {
  // Custom derivatives were traced only to the order that was needed then.
  return std::ranges::equal(types_, leaves, {}, {}, type_of) && enable_x64_ == settings().enable_x64 &&
         default_mesh_ == default_mesh_id() && in_region_ == Trace::in_region() && named_axes_ == NamedAxes::key() &&
         (!program().uses(Primitive::custom_jvp) || Trace::derivative_order() <= derivative_order_) &&
         std::ranges::equal(buffer_types_, buffers, {}, {}, type_of) &&
         (buffers.empty() || aliases_ == aliases_among(concat(buffers, captured_buffers_)));
}

int64_t& default_mesh_id() {
  thread_local int64_t id = 0;
  return id;
}

bool Staged::lasts() const {
  return std::ranges::none_of(concat(traced_.closure.captured, captured_buffers_), is_tracer);
}

void Staged::require_fresh(Function f, const Tree& given, const Arrays& buffers) const {
  const Staged fresh(f, given, buffers, has_targets_);
  if (result() == fresh.result() && program() == fresh.program() && written_ == fresh.written_ &&
      std::ranges::equal(traced_.closure.captured, fresh.traced_.closure.captured, same_elements) &&
      std::ranges::equal(captured_buffers_, fresh.captured_buffers_, is_same)) {
    return;
  }
  fail("the cached trace is stale: something that the function captures has changed since; pass it as an argument");
}

std::string Staged::describe_change(const Staged& before) const {
  if (before.arguments_ != arguments_)
    return "the arguments changed: " + describe_difference(before.arguments_, arguments_);
  if (const auto [was, is] = std::ranges::mismatch(before.types_, types_); is != types_.end()) {
    const auto name = [](const Type& type) { return (type.weak ? "weak " : "") + to_string(type); };
    return fmt::format("argument {} changed from {} to {}", arguments_.paths()[is - types_.begin()], name(*was),
                       name(*is));
  }
  if (before.buffer_types_ != buffer_types_) return "the type of a buffer changed";
  if (before.in_region_ != in_region_) return "the call went into or out of a placed region";
  if (before.named_axes_ != named_axes_) return "the named axes around the call changed";
  if (before.default_mesh_ != default_mesh_) return "the default mesh changed";
  if (before.aliases_ != aliases_) return "it changed which of the buffers are the same";
  return before.enable_x64_ != enable_x64_ ? "enable_x64 changed" : "a custom derivative is needed to a higher order";
}

Arrays Staged::operator()(Arrays& leaves, const Arrays& buffers, const Mask& donated, const Arrays& targets) const {
  const bool is_traced = Trace::current();
  Arrays written;
  for (size_t i = 0; i < read_.size(); ++i) {
    const Array& cell = i < buffers.size() ? buffers[i] : captured_buffers_[i - buffers.size()];
    if (written_[i]) written.push_back(cell);
    // A buffer that is only written is no input, so an earlier failure in it does not spread.
    if (is_traced)
      leaves.push_back(read_[i] ? read_buffer(cell) : zeros_of(type_of(cell)));
    else
      leaves.push_back(read_[i] ? cell : Array(false));
  }
  const Arrays& all_targets = has_targets_ ? targets : written;
  const auto& [body, captured] = traced_.closure;
  Arrays results = is_traced ? bind_all({Primitive::call, {}, {body}}, concat(captured, leaves))
                             : callable_(captured, leaves, donated, all_targets);
  for (size_t i = 0; i < all_targets.size() && is_traced; ++i) {
    if (all_targets[i].defined()) write_buffer(all_targets[i], results[results.size() - all_targets.size() + i]);
  }
  results.resize(results.size() - written.size());
  return results;
}

}  // namespace ramie::detail
