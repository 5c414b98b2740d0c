#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <ramie/tabular.h>

#include "convert.h"

namespace ramie::python {

void bind_tabular(nb::module_& m) {
  using tabular::Predictor;
  nb::class_<Predictor>(m, "Predictor")
      .def("__init__",
           [](Predictor* self, const std::filesystem::path& folder) {
             released([&] { return new (self) Predictor(folder); });
           })
      .def_prop_ro("columns", &Predictor::columns)
      .def_prop_ro("positive", &Predictor::positive)
      .def_prop_ro("decimal_mark", &Predictor::decimal_mark)
      .def("predict", [](const Predictor& self, const std::vector<tabular::Row>& rows) {
        return released([&] { return self.predict(rows); });
      });
}

}  // namespace ramie::python
