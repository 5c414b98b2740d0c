#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include "convert.h"

namespace ramie::python {
namespace {

using Code = nb::dlpack::dtype_code;
using Binary = Array (*)(const Operand&, const Operand&);

template <class... Annotations>
nb::ndarray<Annotations...> describe(const detail::HostView& view, nb::handle owner, std::optional<int> gpu = {}) {
  const std::vector<std::size_t> shape(view.shape.begin(), view.shape.end());
  return {const_cast<void*>(view.elements),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_dtype(view.dtype),
          gpu ? nb::device::cuda::value : nb::device::cpu::value,
          gpu.value_or(0)};
}

detail::HostView exported(const Array& x) {
  // Under `grad` the value of a tracer can be read, but whatever is computed from it elsewhere has no derivative.
  const SourceLocation where = user_line();
  if (x.dtype() == prng_key) throw Error("keys are no numbers, and stay in Ramie; random.key_data gives their words");
  if (detail::has_derivative(x)) {
    throw TracerError(
        "a traced array cannot become a NumPy array, which no transform can follow; use ramie.numpy in place of numpy");
  }
  return {x.dtype(), x.shape(), released([&] { return detail::export_elements(x, where); })};
}

const void* address_on_gpu(const Array& x) {
  return released([&, where = user_line()] { return detail::export_device_elements(x, where); });
}

template <class... Annotations>
auto for_dlpack(nb::handle self, std::optional<int> gpu) {
  const auto& x = nb::cast<const Array&>(self);
  return describe<nb::array_api, Annotations...>(
      gpu ? detail::HostView{x.dtype(), x.shape(), address_on_gpu(x)} : exported(x), self, gpu);
}

nb::object as_numpy(nb::handle self) { return numpy_view(exported(nb::cast<const Array&>(self)), self); }

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  try {
    return PyObject_GetBuffer(as_numpy(self).ptr(), view, flags);
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
    return -1;
  }
}

using Foreign = nb::ndarray<nb::ro, nb::device::cpu>;

bool is_row_major(const Foreign& source) {
  for (std::size_t axis = source.ndim(), stride = 1; axis-- > 0; stride *= source.shape(axis)) {
    if (source.shape(axis) != 1 && source.stride(axis) != static_cast<std::int64_t>(stride)) return false;
  }
  return true;
}

/// Appends the elements from `axis` on, in row-major order.
void gather_elements(const Foreign& source, const std::byte* first, std::size_t axis, std::vector<std::byte>& all) {
  if (axis == source.ndim()) return void(all.insert(all.end(), first, first + source.itemsize()));
  const std::int64_t step = source.stride(axis) * static_cast<std::int64_t>(source.itemsize());
  for (std::int64_t i = 0; i < source.shape_ptr()[axis]; ++i) gather_elements(source, first + i * step, axis + 1, all);
}

DType dtype_from(nb::dlpack::dtype theirs) {
  for (int code = 0; code <= static_cast<int>(complex128); ++code) {
    if (theirs == dlpack_dtype(static_cast<DType>(code))) return static_cast<DType>(code);
  }
  throw nb::type_error("Ramie has no such dtype");
}

Array copy_in(const Foreign& source) {
  const Shape shape(source.shape_ptr(), source.shape_ptr() + source.ndim());
  return released([&, dtype = dtype_from(source.dtype()), where = user_line()] {
    std::vector<std::byte> gathered;
    if (!is_row_major(source)) gather_elements(source, static_cast<const std::byte*>(source.data()), 0, gathered);
    return detail::copy_from_host({dtype, gathered.empty() ? source.data() : gathered.data(), source.size()}, &shape,
                                  where);
  });
}

/// The address, dtype, shape and strides in a DLPack capsule, and what keeps its memory alive.
nb::tuple open_capsule(const nb::ndarray<nb::ro, nb::device::cuda>& source) {
  const nb::capsule owner(new auto(source), [](void* own) noexcept { delete static_cast<decltype(&source)>(own); });
  return nb::make_tuple(reinterpret_cast<std::uintptr_t>(source.data()), from_dtype(dtype_from(source.dtype())),
                        from_shape({source.shape_ptr(), source.shape_ptr() + source.ndim()}),
                        from_shape({source.stride_ptr(), source.stride_ptr() + source.ndim()}), owner);
}

Array share_with_gpu(std::uintptr_t address, nb::handle dtype, nb::handle sizes, nb::handle owner,
                     std::uintptr_t stream) {
  // Unlike a plain reference, an ndarray can be dropped on any thread.
  const auto held = std::make_shared<nb::ndarray<std::uint8_t>>(nullptr, std::initializer_list<std::size_t>{0}, owner);
  const detail::HostView view{from_python<DType>(dtype, {}), from_python<Shape>(sizes, {}),
                              std::bit_cast<const void*>(address)};
  return released([&, where = user_line()] { return detail::share_with_device(view, held, stream, where); });
}

nb::object item(const Array& x) {
  const auto read = [&, where = user_line()]<class T>(T /*type*/) {
    return nb::cast(released([&] { return x.item<T>(where); }));
  };
  if (is_complex(x.dtype())) return read(std::complex<double>());
  if (is_floating(x.dtype())) return read(0.0);
  return x.dtype() == bool_ ? read(false) : x.dtype() == uint64 ? read(std::uint64_t{}) : read(std::int64_t{});
}

Index to_index(nb::handle object) {
  if (object.is_none()) return newaxis;
  if (object.is(nb::ellipsis())) return ellipsis;
  if (!PySlice_Check(object.ptr())) {
    static const nb::handle as_index = nb::object(nb::module_::import_("ramie._dtypes").attr("as_index")).release();
    if (!nb::isinstance<Array>(object) && !PyLong_Check(object.ptr())) {
      if (const nb::object wide = as_index(object); !wide.is_none()) return nb::cast<Array>(wide);
    }
    if (std::optional<Array> array = try_array(object)) return *std::move(array);
    if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr())) {
      return nb::len(object) == 0 ? zeros({0}, int32)
                                  : to_array(nb::module_::import_("ramie.numpy").attr("asarray")(object));
    }
    throw nb::index_error(nb::str("{!r:.80} is not an index").format(object).c_str());
  }
  const auto bound = [&](const char* name) {
    const nb::object end = object.attr(name);
    try {
      return from_python<MaybeCount>(end, {});
    } catch (const nb::python_error&) {
      if (!nb::isinstance<Array>(end) || !detail::is_traced(nb::cast<Array>(end))) throw;
      throw TracerError("a slice with a traced bound would have no fixed shape; use lax.dynamic_slice, or a mask");
    }
  };
  return Slice{bound("start"), bound("stop"), bound("step").value_or(1)};
}

