#include <ramie/spmd.h>

#include "transforms.h"

// Meshes, sharded arrays, collectives, and the transforms over devices.

namespace ramie::python {
namespace {

using X = const Operand&;
using Names = const AxisNames&;
using Groups = const AxisIndexGroups&;

nb::tuple to_slices(const std::vector<Slice>& index) {
  nb::list slices;
  for (const Slice& slice : index) slices.append(nb::slice(*slice.start, *slice.stop));
  return nb::tuple(slices);
}

void bind_meshes(nb::module_& m) {
  nb::class_<Mesh>(m, "Mesh")
      .def_prop_ro("shape", [](Mesh mesh) { return from_shape(mesh.shape()); })
      .def_prop_ro("axis_names", &Mesh::axis_names)
      .def_prop_ro("devices", &Mesh::devices)
      .def(
          "__eq__", [](Mesh a, Mesh b) { return a == b; }, nb::is_operator())
      .def("__hash__", &Mesh::size);
  define(
      m, "mesh_of", +[](const Shape& shape, Names names, const std::vector<Device>& all, At at) {
        return Mesh(shape, names, all, at);
      });
  define(m, "make_mesh", make_mesh);
  define(m, "process_index", process_index);
  define(m, "process_count", process_count);
  define(m, "join_processes", distributed::initialize);
  define(m, "barrier", distributed::barrier);
}

void bind_sharded_arrays(nb::module_& m) {
  define(m, "put_on_mesh", detail::put_on_mesh);
  define(m, "make_array_from_process_local_data", make_array_from_process_local_data);
  m.def("make_array_from_callback", [](nb::handle shape, nb::handle sharding, nb::handle callback) {
    const auto block_at = [&](const std::vector<Slice>& index) {
      const Gil gil;
      return to_array(callback(to_slices(index)));
    };
    return released([&, sizes = to_shape(shape), how = from_python<NamedSharding>(sharding, {}), at = user_line()] {
      return make_array_from_callback(sizes, how, block_at, at);
    });
  });
  m.def("sharding_of", [](const Array& x) -> nb::object {
    const std::optional<NamedSharding> sharding = sharding_of(x);
    if (!sharding) return nb::none();
    nb::list splits;
    for (Names names : sharding->spec.splits) splits.append(nb::tuple(nb::cast(names.list)));
    return nb::make_tuple(Mesh(sharding->mesh), splits);
  });
  m.def("addressable_shards", [](const Array& x) {
    nb::list shards;
    for (Shard& shard : released([&, at = user_line()] { return addressable_shards(x, at); }))
      shards.append(nb::make_tuple(Device(shard.device), to_slices(shard.index), std::move(shard.data)));
    return shards;
  });
}

void bind_collectives(nb::module_& m) {
  using std::int64_t;
  nb::enum_<detail::Combine>(m, "Combine")
      .value("sum", detail::Combine::sum)
      .value("mean", detail::Combine::mean)
      .value("max", detail::Combine::max)
      .value("min", detail::Combine::min);
  define(m, "reduce_over", detail::reduce_over);
  define(m, "axis_index", axis_index);
  define(m, "axis_size", axis_size);
  define(m, "pvary", pvary);
  define(m, "ppermute", ppermute);
  define(
      m, "all_gather", +[](X x, Names axes, int64_t axis, bool tiled, Groups groups) {
        return all_gather(x, axes, {axis, tiled, groups});
      });
  define(
      m, "psum_scatter", +[](X x, Names axes, int64_t axis, bool tiled, Groups groups) {
        return psum_scatter(x, axes, {axis, tiled, groups});
      });
  define(
      m, "all_to_all", +[](X x, Names axes, int64_t split, int64_t concat, bool tiled, Groups groups) {
        return all_to_all(x, axes, {split, concat, tiled, groups});
      });
  define(
      m, "ragged_all_to_all",
      +[](X x, A output, A offsets, A sizes, A new_offsets, A new_sizes, Names axes, Groups groups) {
        return ragged_all_to_all(x, output, {offsets, sizes, new_offsets, new_sizes}, axes, groups);
      });
}

}  // namespace

void bind_spmd(nb::module_& m) {
  using F = const Callback&;
  using T = const Tree&;
  bind_meshes(m);
  bind_sharded_arrays(m);
  bind_collectives(m);
  define_transform(
      m, "shard_map", +[](At at, F f, T args, const Specs& in, const Specs& out, Mesh mesh, bool check_vma) {
        return detail::shard_map(f, args, {mesh, in, out, check_vma}, at);
      });
  define_transform(
      m, "map_over_devices",
      +[](At at, F f, T args, const MappedAxes& in, const MappedAxes& out, const std::string& name,
          const std::vector<Device>& pool) { return detail::map_over_devices(f, args, {name, in, out, pool}, at); });
}

}  // namespace ramie::python
