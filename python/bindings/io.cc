#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <ramie/io.h>

#include "transforms.h"

namespace ramie::python {

void bind_io(nb::module_& m) {
  using Path = const std::filesystem::path&;
  const nb::exception<io::FileError> error(m, "FileError", nb::make_tuple(m.attr("Error"), nb::handle(PyExc_OSError)));
  define_transform(
      m, "save", +[](At at, Path file, const Tree& tree, const io::Metadata& metadata) {
        detail::save(file, tree, metadata, at);
        return Tree::sequence({});
      });
  define_transform(m, "load", +[](At at, Path file, const Tree& like) { return detail::load_tree(file, like, at); });
  define(m, "load_arrays", io::load_arrays);
  define(m, "load_named", io::load_named);
  define(m, "load_npz", io::load_npz);
  define(m, "load_metadata", io::load_metadata);
  define(m, "save_npy", io::save_npy);
  define(m, "load_npy", io::load_npy);
}

}  // namespace ramie::python
