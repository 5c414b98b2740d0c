#include "transforms.h"

#include <ramie/export.h>

// The type-erased transforms, on Python's functions and trees.

namespace ramie::python {
namespace {

void warn_in_python(std::string_view message) {
  const Gil gil;
  if (PyErr_WarnEx(PyExc_UserWarning, std::string(message).c_str(), 2) != 0) throw nb::python_error();
}

/// The part of `jit` that every call goes through. The subclass holds the function, where the garbage collector can
/// see it, and says at the first call which traces to use.
class Jit {
 public:
  /// Each is a set of positions and names.
  Jit(nb::frozenset statics, nb::frozenset donated) : statics_(std::move(statics)), donated_(std::move(donated)) {}

  /// Calls `use(cache, f, arguments, options, where)` without the GIL.
  template <class Use>
  static auto with_arguments(nb::handle self, const nb::args& args, const nb::kwargs& kwargs, const Use& use) {
    Jit& jit = nb::cast<Jit&>(self);
    if (!jit.traces_) {
      nb::object found = self.attr("_find_traces")();
      // Another thread may have found them meanwhile.
      if (!jit.traces_) jit.traces_ = std::move(found);
    }
    auto& cache = nb::cast<detail::JitCache&>(jit.traces_);
    Tree arguments;
    JitOptions options;
    nb::list names;
    if (!kwargs.empty()) (names = kwargs.keys()).sort();
    const auto count = static_cast<std::int64_t>(args.size());
    arguments.structure.nodes.push_back({Structure::Kind::sequence, static_cast<unsigned>(count + names.size()),
                                         nullptr, !names.empty() ? static_value(nb::tuple(names)) : nullptr});
    for (std::int64_t i = 0; i < count + static_cast<std::int64_t>(names.size()); ++i) {
      const auto is_in = [&](const nb::frozenset& chosen) {
        return !chosen.empty() &&
               (i < count ? chosen.contains(i) || chosen.contains(i - count) : chosen.contains(names[i - count]));
      };
      const nb::handle value = i < count ? args[i] : nb::handle(PyDict_GetItem(kwargs.ptr(), names[i - count].ptr()));
      is_in(jit.statics_) ? append_static(arguments, value) : append(arguments, value, Buffers::kept);
      if (is_in(jit.donated_)) options.donate_argnums.push_back(i);
    }

    const auto f = [&](const Tree& traced) {
      const Gil gil;
      const nb::tuple values = unflatten_children(traced);
      nb::dict keywords;
      for (std::size_t i = 0; i < names.size(); ++i) keywords[names[i]] = values[count + i];
      return unless_ended([&] {
        return flatten(self.attr("_trace")(*nb::steal(PyTuple_GetSlice(values.ptr(), 0, count)), **keywords));
      });
    };
    return released([&, where = user_line()] { return use(cache, f, arguments, options, where); });
  }

 private:
  static void append_static(Tree& arguments, nb::handle value) {
    // What can change has no hash, and would leave a stale trace behind.
    if (PyObject_Hash(value.ptr()) == -1) {
      PyErr_Clear();
      throw Error(nb::str("jit: a static argument must be hashable, and {!r:.80} is not").format(value).c_str());
    }
    arguments.structure.nodes.push_back({Structure::Kind::fixed, 0, nullptr, static_value(nb::borrow(value))});
  }

