#include <cmath>

#include "convert.h"

namespace ramie::python {
namespace {

using detail::BackwardArguments;
using detail::OpSlot;
using detail::TableOp;

ArrayOrBuffer to_operand(nb::handle object) {
  if (nb::isinstance<Buffer>(object)) return *nb::inst_ptr<Buffer>(object);
  if (nb::isinstance<Array>(object)) return *nb::inst_ptr<Array>(object);
  static const nb::handle numpy_number = nb::object(nb::module_::import_("numpy").attr("generic")).release();
  if (PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()) || nb::isinstance(object, numpy_number))
    return from_python<double>(object, {});
  return to_array(object);
}

/// A list for C++, where an empty one means none.
nb::list entries_of(nb::handle list, const char* option) {
  if (list.is_none()) return {};
  const bool is_one = PyBool_Check(list.ptr()) || nb::isinstance<Buffer>(list);
  nb::list entries(is_one ? nb::make_tuple(list) : list);
  if (entries.empty()) throw Error(std::string(option) + " is empty, but needs an entry for each differentiable input");
  return entries;
}

/// Calls `run(options, where)` without the GIL, and gives the gradients, with the very buffers of `out`.
template <class Run>
nb::tuple with_options(nb::handle required, nb::handle out, nb::handle queue_id, const Run& run) {
  backward::Options options;
  for (const nb::handle flag : entries_of(required, "required"))
    options.required.push_back(from_python<bool>(flag, {}));
  const nb::list buffers = entries_of(out, "out");
  for (const nb::handle buffer : buffers) {
    if (!buffer.is_none() && !nb::isinstance<Buffer>(buffer))
      throw Error(
          nb::str("an entry of out must be a Buffer or None, not {}").format(nb::type_name(buffer.type())).c_str());
    options.out.push_back(from_python<std::optional<Buffer>>(buffer, {}));
  }
  if (!queue_id.is_none()) options.queue_id = to_queue_id(queue_id);

  nb::list results;
  for (const auto& gradient : released([&, where = user_line()] { return run(options, where); })) {
    if (gradient && gradient->buffer())
      results.append(buffers[results.size()]);
    else
      results.append(gradient ? nb::cast(Array(*gradient)) : nb::none());
  }
  return nb::tuple(results);
}

/// `values` has one for each slot, with None for a default.
nb::tuple call_table_op(const TableOp& op, nb::handle grad, const nb::tuple& values, nb::handle required,
                        nb::handle out, nb::handle queue_id) {
  BackwardArguments arguments;
  std::size_t next = 0;
  for (const OpSlot& slot : slots_of(op)) {
    const nb::handle value = values[next++];
    if (slot.kind == OpSlot::fixed)
      arguments.add(from_python<Axes>(value, {}));
    else
      arguments.add(value.is_none() && slot.fallback ? ArrayOrBuffer(*slot.fallback) : to_operand(value));
  }
  return with_options(required, out, queue_id,
                      [&, given = to_operand(grad)](const backward::Options& options, SourceLocation where) {
                        return call_backward(op, given, arguments, options, where);
                      });
}

nb::tuple call_derived(const detail::BackwardCache& cache, nb::handle f, nb::handle grad, const nb::tuple& values,
                       nb::handle required, nb::handle out, nb::handle queue_id) {
  BackwardArguments arguments;
  for (const nb::handle value : values) arguments.add(to_operand(value));
  const auto forward = [f](const detail::Arrays& arrays, const Axes& /*none*/) {
    const Gil gil;
    return to_array(f(std::vector(arrays.begin(), arrays.end())));
  };
  return with_options(required, out, queue_id,
                      [&, given = to_operand(grad)](const backward::Options& options, SourceLocation where) {
                        return cache.call("backward.of", forward, given, arguments, {}, options, where);
                      });
}

/// For each slot: its name, whether it is fixed, and its default in a list of one or none.
nb::list describe_slots(const TableOp& op) {
  nb::list slots;
  for (const OpSlot& slot : slots_of(op)) {
    nb::list fallback;
    if (slot.fallback) fallback.append(std::isnan(*slot.fallback) ? std::nullopt : slot.fallback);
    slots.append(nb::make_tuple(slot.name, slot.kind == OpSlot::fixed, fallback));
  }
  return slots;
}

/// Python's handle to an op, whose type the headers keep to themselves.
struct Op {
  const TableOp* op;
};

}  // namespace

void bind_backward(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Op>(module, "TableOp")
      .def_prop_ro("name", [](Op self) { return name_of(*self.op); })
      .def_prop_ro("slots", [](Op self) { return describe_slots(*self.op); })
      .def(
          "__call__",
          [](Op self, nb::handle grad, const nb::tuple& values, nb::handle required, nb::handle out,
             nb::handle queue_id) { return call_table_op(*self.op, grad, values, required, out, queue_id); },
          any, any, any, any, any);
  module.def("backward_table", [] {
    std::vector<Op> all;
    std::ranges::transform(detail::backward_table(), std::back_inserter(all), [](const TableOp* op) { return Op{op}; });
    return all;
  });
  nb::class_<detail::BackwardCache>(module, "BackwardCache")
      .def(nb::init<>())
      .def("__call__", call_derived, any, any, any, any, any, any);
}

}  // namespace ramie::python
