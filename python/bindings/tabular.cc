#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <ramie/tabular.h>

#include <sstream>

#include "convert.h"

namespace ramie::python {

using namespace tabular;

namespace {

/// Sets the fields for which the dictionary has keys, and refuses any other key.
class Keywords {
 public:
  explicit Keywords(nb::handle given) : rest_(nb::cast<nb::dict>(given.attr("copy")())) {}

  template <class T>
  Keywords& operator()(const char* name, T& field) {
    if (rest_.contains(name)) field = from_python<T>(rest_.attr("pop")(name), {});
    return *this;
  }
  void finish() const {
    for (const auto [name, value] : rest_)
      throw nb::type_error((std::string("there is no option ") + nb::repr(name).c_str()).c_str());
  }

 private:
  nb::dict rest_;
};

}  // namespace

template <>
Frame from_python(nb::handle object, SourceLocation /*where*/) {
  const nb::object capsule = object.attr("__arrow_c_stream__")();
  auto* stream = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream"));
  if (!stream) throw nb::python_error();
  return released([&] { return Frame(stream); });
}

template <>
Logs from_python(nb::handle object, SourceLocation /*where*/) {
  Logs logs;
  Keywords{object}("files", logs.files)("frame", logs.frame)("format", logs.format)("columns", logs.columns)(
      "has_header", logs.has_header)("decimal", logs.decimal)("max_bad_rows", logs.max_bad_rows)
      .finish();
  return logs;
}

template <>
TrainOptions from_python(nb::handle object, SourceLocation /*where*/) {
  TrainOptions o;
  Keywords set(object);
  set("logs", o.logs)("valid", o.valid)("out", o.out)("label", o.labels)("positive", o.positive)("weight", o.weight)(
      "time", o.time);
  set("ignore", o.ignore)("number", o.numbers)("category", o.categories)("bag", o.bags)("timestamp", o.timestamps);
  set("user", o.user)("item", o.item)("history", o.history)("history_from", o.history_from)("init_from", o.init_from);
  set("model", o.model)("width", o.width)("batch", o.batch)("epochs", o.epochs)("learning_rate", o.learning_rate)(
      "max_ids", o.max_ids);
  set("seed", o.seed)("device", o.device)("devices", o.devices)("sharding", o.sharding)("tables_on_disk",
                                                                                        o.tables_on_disk);
  set("rebalance_every", o.rebalance_every)("checkpoint_every", o.checkpoint_every)("resume", o.resume)("overwrite",
                                                                                                        o.overwrite)
      .finish();
  return o;
}

namespace {

/// Calls `work(listener)` without the GIL. What Python raises meanwhile, as at Ctrl-C, stops it and is raised again.
auto listening(nb::handle progress, nb::handle warning, const auto& work) {
  std::optional<nb::python_error> raised;
  const auto tell = [&](nb::handle hearer) {
    return [&raised, hearer](const std::string& line) {
      const Gil gil;
      try {
        if (!hearer.is_none() && !raised)
          hearer(nb::bytes(line.data(), line.size()).attr("decode")("utf-8", "replace"));
      } catch (nb::python_error& error) {
        raised.emplace(std::move(error));
      }
    };
  };
  const Listener listener{tell(progress), tell(warning), [&] {
                            const Gil gil;
                            if (!raised && PyErr_CheckSignals() != 0) raised.emplace();
                            return raised.has_value();
                          }};
  try {
    auto result = released([&] { return work(listener); });
    if (!raised) return result;
  } catch (const Interrupted&) {
    if (!raised) throw;
  }
  throw *std::move(raised);
}

template <class Model>
nb::class_<Model> bind_model(nb::module_& m, const char* name) {
  using Path = const std::filesystem::path&;
  return nb::class_<Model>(m, name)
      .def("__init__", [](Model* self, Path folder) { released([&] { return new (self) Model(folder); }); })
      .def("save", [](const Model& self, Path folder) { released([&] { self.save(folder); }); });
}

}  // namespace

void bind_tabular(nb::module_& m) {
  using Path = const std::filesystem::path&;
  m.def(
      "train_on_logs",
      [](const nb::dict& options, const nb::object& progress, const nb::object& warning) {
        listening(progress, warning, [own = from_python<TrainOptions>(options, {})](const Listener& listener) {
          return train(own, listener), true;
        });
      },
      nb::arg(), nb::arg().none(), nb::arg());
  m.def("evaluate_on_logs",
        [](Path model, const nb::dict& logs, std::int64_t k, bool keep_seen, const nb::object& warning) {
          return listening(nb::none(), warning, [&, own = from_python<Logs>(logs, {})](const Listener& listener) {
            return to_json(evaluate(model, own, {k, keep_seen}, listener));
          });
        });
  m.def("inspect_model", [](Path model, const nb::dict& logs, const nb::object& warning) {
    const Inspection found = listening(nb::none(), warning, [&, own = from_python<Logs>(logs, {})](const Listener& l) {
      return inspect(model, own, l);
    });
    return nb::make_tuple(found.text, found.html, found.importance);
  });
  m.def("embeddings_as_json",
        [](Path model, const std::string& column, const nb::dict& ids, const nb::object& warning) {
          return listening(nb::none(), warning, [&, own = from_python<Logs>(ids, {})](const Listener& listener) {
            std::ostringstream lines;
            write_embeddings(model, column, own, {lines, true}, listener);
            return std::move(lines).str();
          });
        });
  m.def("quantize_model", [](Path model, Path out, int bits, bool overwrite) {
    released([&] { quantize(model, out, {bits, overwrite}); });
  });
  m.def("export_model", [](Path model, Path directory, const nb::dict& options) {
    LibraryOptions o{directory};
    Keywords set(options);
    set("name", o.name)("target", o.target)("embed_weights", o.embed_weights);
    set("rows", o.rows)("text_bytes", o.text_bytes)("bag_items", o.bag_items).finish();
    return released([&] { return export_library(model, o); });
  });
  m.def("list_cell", [](const std::vector<std::string>& items) { return list_cell(items); });
  bind_model<Predictor>(m, "Predictor")
      .def_prop_ro("columns", &Predictor::columns)
      .def_prop_ro("labels", &Predictor::labels)
      .def_prop_ro("positive", &Predictor::positive)
      .def_prop_ro("decimal_mark", &Predictor::decimal_mark)
      .def("predict", [](const Predictor& self,
                         const std::vector<Row>& rows) { return released([&] { return self.predict(rows); }); })
      .def("predict_frame", [](const Predictor& self, nb::handle frame, const nb::object& warning) {
        const std::vector<float> all = listening(
            nb::none(), warning,
            [&, own = from_python<Frame>(frame, {})](const Listener& listener) { return self.predict(own, listener); });
        return nb::bytearray(all.data(), all.size() * sizeof(float));
      });
  bind_model<Recommender>(m, "Recommender")
      .def("recommend",
           [](const Recommender& self, const std::vector<std::string>& users, std::int64_t k, bool keep_seen) {
             std::vector<std::vector<std::pair<std::string, float>>> all;
             for (const auto& best : released([&] { return self.recommend(users, {k, keep_seen}); })) {
               all.emplace_back();
               for (const auto& [item, score] : best) all.back().emplace_back(item, score);
             }
             return all;
           });
}

}  // namespace ramie::python