  nb::frozenset statics_, donated_;
  nb::object traces_;
};

void bind_jit(nb::module_& module) {
  using detail::Function;
  using detail::JitCache;
  const auto listing = [](auto which) {
    return [which](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
      return Jit::with_arguments(self, args, kwargs,
                                 [&](JitCache& cache, Function f, const Tree& arguments, const JitOptions& /*options*/,
                                     SourceLocation where) { return (cache.*which)(f, arguments, where); });
    };
  };
  nb::class_<Jit>(module, "Jit", nb::dynamic_attr())
      .def(nb::init<nb::frozenset, nb::frozenset>())
      .def("__call__",
           [](nb::handle self, const nb::args& args, const nb::kwargs& kwargs) {
             return unflatten(Jit::with_arguments(self, args, kwargs, std::mem_fn(&JitCache::call)));
           })
      .def("_traced", listing(&JitCache::traced_text))
      .def("_compiled", listing(&JitCache::compiled_text))
      .def("_handle",
           [](nb::handle self, bool on_calling_thread, const nb::args& args, const nb::kwargs& kwargs) {
             return Jit::with_arguments(
                 self, args, kwargs,
                 [&](JitCache& cache, Function f, const Tree& arguments, const JitOptions& /*options*/,
                     SourceLocation where) { return cache.compile(f, arguments, {on_calling_thread, true}, where); });
           })
      .def("_export",
           [](nb::handle self, Library& library, const std::string& name, const nb::args& args,
              const nb::kwargs& kwargs) {
             Jit::with_arguments(self, args, kwargs,
                                 [&](JitCache& /*cache*/, Function f, const Tree& arguments,
                                     const JitOptions& /*options*/, SourceLocation where) {
                                   library.add_erased(name, f, arguments);
                                   return where.line;
                                 });
           })
      .def("_memory", listing(&JitCache::memory));
}

}  // namespace

nb::object to_python(const detail::ValueAndDerivative& both) {
  return nb::make_tuple(unflatten(both.value), unflatten(both.derivative));
}

nb::object to_python(const std::pair<Tree, detail::LinearMap>& both) {
  const auto apply = [map = both.second.apply](const nb::args& two) {
    return unflatten(released([&, residuals = flatten(two[0]).leaves, given = flatten(two[1]), where = user_line()] {
      return map(residuals, given, where);
    }));
  };
  const detail::Arrays& residuals = both.second.residuals;
  return nb::make_tuple(unflatten(both.first), nb::cpp_function(apply),
                        std::vector(residuals.begin(), residuals.end()));
}

void bind_transforms(nb::module_& m) {
  using F = const Callback&;
  using T = const Tree&;
  using Count = std::optional<std::int64_t>;
  bind_jit(m);
  m.def("eval_shape", [](nb::handle f, nb::handle args) {
    Tree arguments;
    append(arguments, args, Buffers::kept);
    return unflatten(released([&, at = user_line()] { return detail::eval_shape(Callback{f}, arguments, at); }));
  });
  define_transform(
      m, "jvp",
      +[](At at, F f, T primals, T tangents, bool aux) { return detail::jvp(f, primals, tangents, aux, at); });
  define_transform(
      m, "linearize", +[](At at, F f, T primals, bool aux) { return detail::linearize(f, primals, aux, at); });
  define_transform(m, "vjp", +[](At at, F f, T primals, bool aux) { return detail::vjp(f, primals, aux, at); });
  define_transform(
      m, "value_and_grad", +[](At at, F f, T args, const Shape& argnums, bool aux, bool holomorphic, bool allow_int) {
        return detail::value_and_grad(f, args, {argnums, aux, holomorphic, allow_int}, "grad", at);
      });
  define_transform(
      m, "jacobian",
      +[](At at, F f, T args, const Shape& argnums, bool aux, bool holomorphic, bool allow_int, bool reverse) {
        return detail::jacobian(f, args, {argnums, aux, holomorphic, allow_int},
                                reverse ? detail::Mode::reverse : detail::Mode::forward, at);
      });
  define_transform(
      m, "call_with_jvp", +[](At at, F f, F rule, T args) { return detail::call_with_jvp(f, rule, args, at); });
  define_transform(
      m, "call_with_vjp",
      +[](At at, F f, F forward, F backward, T args) { return detail::call_with_vjp(f, forward, backward, args, at); });
  define_transform(
      m, "checkpoint", +[](At at, F f, T args, const Policy& policy) {
        return detail::checkpoint(f, args, policy, at, warn_in_python);
      });
  define_transform(m, "saved_residuals", +[](At at, F f, T args) { return detail::saved_residuals(f, args, at); });
  define_transform(
      m, "compute_on", +[](At /*at*/, F f, T args, const detail::Placer& placer) { return placer.call(f, args); });
  define_transform(
      m, "vmap",
      +[](At at, F f, T args, const MappedAxes& in, const MappedAxes& out, Count size, const std::string& name) {
        return detail::vmap(f, args, {in, out, size, name}, at);
      });
  define_transform(
      m, "cond", +[](At /*at*/, X predicate, F on_true, F on_false, T args) {
        return detail::cond(predicate, on_true, on_false, args);
      });
  define_transform(
      m, "switch", +[](At /*at*/, X index, const std::vector<Callback>& branches, T args) {
        return detail::switch_(index, std::vector<detail::Function>(branches.begin(), branches.end()), args);
      });
  define_transform(
      m, "scan", +[](At at, F f, T operands, Count length, bool reverse) {
        return detail::scan(f, operands, {length, reverse}, at);
      });
  define_transform(m, "map", +[](At at, F f, T xs, Count batch_size) { return detail::map(f, xs, {batch_size}, at); });
  define_transform(
      m, "associative_scan", +[](At at, F f, T elements, std::int64_t axis, bool reverse) {
        return detail::associative_scan(f, elements, {axis, reverse}, at);
      });
  define_transform(
      m, "while_loop", +[](At at, F condition, F body, T init, Count most) {
        return detail::while_loop(condition, body, init, {most}, at);
      });
  define_transform(
      m, "fori_loop", +[](At /*at*/, X lower, X upper, F body, T init, Count most) {
        return detail::fori_loop(lower, upper, body, init, {most});
      });
}

}  // namespace ramie::python
