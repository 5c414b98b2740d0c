#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>

#include "convert.h"

// Policies, placement, and the reports on memory.

namespace ramie::python {
namespace {

/// From a function of (op, name, operands) that gives a `Verdict`.
Policy from_function(nb::callable f) {
  return [shared = share(std::move(f))](const Intermediate& x) {
    const Gil gil;
    return nb::cast<Verdict>((*shared)(x.op, x.name, x.operands));
  };
}

void bind_policies(nb::module_& module) {
  using namespace checkpoint_policies;
  nb::enum_<Verdict>(module, "Verdict", "What a policy allows for a value that the backward pass needs.")
      .value("recompute", Verdict::recompute)
      .value("save", Verdict::save)
      .value("offload", Verdict::offload);
  nb::class_<Policy>(module, "Policy", "Says what a checkpoint may keep.")
      .def(
          "__eq__", [](const Policy& a, const Policy& b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](const Policy& self) {
        const auto& state = detail::Access::state(self);
        return state ? std::hash<std::string>()(state->identity) : 0;
      });
  module.attr("nothing_saveable") = Policy();
  module.attr("everything_saveable") = Policy(everything_saveable);
  module.attr("dots_saveable") = Policy(dots_saveable);
  module.attr("dots_with_no_batch_dims_saveable") = Policy(dots_with_no_batch_dims_saveable);
  module.def("policy_from_function", from_function);
  module.def("offload_dot_with_no_batch_dims", offload_dot_with_no_batch_dims);
  module.def("save_only_these_names", save_only_these_names);
  module.def("save_any_names_but_these", save_any_names_but_these);
  module.def("save_anything_except_these_names", save_anything_except_these_names);
  module.def("save_and_offload_only_these_names", [](const Names& saved, const Names& offloaded) {
    return save_and_offload_only_these_names(saved, offloaded, user_line());
  });
  module.def("save_from_both_policies", [](const Policy& first, const Policy& second) {
    return save_from_both_policies(first, second, user_line());
  });
  module.def("budget", budget);
}

void bind_reports(nb::module_& module) {
  nb::class_<StoredValue>(module, "StoredValue", "A value that takes memory.")
      .def_prop_ro("shape", [](const StoredValue& value) { return from_shape(value.shape); })
      .def_prop_ro("dtype", [](const StoredValue& value) { return from_dtype(value.dtype); })
      .def_ro("bytes", &StoredValue::bytes)
      .def_ro("place", &StoredValue::place)
      .def_ro("name", &StoredValue::name)
      .def_ro("source", &StoredValue::source)
      .def("__repr__", [](const StoredValue& value) { return to_string(value); });
  nb::class_<MemoryReport>(module, "MemoryReport", "What a call of a compiled function will take, by place.")
      .def_ro("argument_bytes", &MemoryReport::argument_bytes)
      .def_ro("result_bytes", &MemoryReport::result_bytes)
      .def_ro("working_bytes", &MemoryReport::working_bytes)
      .def_ro("peak_bytes", &MemoryReport::peak_bytes)
      .def_ro("largest", &MemoryReport::largest)
      .def("__repr__", [](const MemoryReport& report) { return to_string(report); });
}

}  // namespace

void bind_remat(nb::module_& module) {
  bind_policies(module);
  bind_reports(module);
  define(
      module, "checkpoint_name",
      +[](const Array& x, const std::string& name, SourceLocation where) { return checkpoint_name(x, name, where); });
  define(
      module, "put_in_memory",
      +[](const Array& x, const std::string& kind, SourceLocation where) { return device_put(x, kind, where); });
  nb::class_<detail::Placer>(module, "Placer")
      .def("__init__", [](detail::Placer* self, std::string_view place, const std::string& results) {
        new (self) detail::Placer(place, {results}, user_line());
      });
}

}  // namespace ramie::python
