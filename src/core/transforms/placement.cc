#include "ramie/placement.h"

#include "core/ir/localize.h"
#include "core/ir/prune.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"

namespace ramie::detail {

Placer::Placer(std::string_view place, const ComputeOnOptions& options, SourceLocation where)
    : place_(place == "device" ? MemoryKind::device : MemoryKind::host), where_(where) {
  const Scope scope("compute_on", where);
  if (place != "device" && place != "host" && place != "device_host")
    fail(R"(there is no place called "{}"; the places are "device" and "host")", place);
  results_ = parse_memory_kind(options.out_memory_kind);
}

Tree Placer::call(Function f, Tree arguments) const {
  const Scope scope("compute_on", where_);
  widen_numbers(arguments.leaves);
  Traced traced = trace_function(f, arguments.structure, all_in(MemoryKind::device, types_of(arguments.leaves)),
                                 Trace::Purpose::region);
  const auto& [program, captured] = traced.closure;
  Arrays results;
  if (place_ == MemoryKind::host) {
    // What it does not read stays where it is.
    const Mask outputs(program->outputs().size(), true);
    const Mask read = needed_inputs(*program, outputs);
    results = bind_on_host(prune(*localized(program), read, outputs), filter(concat(captured, arguments.leaves), read));
  } else {
    for (Array& x : arguments.leaves) x = moved(x, place_);
    results = bind_all({Primitive::compute_on, attr::Place{place_}, {program}}, concat(captured, arguments.leaves));
  }
  for (Array& y : results) y = moved(y, results_);
  return {std::move(traced.result), std::move(results)};
}

Array put_in_memory(const Array& x, std::string_view memory_kind, SourceLocation where) {
  const Scope scope("device_put", where);
  return moved(x, parse_memory_kind(memory_kind));
}

}  // namespace ramie::detail