Selection select(const Array& x, nb::handle key) {
  std::vector<Index> items;
  for (const nb::handle part : PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key))
    items.push_back(to_index(part));
  return x.at({std::move(items), user_line()});
}

void bind_operator(nb::class_<Array>& array, const std::string& name, Binary f, bool reflects = true) {
  for (const bool reflected : {false, true}) {
    const auto apply = [f, reflected](const Array& self, nb::handle object) -> nb::object {
      const std::optional<Array> other = try_array(object);
      // Python would go on to compare identities, and say False.
      if (!other && (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()))) to_array(object);
      if (!other) return nb::not_implemented();
      const SourceLocation where = user_line();
      return nb::cast(released([&] { return reflected ? f({*other, where}, self) : f({self, where}, *other); }));
    };
    if (reflects || !reflected) array.def(((reflected ? "__r" : "__") + name + "__").c_str(), apply, nb::is_operator());
  }
}

}  // namespace

nb::object numpy_view(const detail::HostView& view, nb::handle owner) {
  if (view.dtype == prng_key) {
    Shape words = view.shape;
    words.push_back(2);
    return numpy_view({uint32, words, view.elements}, owner);
  }
  // NumPy takes no bfloat16 through the buffer protocol, so that goes as its bits.
  auto bits =
      describe<nb::numpy, nb::ro>({view.dtype == bfloat16 ? uint16 : view.dtype, view.shape, view.elements}, owner);
  const nb::object array = owner.is_valid() ? bits.cast(nb::rv_policy::reference) : bits.cast(nb::rv_policy::copy);
  return view.dtype == bfloat16 ? array.attr("view")(from_dtype(bfloat16)) : array;
}

