#include <nanobind/stl/map.h>
#include <ramie/nn/transforms.h>

#include "transforms.h"

// Variables, filters, what works on any module, and the lifted transforms.

namespace ramie::python {
namespace {

using T = const Tree&;
using F = const Callback&;
using Filter = const nn::Filter&;
using detail::Label;

void bind_variables(nb::module_& m) {
  nb::enum_<nn::Role>(m, "Role")
      .value("param", nn::Role::param)
      .value("state", nn::Role::state)
      .value("rng", nn::Role::rng);
  const auto with = [](bool Label::* flag) {
    return [flag](const HeldLabel& self, bool value, std::string path) {
      return HeldLabel{with_flag(*self.label, flag, value, std::move(path))};
    };
  };
  nb::class_<HeldLabel>(m, "Label")
      .def("__init__",
           [](HeldLabel* self, nn::Role role, const std::string& collection) {
             new (self)
                 HeldLabel{role == nn::Role::param ? detail::param_label() : std::make_shared<Label>(role, collection)};
           })
      .def_prop_ro("role", [](const HeldLabel& self) { return self.label->role; })
      .def_prop_ro("collection", [](const HeldLabel& self) { return self.label->collection; })
      .def_prop_ro("frozen", [](const HeldLabel& self) { return self.label->frozen; })
      .def("with_frozen", with(&Label::frozen))
      .def("with_collecting", with(&Label::collecting));

  m.def("current_call", detail::current_call);
  define(
      m, "as_stored", +[](const Array& value, const std::optional<Array>& before, At at) {
        return detail::as_stored(value, before.value_or(Array()), at);
      });
  m.def(
      "note_write",
      [](const HeldLabel& held, detail::CallId born, detail::CallId made, const std::optional<Array>& before,
         const Array& after, const nb::callable& find_path) {
        const auto path = [&] { return nb::cast<std::string>(find_path()); };
        detail::note_write(*held.label, {born, made}, before.value_or(Array()), after, path, user_line());
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  m.def("require_same_type",
        [](const HeldLabel& held, const Array& before, const Array& after, const nb::callable& find_path) {
          const auto path = [&] { return nb::cast<std::string>(find_path()); };
          detail::require_same_type(*held.label, before, after, path, user_line());
        });
  define(m, "stream_key", detail::stream_key);
  define(
      m, "drawn_key", +[](const std::optional<Array>& key, const std::optional<Array>& count, At at) {
        return detail::drawn_key({key.value_or(Array()), at}, count.value_or(Array()));
      });
  define(
      m, "with_sown", +[](const HeldLabel& held, const std::optional<Array>& sown, const Operand& value) {
        const Array all = detail::with_sown(*held.label, sown.value_or(Array()), value);
        return all.defined() ? std::optional(all) : std::nullopt;
      });
}

void bind_filters(nb::module_& m) {
  nb::class_<nn::Filter>(m, "Filter", "Chooses variables by role, collection or path. Filters combine with |, & and ~.")
      .def(nb::init<>())
      .def(nb::init<nn::Role>())
      .def("_matches", [](Filter self, nn::Role role, const std::string& collection,
                          const std::string& path) { return self.matches(role, collection, path); })
      .def("_or", [](Filter a, Filter b) { return a | b; })
      .def("_and", [](Filter a, Filter b) { return a & b; })
      .def("__invert__", [](Filter self) { return ~self; })
      .def(
          "__eq__", [](Filter a, Filter b) { return a == b; }, nb::is_operator())
      .def("__hash__", [](Filter self) { return std::hash<std::string>()(self.to_string()); })
      .def("__repr__", &nn::Filter::to_string);
  m.def("collection", nn::collection, nb::arg("name"), "The states of a collection, or the streams of that name.");
  m.def("path", nn::path, nb::arg("pattern"),
        "What is at or under the paths that match a shell pattern, such as `*.bias`.");
}

void bind_parts(nb::module_& m) {
  m.def("variable_paths", detail::variable_paths);
  m.def("choose_variables", [](const Structure& structure, Filter filter, bool frozen) {
    return detail::choose_variables(structure, filter, frozen ? "nn.freeze" : "nn.unfreeze", user_line());
  });
  define_transform(
      m, "chosen_arrays", +[](At at, T module, Filter filter) { return detail::chosen_arrays(module, filter, at); });
  define_transform(
      m, "chosen_part", +[](At /*at*/, T module, Filter filter) { return detail::chosen_part(module, filter); });
  define_transform(m, "merge", +[](At at, T first, T second) { return detail::merge(first, second, at); });
  define_transform(
      m, "stack_modules",
      +[](At at, const std::vector<Tree>& modules, Filter once) { return detail::stack_modules(modules, once, at); });
  define_transform(
      m, "reseeded", +[](At /*at*/, T module, const Operand& seed) { return detail::reseeded(module, seed); });
  define_transform(m, "summary", +[](At /*at*/, T module) { return detail::summary(module); });
}

void bind_lifting(nb::module_& m) {
  using Count = std::optional<std::int64_t>;
  nb::class_<detail::JitCache>(m, "Traces")
      .def(nb::init<>())
      .def("replay", [](detail::JitCache& traces, nb::handle method, nb::handle args) {
        Tree arguments = flatten(args);
        return unflatten(released(
            [&, at = user_line()] { return detail::replay(traces, Callback{method}, std::move(arguments), at); }));
      });
  m.def("write_back", [](nb::handle changes, const nb::list& variables, nb::handle arguments) {
    std::vector<const void*> identities;
    for (const nb::handle variable : variables) identities.push_back(variable.ptr());
    const auto write = [&](std::size_t i, const Array& change, detail::FunctionRef<std::string()> path) {
      variables[i].attr("_write")(change, nb::cpp_function([path] { return path(); }));
    };
    const SourceLocation at = user_line();
    detail::write_back(
        from_python<nn::Changes>(changes, at), identities, [&] { return flatten(arguments).structure; }, write, at);
  });
  define_transform(
      m, "lifted_vmap",
      +[](At at, F f, T args, Filter shared, Filter split, const MappedAxes& in, const MappedAxes& out, Count size,
          const std::string& name) { return detail::lifted_vmap({shared, split, in, out, size, name}, f, args, at); });
  define_transform(
      m, "lifted_shard_map",
      +[](At at, F f, T args, Mesh mesh, const std::vector<nn::Filter>& filters,
          const std::vector<PartitionSpec>& specs, const Specs& in, const Specs& out,
          const std::optional<AxisNames>& stream_axes, bool check_vma) {
        nn::ShardMapOptions options{mesh, {}, in, out, stream_axes, check_vma};
        for (std::size_t i = 0; i < filters.size(); ++i) options.variables.emplace_back(filters[i], specs[i]);
        return detail::lifted_shard_map(options, f, args, at);
      });
  define_transform(
      m, "lifted_scan",
      +[](At at, F f, T args, Filter shared, Filter split, Filter carried, const MappedAxes& in, int out, Count length,
          bool reverse) {
        return detail::lifted_scan({shared, split, carried, in, out, length, reverse}, f, args, at);
      });
  define_transform(
      m, "lifted_precision",
      +[](At at, F f, T args, DType dtype) { return detail::lifted_precision(dtype, f, args, at); });
  define_transform(
      m, "lifted_value_and_grad", +[](At at, F f, T args, const Shape& argnums, bool aux) {
        return detail::lifted_value_and_grad({argnums, aux}, f, args, at);
      });
  define_transform(
      m, "lifted_cond", +[](At /*at*/, const Operand& predicate, F on_true, F on_false, T args) {
        return detail::lifted_cond(predicate, on_true, on_false, args);
      });
}

}  // namespace

void bind_modules(nb::module_& m) {
  bind_variables(m);
  bind_filters(m);
  bind_parts(m);
  bind_lifting(m);
}

}  // namespace ramie::python
