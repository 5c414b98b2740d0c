#include "core/tracing/places.h"

#include "core/ir/localize.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/trace.h"

namespace ramie::detail {

MemoryKind parse_memory_kind(std::string_view name) {
  if (name == "host" || name == "pinned_host") return MemoryKind::host;
  if (name != "device")
    fail(
        R"(there is no kind of memory called "{}"; the kinds are "device" and "host", and devices() lists the devices)",
        name);
  return MemoryKind::device;
}

MemoryKind place_for(std::span<const Array> operands) {
  const Array* first = nullptr;
  for (const Array& x : operands) {
    if (follows(x)) continue;
    if (first && is_on_host(*first) != is_on_host(x)) {
      fail("{} is in {} memory and {} in {} memory; move one with device_put, or use compute_on", type_name(*first),
           first->memory_kind(), type_name(x), x.memory_kind());
    }
    first = &x;
  }
  const auto follows_the_host = [](const Array& x) { return is_on_host(x) || data_of(x).literal; };
  return (first ? is_on_host(*first) : std::ranges::all_of(operands, follows_the_host)) ? MemoryKind::host
                                                                                        : MemoryKind::device;
}

Array moved(const Array& x, MemoryKind memory) {
  return type_of(x).placement.memory == memory ? x : bind({Primitive::move, attr::Place{memory}}, {x});
}

Arrays bind_on_host(const ProgramPtr& program, Arrays operands) {
  const Operation region{Primitive::compute_on, attr::Place{MemoryKind::host}, {localized(program)}};
  for (Array& x : operands) x = moved(x, MemoryKind::host);
  return bind_all(region, operands);
}

Arrays record_with_host_operands(const Operation& op, std::span<const Array> operands) {
  Arrays all(operands.begin(), operands.end());
  if (Trace::in_region() || is_effect(op.primitive) || place_for(operands) == MemoryKind::device) {
    for (Array& x : all) x = moved(x, MemoryKind::device);
    return bind_all(op, all);
  }
  const Mask passed = mask_of(all, [](const Array& x) { return !data_of(x).literal; });
  const auto alone = [&](const Arrays& inputs) { return bind_all(op, spread(inputs, passed, filter(all, ~passed))); };
  return bind_on_host(trace_program(all_in(MemoryKind::device, types_of(filter(all, passed))), alone),
                      filter(all, passed));
}

}  // namespace ramie::detail