void bind_array(nb::module_& module) {
  static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {0, nullptr}};
  nb::class_<Array> array(module, "Array", nb::type_slots(slots), nb::is_weak_referenceable(),
                          "An immutable array, or a tracer that stands for one.");
  array.def_prop_ro("dtype", [](const Array& x) { return from_dtype(x.dtype()); })
      .def_prop_ro("shape", [](const Array& x) { return from_shape(x.shape()); })
      .def_prop_ro("ndim", &Array::ndim)
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("weak_type", &Array::weak)
      .def_prop_ro("device",
                   [](const Array& x) { return released([&, where = user_line()] { return x.device(where); }); })
      .def_prop_ro("memory_kind", [](const Array& x) { return std::string(x.memory_kind()); })
      .def_prop_ro("_is_traced", detail::is_traced)
      .def_prop_ro("_has_derivative", detail::has_derivative)
      .def("_numpy", as_numpy)
      .def("_item", item)
      .def("_truth", [](const Array& x) { return released([&] { return static_cast<bool>(x); }); })
      .def("_shared", for_dlpack<nb::ro>, nb::arg().none(), nb::rv_policy::reference)
      .def("_given", for_dlpack<>, nb::arg().none(), nb::rv_policy::reference)
      .def("_address", [](const Array& x) { return reinterpret_cast<std::uintptr_t>(address_on_gpu(x)); })
      .def(
          "__getitem__",
          [](const Array& x, nb::handle key) {
            return released([chosen = select(x, key)] { return chosen.get({OutOfRange::clamp}); });
          },
          nb::arg().none());

  const std::pair<const char*, Binary> arithmetic[] = {
      {"add", add},           {"sub", subtract},          {"mul", multiply},
      {"truediv", divide},    {"floordiv", floor_divide}, {"mod", remainder},
      {"pow", pow},           {"matmul", matmul},         {"and", bitwise_and},
      {"or", bitwise_or},     {"xor", bitwise_xor},       {"lshift", left_shift},
      {"rshift", right_shift}};
  for (const auto& [name, f] : arithmetic) bind_operator(array, name, f);
  const std::pair<const char*, Binary> comparisons[] = {{"eq", equal},      {"ne", not_equal}, {"lt", less},
                                                        {"le", less_equal}, {"gt", greater},   {"ge", greater_equal}};
  for (const auto& [name, f] : comparisons) bind_operator(array, name, f, false);

  nb::enum_<OutOfRange>(module, "OutOfRange")
      .value("clamp", OutOfRange::clamp)
      .value("fill", OutOfRange::fill)
      .value("error", OutOfRange::error);
  const nb::class_<Selection> selection(module, "Selection");
  module.def("select", select, nb::arg(), nb::arg().none());
  define(
      module, "read", +[](const Selection& chosen, OutOfRange mode, const std::optional<Array>& fill) {
        return chosen.get({mode, fill});
      });
  define(
      module, "update", +[](const Selection& chosen, const std::string& how, const Operand& values, OutOfRange mode) {
        const auto apply = how == "set"        ? &Selection::set
                           : how == "add"      ? &Selection::add
                           : how == "multiply" ? &Selection::multiply
                           : how == "min"      ? &Selection::min
                                               : &Selection::max;
        return (chosen.*apply)(values, mode);
      });

  module.def("copy_in", copy_in);
  module.def("open_capsule", open_capsule);
  module.def("share_with_gpu", share_with_gpu);
  define(module, "to_array", +[](const Array& x) { return x; });
  define(module, "placeholder", placeholder);
  define(module, "with_dtype", detail::with_dtype);
  define(module, "wait_for", detail::block_until_ready);
  define(module, "device_put", detail::device_put);
  module.def("result_type", [](const std::vector<Array>& arrays) {
    const auto [dtype, weak] = detail::result_type(arrays);
    return nb::make_tuple(from_dtype(dtype), weak);
  });
}

}  // namespace ramie::python
