#include <nanobind/ndarray.h>
#include <ramie/custom_op.h>
#include <ramie/export.h>

#include "transforms.h"

// Where the user's code and memory meet a compiled program.

namespace ramie::python {
namespace {

template <class ViewType, class NumPyArray>
std::vector<ViewType> views_of(const std::vector<std::pair<NumPyArray, nb::handle>>& arrays) {
  std::vector<ViewType> views;
  views.reserve(arrays.size());
  for (const auto& [array, dtype] : arrays)
    views.emplace_back(to_dtype(dtype), std::span(array.shape_ptr(), array.ndim()), array.data());
  return views;
}

/// Adds a view of each, if all are NumPy arrays that have just the types wanted. `held` keeps their memory.
template <class ViewType, class NumPyArray>
bool add_exact_views(const nb::list& objects, const std::vector<ConstView>& types, std::vector<NumPyArray>& held,
                     std::vector<ViewType>& views) {
  static const nb::handle ndarray = nb::object(nb::module_::import_("numpy").attr("ndarray")).release();
  for (const nb::handle object : objects) {
    const ConstView& type = types.at(views.size());
    NumPyArray& array = held.emplace_back();
    const bool is_plain = type.dtype() != bool_ && type.dtype() != prng_key;  // NumPy's true may be any byte but 0.
    if (!is_plain || !object.type().is(ndarray) || !nb::try_cast(object, array, false) ||
        array.dtype() != dlpack_dtype(type.dtype()) ||
        !std::ranges::equal(std::span(array.shape_ptr(), array.ndim()), type.shape()))
      return false;
    views.emplace_back(type.dtype(), type.shape(), array.data());
  }
  return true;
}

}  // namespace

void bind_own_code(nb::module_& m) {
  nb::enum_<VmapMethod>(m, "VmapMethod")
      .value("sequential", VmapMethod::sequential)
      .value("expand_dims", VmapMethod::expand_dims)
      .value("broadcast_all", VmapMethod::broadcast_all);
  m.def("call_back",
        [](const nb::callable& f, nb::handle like, nb::handle arguments, VmapMethod method, bool has_effects) {
          const auto call = [shared = share(f)](const Tree& given) {
            if (!may_call_python()) throw Error("a callback cannot run, since Python is exiting");
            return Callback{*shared}(given);
          };
          return unflatten(released([&, result = flatten(like), given = flatten(arguments), where = user_line()] {
            return detail::call_back(call, result, given, method, has_effects, where);
          }));
        });

  nb::class_<Library>(m, "Library")
      .def("__init__", [](Library* self, const std::string& name, const std::string& directory,
                          const std::string& target, int threads,
                          bool embeds) { new (self) Library({name, directory, target, threads, embeds}, user_line()); })
      .def("save", [](const Library& self) { return released([&] { return self.save().string(); }); });
  m.def("load_exported",
        [](const std::string& path) { return released([&, at = user_line()] { return load_exported(path, at); }); });

  using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
  using Output = nb::ndarray<nb::c_contig, nb::device::cpu>;
  nb::class_<Compiled>(m, "Compiled")
      .def("types", [](const Compiled& self) { return std::pair{self.inputs(), self.outputs()}; })
      .def("__copy__", [](const Compiled& self) { return released([&] { return self; }); })
      .def("save", [](const Compiled& self,
                      const std::string& path) { released([&, at = user_line()] { self.save(path, at); }); })
      .def("run_if_exact",
           [](Compiled& self, const nb::list& inputs, const nb::list& outputs) {
             std::vector<Input> held_inputs;
             std::vector<Output> held_outputs;
             std::vector<ConstView> in;
             std::vector<View> out;
             const bool is_exact = add_exact_views(inputs, self.input_types(), held_inputs, in) &&
                                   add_exact_views(outputs, self.output_types(), held_outputs, out);
             if (is_exact) released([&, where = user_line()] { self(in, out, where); });
             return is_exact;
           })
      .def("run", [](Compiled& self, const std::vector<std::pair<Input, nb::handle>>& inputs,
                     const std::vector<std::pair<Output, nb::handle>>& outputs) {
        released([&, in = views_of<ConstView>(inputs), out = views_of<View>(outputs), where = user_line()] {
          self(in, out, where);
        });
      });
}

}  // namespace ramie::python
