#include "convert.h"

#include <atomic>
#include <complex>

namespace ramie::python {
namespace {

std::atomic<bool> is_exiting = false;
std::atomic<int> threads_inside = 0;
thread_local int own_depth = 0;
bool forked_while_busy = false;

/// The file's name as text that lasts, or None if the file is this package's.
nb::handle file_name_for(nb::handle path) {
  static const nb::handle names = nb::dict().release();
  static const nb::handle package =
      nb::module_::import_("os.path").attr("dirname")(nb::module_::import_("ramie").attr("__file__")).release();
  if (PyObject* known = PyDict_GetItem(names.ptr(), path.ptr())) return known;
  const bool is_ours = nb::cast<bool>(path.attr("startswith")(package + nb::str("/")));
  const nb::object name = is_ours ? nb::none() : path.attr("encode")("utf-8", "replace");
  names[path] = name;
  return name.ptr();
}

}  // namespace

SourceLocation user_line() {
  static const nb::handle co_filename = PyUnicode_InternFromString("co_filename");
  static const nb::handle f_back = PyUnicode_InternFromString("f_back");
  auto frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  for (; frame.is_valid() && !frame.is_none(); frame = frame.attr(f_back)) {
    auto* raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    const auto code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(raw)));
    const nb::handle name = file_name_for(nb::getattr(code, co_filename));
    if (!name.is_none()) return {PyBytes_AsString(name.ptr()), PyFrame_GetLineNumber(raw)};
  }
  return {nullptr, 0};
}

static nb::object dtypes_function(const char* name) { return nb::module_::import_("ramie._dtypes").attr(name); }

std::optional<Array> try_array(nb::handle object) {
  PyObject* raw = object.ptr();
  if (nb::isinstance<Array>(object)) return *nb::inst_ptr<Array>(object);
  if (PyFloat_CheckExact(raw)) return Array(PyFloat_AsDouble(raw));
  if (Py_IS_TYPE(raw, &PyComplex_Type))
    return Array(std::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)));
  if (PyBool_Check(raw)) return Array(raw == Py_True);
  if (PyLong_Check(raw)) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(raw, &overflow);
    Array number = overflow == 0 ? Array(value) : Array(PyLong_AsUnsignedLongLong(raw));
    if (PyErr_Occurred()) throw nb::python_error();
    return number;
  }
  if (nb::isinstance<Buffer>(object)) return released([&] { return Array(*nb::inst_ptr<Buffer>(object)); });
  static const nb::handle adopt = nb::object(nb::module_::import_("ramie._exchange").attr("adopt")).release();
  const nb::object adopted = unless_ended([&] { return adopt(object); });
  return adopted.is_none() ? std::nullopt : std::optional(nb::cast<Array>(adopted));
}

Array to_array(nb::handle object) {
  if (std::optional<Array> array = try_array(object)) return *std::move(array);
  throw nb::type_error(nb::str("expected an array or a number, not {!r:.80} of type {}")
                           .format(object, nb::type_name(object.type()))
                           .c_str());
}

DType to_dtype(nb::handle object) {
  static const nb::handle code_of = dtypes_function("code_of").release();
  return static_cast<DType>(nb::cast<int>(code_of(object)));
}

nb::handle from_dtype(DType dtype) {
  static const nb::handle all = dtypes_function("ALL").release();
  return PyTuple_GetItem(all.ptr(), static_cast<int>(dtype));
}

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using enum nb::dlpack::dtype_code;
  const auto code = dtype == bool_       ? Bool
                    : dtype == bfloat16  ? Bfloat
                    : is_complex(dtype)  ? Complex
                    : is_floating(dtype) ? Float
                    : is_unsigned(dtype) ? UInt
                                         : Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

Shape to_shape(nb::handle object) {
  const auto to_size = [](nb::handle item) {
    const Py_ssize_t size = PyNumber_AsSsize_t(item.ptr(), PyExc_OverflowError);
    if (size == -1 && PyErr_Occurred()) throw nb::python_error();
    return size;
  };
  const bool is_one = PyLong_Check(object.ptr()) ||
                      (!PyTuple_Check(object.ptr()) && (nb::getattr(object, "ndim", nb::none()).equal(nb::int_(0)) ||
                                                        !nb::hasattr(object, "__iter__")));
  if (is_one) return {to_size(object)};
  Shape shape;
  for (const nb::handle item : object) shape.push_back(to_size(item));
  return shape;
}

nb::tuple from_shape(const Shape& shape) { return nb::tuple(nb::cast(std::vector(shape.begin(), shape.end()))); }

int to_queue_id(nb::handle object) {
  const auto id = from_python<std::int64_t>(object, {});
  if (!std::in_range<int>(id)) throw Error("there is no queue " + std::to_string(id));
  return static_cast<int>(id);
}

nb::object as_argument(const std::function<Array(const Array&)>& f) {
  return nb::cpp_function([f](nb::handle x) { return released([&, own = to_array(x)] { return f(own); }); });
}

detail::SmallVector<nb::handle, 8> by_position(const char* name, std::string_view doc, std::span<const bool> may_lack,
                                               const nb::args& args, const nb::kwargs& kwargs) {
  const auto miscounted = [&] {
    return nb::type_error(
        nb::str("{}() takes {} arguments, not {}").format(name, may_lack.size(), args.size() + kwargs.size()).c_str());
  };
  if (args.size() > may_lack.size()) throw miscounted();
  detail::SmallVector<nb::handle, 8> given(may_lack.size());
  std::copy(args.begin(), args.end(), given.begin());
  for (const auto [keyword, value] : kwargs) {
    const std::string_view inside = doc.substr(0, doc.find(')')).substr(doc.find('(') + 1);
    const std::string names = ", " + std::string(inside) + ",";
    const std::size_t found = names.find(", " + nb::cast<std::string>(keyword) + ",");
    const std::size_t position =
        found == std::string::npos ? given.size() : std::count(names.data(), names.data() + found, ',');
    if (position >= given.size() || given[position].is_valid() || names.ends_with("/,"))
      throw nb::type_error(nb::str("{}() does not take the keyword argument {!r}").format(name, keyword).c_str());
    given[position] = value;
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (!given[i].is_valid() && !may_lack[i]) throw miscounted();
    if (!given[i].is_valid()) given[i] = nb::handle(Py_None);
  }
  return given;
}

Released::Released() {
  if (forked_while_busy) {
    throw std::runtime_error(
        "this process was forked while another thread was inside Ramie, so it cannot use Ramie; start it with spawn");
  }
  if (own_depth++ == 0) ++threads_inside;
  state_ = PyEval_SaveThread();
}

Released::~Released() {
  if (--own_depth == 0) --threads_inside;
  unless_ended([&] { PyEval_RestoreThread(state_); });
}

void Released::after_fork() { forked_while_busy = forked_while_busy || threads_inside > (own_depth > 0 ? 1 : 0); }

bool may_call_python() { return !is_exiting; }
void stop_calling_python() { is_exiting = true; }

std::shared_ptr<const nb::object> share(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* held) {
            if (!may_call_python()) return;
            const Gil gil;
            delete held;
          }};
}

}  // namespace ramie::python
