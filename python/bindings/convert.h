#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <ramie/core.h>
#include <ramie/detail/interop.h>
#include <ramie/shard_map.h>
#include <ramie/stats.h>
#include <unistd.h>

// From Python's values to Ramie's, and the calling of C++ without the GIL.

namespace ramie::python {

namespace nb = nanobind;

// Short, for the many signatures.
using A = const Array&;
using X = const Operand&;
using S = const Shape&;
using At = SourceLocation;
using Maybe = const std::optional<Array>&;
using MaybeCount = std::optional<std::int64_t>;
using MaybeDType = std::optional<DType>;
using List = std::vector<Array>;

/// The innermost line of Python that is not in this package.
SourceLocation user_line();

/// Nothing if the object is not a number, an array, a buffer or a NumPy array.
std::optional<Array> try_array(nb::handle object);
Array to_array(nb::handle object);
DType to_dtype(nb::handle object);
nb::dlpack::dtype dlpack_dtype(DType dtype);
nb::handle from_dtype(DType dtype);
/// From an integer, or a sequence of them.
Shape to_shape(nb::handle object);
nb::tuple from_shape(const Shape& shape);
int to_queue_id(nb::handle object);

/// Calls `f`, which may take the GIL. As Python exits it ends a daemon thread that does so by unwinding its stack,
/// which C++ does not survive. Such a thread waits here for the end of the process instead.
template <class F>
auto unless_ended(const F& f) {
  try {
    return f();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// Holds the GIL.
class Gil {
 public:
  Gil() : state_(unless_ended(PyGILState_Ensure)) {}
  ~Gil() { PyGILState_Release(state_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;

 private:
  PyGILState_STATE state_;
};

/// Releases the GIL for a call into Ramie. In a child that was forked during another thread's such call, it throws.
class Released {
 public:
  Released();
  ~Released();
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;

  static void after_fork();

 private:
  PyThreadState* state_;
};

template <class F>
auto released(const F& f) {
  const Released guard;
  return f();
}

/// Whether another thread may still take the GIL, which ends when the interpreter begins to exit.
bool may_call_python();
void stop_calling_python();

/// A Python object that C++ may drop without holding the GIL.
std::shared_ptr<const nb::object> share(nb::object object);

template <class T>
T from_python(nb::handle object, SourceLocation where);

/// A function of arrays, for Python to call.
nb::object as_argument(const std::function<Array(const Array&)>& f);
nb::object as_argument(const auto& value) { return nb::cast(value, nb::rv_policy::copy); }

/// A Python function that C++ may call without the GIL.
template <class Result>
auto from_callable(nb::callable f) {
  return [shared = share(std::move(f))](const auto&... args) {
    const Gil gil;
    return from_python<Result>(unless_ended([&] { return (*shared)(as_argument(args)...); }), {});
  };
}

template <class T>
T from_python(nb::handle object, SourceLocation where) {
  if constexpr (std::same_as<T, Operand>)
    return {to_array(object), where};
  else if constexpr (std::same_as<T, Array>)
    return to_array(object);
  else if constexpr (std::same_as<T, DType>)
    return to_dtype(object);
  else if constexpr (std::same_as<T, Shape>)
    return to_shape(object);
  else if constexpr (std::same_as<T, Axes>)
    return object.is_none() ? Axes() : Axes(to_shape(object));
  else if constexpr (std::same_as<T, AxisNames>)
    return from_python<std::vector<std::string>>(object, where);
  else if constexpr (std::same_as<T, PartitionSpec>)
    return {from_python<std::vector<AxisNames>>(object.attr("_splits"), where)};
  else if constexpr (std::same_as<T, NamedSharding>)
    return {nb::cast<Mesh>(object.attr("mesh").attr("_core")), from_python<PartitionSpec>(object.attr("spec"), where)};
  else if constexpr (std::same_as<T, random::SampleOptions>)
    return {from_python<std::optional<Shape>>(object[0], where), from_python<MaybeDType>(object[1], where)};
  else if constexpr (std::same_as<T, stats::LocScale>)
    return {to_array(object[0]), to_array(object[1])};
  else if constexpr (std::same_as<T, stats::Tail>)
    return {from_python<bool>(object[0], where), from_python<bool>(object[1], where)};
  else if constexpr (std::same_as<T, Flag>)
    return from_python<bool>(object, where);
  else if constexpr (std::same_as<T, bool>)
    return static_cast<bool>(nb::bool_(object));
  else if constexpr (std::same_as<T, double>)
    return static_cast<double>(nb::float_(object));
  else if constexpr (std::same_as<T, std::int64_t>)
    return to_shape(nb::make_tuple(object))[0];
  else if constexpr (detail::is_instance<T, std::function>)
    return object.is_none() ? T() : T(from_callable<typename T::result_type>(nb::cast<nb::callable>(object)));
  else if constexpr (detail::is_instance<T, std::optional>)
    return object.is_none() ? T() : T(from_python<typename T::value_type>(object, where));
  else if constexpr (detail::is_instance<T, std::vector>) {
    T items;
    for (const nb::handle item : object) items.push_back(from_python<typename T::value_type>(item, where));
    return items;
  } else
    return nb::cast<T>(object);
}

/// The arguments of a call by position, with None for those left out. `doc` may begin with a signature, whose names can
/// then be keywords.
detail::SmallVector<nb::handle, 8> by_position(const char* name, std::string_view doc, std::span<const bool> may_lack,
                                               const nb::args& args, const nb::kwargs& kwargs);

/// Binds a function. A last `SourceLocation` is supplied, not passed, and optional parameters may be left out.
template <class Result, class... Parameters>
void define(nb::module_& module, const char* name, Result (*function)(Parameters...), const char* doc = "") {
  static constexpr std::size_t kCount = (std::size_t{!std::same_as<Parameters, SourceLocation>} + ... + 0);
  const auto call = [name, function, doc](const nb::args& args, const nb::kwargs& kwargs) {
    static constexpr std::array<bool, sizeof...(Parameters)> kMayLack = {
        detail::is_instance<std::decay_t<Parameters>, std::optional>...};
    const auto given = by_position(name, doc, std::span(kMayLack).first(kCount), args, kwargs);
    const SourceLocation where = user_line();
    std::size_t next = 0;
    [[maybe_unused]] const auto argument = [&]<class T>(std::type_identity<T>) {
      if constexpr (std::same_as<T, SourceLocation>)
        return where;
      else
        return from_python<T>(given[next++], where);
    };
    const std::tuple<std::decay_t<Parameters>...> converted{
        argument(std::type_identity<std::decay_t<Parameters>>())...};
    return released([&] { return std::apply(function, converted); });
  };
  module.def(name, call, doc);
}

void bind_array(nb::module_& module);
void bind_backward(nb::module_& module);
void bind_embedding(nb::module_& module);
void bind_io(nb::module_& module);
void bind_layers(nb::module_& module);
void bind_least_squares(nb::module_& module);
void bind_linalg(nb::module_& module);
void bind_numerics(nb::module_& module);
void bind_solvers(nb::module_& module);
void bind_special(nb::module_& module);
void bind_modules(nb::module_& module);
void bind_optim(nb::module_& module);
void bind_ops(nb::module_& module);
void bind_own_code(nb::module_& module);
void bind_queues(nb::module_& module);
void bind_random(nb::module_& module);
void bind_remat(nb::module_& module);
void bind_spmd(nb::module_& module);
void bind_stats(nb::module_& module);
void bind_tabular(nb::module_& module);
void bind_trees(nb::module_& module);
void bind_transforms(nb::module_& module);
void bind_xla(nb::module_& module);

/// A read-only NumPy array on the elements, which `owner` keeps alive; with no owner, a copy of them.
nb::object numpy_view(const detail::HostView& view, nb::handle owner);

}  // namespace ramie::python
