#include <nanobind/stl/map.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include "convert.h"

namespace ramie::python {
namespace {

/// The translator that was registered last is tried first, so a subclass must come after its base.
void bind_errors(nb::module_& module) {
  // JAX raises either of the two for a bad shape, dtype or tree, and callers catch either.
  const nb::exception<Error> error(module, "Error",
                                   nb::make_tuple(nb::handle(PyExc_TypeError), nb::handle(PyExc_ValueError)));
  const auto also = [&](PyObject* usual) { return nb::make_tuple(error, nb::handle(usual)); };
  const nb::exception<TracerError> tracer(module, "TracerError", error);
  const nb::exception<IndexError> index(module, "OutOfRangeError", also(PyExc_IndexError));
  const nb::exception<OverflowError> overflow(module, "DoesNotFitError", also(PyExc_OverflowError));
  const nb::exception<NanError> nan(module, "NanError", also(PyExc_FloatingPointError));
  const nb::exception<OutOfMemoryError> memory(module, "OutOfMemoryError", also(PyExc_MemoryError));
}

void bind_profile(nb::module_& module) {
  nb::class_<Launch>(module, "Launch", "One kernel that ran.")
      .def_ro("ops", &Launch::ops)
      .def_ro("place", &Launch::place)
      .def_ro("queue_id", &Launch::queue_id)
      .def_ro("start", &Launch::start)
      .def_ro("seconds", &Launch::seconds)
      .def_ro("shapes", &Launch::shapes)
      .def_ro("source", &Launch::source)
      .def_ro("operations", &Launch::operations)
      .def_ro("bytes", &Launch::bytes)
      .def_ro("threads", &Launch::threads);
  nb::class_<MachineLimits>(module, "MachineLimits")
      .def_ro("operations_per_second", &MachineLimits::operations_per_second)
      .def_ro("bytes_per_second", &MachineLimits::bytes_per_second);
  module.def(
      "machine_limits", [] { return released(machine_limits); },
      "What all the threads achieve on a large product, and on a large sum.");
  nb::class_<Transfer>(module, "Transfer", "One copy between two places.")
      .def_ro("source", &Transfer::source)
      .def_ro("target", &Transfer::target)
      .def_ro("bytes", &Transfer::bytes)
      .def_ro("queue_id", &Transfer::queue_id)
      .def_ro("start", &Transfer::start)
      .def_ro("seconds", &Transfer::seconds);

  const auto reading = [](auto figure) {
    return [figure](const Profile& profile) { return released([&] { return (profile.*figure)(); }); };
  };
  nb::class_<Profile>(module, "profile", "Records what all threads do, as in `with ramie.profile() as p:`.")
      .def("__init__", [](Profile* self) { released([&] { return new (self) Profile; }); })
      .def("__enter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__exit__", [](Profile& self, const nb::args& /*exception*/) { released([&] { self.stop(); }); })
      .def_prop_ro("traces", reading(&Profile::traces))
      .def_prop_ro("compiles", reading(&Profile::compiles))
      .def_prop_ro("allocations", reading(&Profile::allocations))
      .def_prop_ro("peak_bytes", reading(&Profile::peak_bytes))
      .def_prop_ro("launches", reading(&Profile::launches))
      .def("summary", reading(&Profile::summary), "A table of the kernels, the slowest first.")
      .def_prop_ro("transfers", reading(&Profile::transfers))
      .def(
          "save",
          [](const Profile& self, nb::handle path) {
            released([&, name = nb::cast<std::string>(nb::steal(PyOS_FSPath(path.ptr()))), where = user_line()] {
              self.save(name, where);
            });
          },
          "Writes the launches and transfers as a trace that Perfetto opens.");
}

void bind_devices(nb::module_& module) {
  nb::class_<Device>(module, "Device", "A place where arrays live and work runs.")
      .def_prop_ro("id", &Device::id)
      .def_prop_ro("process_index", &Device::process_index)
      .def_prop_ro("platform", &Device::kind)
      .def_prop_ro("device_kind", &Device::model)
      .def(
          "__eq__", [](Device a, Device b) { return a == b; }, nb::is_operator())
      .def("__hash__", &Device::id)
      .def("__repr__", &Device::name);
  define(module, "devices", +[](const std::string& kind, SourceLocation where) { return devices(kind, where); });
}

void print_with(const nb::callable& printer, nb::handle values) {
  const auto print = [shared = share(printer)](const std::vector<detail::HostView>& views) {
    if (!may_call_python()) return;
    const Gil gil;
    nb::list arrays;
    for (const detail::HostView& view : views) arrays.append(numpy_view(view, {}));
    unless_ended([&] { (*shared)(arrays); });
  };
  const SourceLocation where = user_line();
  released([&, arrays = from_python<std::vector<Array>>(values, where)] { detail::print_with(print, arrays, where); });
}

void check_signals() {
  if (!may_call_python()) return;
  const Gil gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace
}  // namespace ramie::python

NB_MODULE(_core, module) {
  using namespace ramie::python;
  nb::set_leak_warnings(false);  // Compiled programs are cached for the life of the process.
  bind_errors(module);
  bind_devices(module);
  bind_array(module);
  bind_queues(module);
  bind_ops(module);
  bind_linalg(module);
  bind_numerics(module);
  bind_special(module);
  bind_solvers(module);
  bind_least_squares(module);
  bind_random(module);
  bind_stats(module);
  bind_own_code(module);
  bind_backward(module);
  bind_trees(module);
  bind_remat(module);
  bind_transforms(module);
  bind_spmd(module);
  bind_profile(module);
  bind_io(module);
  bind_modules(module);
  bind_layers(module);
  bind_optim(module);
  bind_embedding(module);
  bind_tabular(module);
  bind_xla(module);
  module.def("print_with", print_with);
  define(module, "effects_barrier", ramie::detail::wait_for_effects,
         "Waits for the prints and callbacks that are queued.");
  define(module, "check", +[](X condition, const std::string& message) { ramie::debug::check(condition, message); });
  module.def("update_setting", [](const std::string& name, const ramie::config::Value& value) {
    ramie::config::update(name, value, user_line());
  });
  module.def("set_default_mesh_id", [](std::int64_t id) { ramie::detail::default_mesh_id() = id; });
  module.def("read_setting", [](const std::string& name) { return ramie::config::read(name, user_line()); });
  ramie::detail::set_interrupt_check(check_signals);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    const struct Stop {
      ~Stop() { stop_calling_python(); }
    } in_the_end;
    const nb::gil_scoped_release others_may_print;
    ramie::detail::wait_for_effects();
  }));
  Py_AtExit(ramie::detail::cancel_loops);
  nb::module_::import_("os").attr("register_at_fork")(nb::arg("after_in_child") =
                                                          nb::cpp_function(Released::after_fork));
}
