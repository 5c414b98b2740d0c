#include "convert.h"

namespace ramie::python {
namespace {

void bind_events(nb::module_& module) {
  nb::class_<Event>(module, "Event", "A moment that queues and the host can wait for.")
      .def("done", &Event::done, "Whether it has completed.")
      .def(
          "synchronize", [](const Event& event) { released([&] { event.synchronize(); }); },
          "Blocks until it completes. Failed work raises where its results are read, and here only if it has none.");
  nb::class_<Gate, Event>(module, "Gate", "An event that the host completes. It opens by itself when it is dropped.")
      .def(nb::init<>())
      .def("open", &Gate::open, "Completes it.");
  module.def(
      "record_event",
      [](nb::handle id, std::optional<Device> device) { return record_event(to_queue_id(id), device, user_line()); },
      nb::arg(), nb::arg().none());
  module.def(
      "wait_event",
      [](const Event& event, nb::handle id, std::optional<Device> device) {
        wait_event(event, to_queue_id(id), device, user_line());
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("current_queue", current_queue, "The queue that this thread's work goes to.");
  module.def("exchange_queue", [](nb::handle id) { return detail::exchange_queue(to_queue_id(id), user_line()); });
}

void bind_buffer(nb::module_& module) {
  nb::class_<Buffer>(module, "Buffer", nb::is_weak_referenceable(),
                     "Mutable memory at a fixed address, which starts as zeros and serves wherever an array does.")
      .def(
          "__init__",
          [](Buffer* self, nb::handle shape, nb::handle dtype, std::optional<Device> device) {
            new (self) Buffer(to_shape(shape), to_dtype(dtype), device, user_line());
          },
          nb::arg("shape"), nb::arg("dtype"), nb::arg("device") = nb::none())
      .def_prop_ro("shape", [](const Buffer& self) { return from_shape(self.shape()); })
      .def_prop_ro("dtype", [](const Buffer& self) { return from_dtype(self.dtype()); })
      .def_prop_ro("device", [](const Buffer& self) { return self.device(user_line()); });
  define(module, "read_buffer", +[](const Buffer& buffer, SourceLocation where) { return buffer.read(where); });
  define(
      module, "wait_for_buffer", +[](const Buffer& buffer, SourceLocation where) { block_until_ready(buffer, where); });
  define(module, "write_buffer", +[](const Buffer& buffer, const Operand& value) { buffer.write(value); });
}

}  // namespace

void bind_queues(nb::module_& module) {
  bind_events(module);
  bind_buffer(module);
}

}  // namespace ramie::python
