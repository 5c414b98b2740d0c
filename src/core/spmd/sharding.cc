#include <set>

#include "core/spmd/mesh.h"
#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/mesh_call.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/sharded.h"
#include "core/tracing/trace.h"
#include "ramie/ops/layout.h"

namespace ramie {

using namespace detail;

namespace {

std::vector<Slice> slices_for(const Shape& block_index, const Shape& block) {
  std::vector<Slice> index;
  for (size_t i = 0; i < block.size(); ++i)
    index.push_back({block_index[i] * block[i], (block_index[i] + 1) * block[i]});
  return index;
}

void require_untraced() {
  if (Trace::current()) fail("a traced function cannot make an array from local data; pass it one");
}

constexpr auto the_array = [] { return std::string("the array"); };

}  // namespace

Array detail::put_on_mesh(const Array& x, const NamedSharding& sharding, const std::string& path,
                          SourceLocation where) {
  const Scope scope("device_put", where);
  if (NamedAxes::mesh()) fail("inside shard_map or pmap an array is one device's, and cannot be sharded");
  const MeshData& mesh = data_of(sharding.mesh);
  const ShardingData& wanted =
      resolve(mesh, sharding.spec, type_of(x), [&] { return path.empty() ? the_array() : path; });
  if (data_of(x).sharding == &wanted || type_of(x).resource) return x;
  if (Trace::current() || is_sharded(x)) {
    const auto there_and_back = [&](const Arrays& inputs) {
      const Array block = bind({Primitive::to_local, attr::Blocks{&wanted}}, {inputs[0]});
      return Arrays{bind({Primitive::to_global, attr::Blocks{&wanted}}, {block})};
    };
    return bind({Primitive::call, {}, {trace_program({type_of(x)}, there_and_back)}}, {x});
  }
  if (mesh.spans_processes()) {
    const Digests elements = {digest_of_elements(x)};
    const CollectiveCall joint(hash_combine(digest_of(type_name(x) + wanted.to_string()), digest_of_mesh(mesh)));
    require_same_everywhere(joint, elements, {type_of(x)});
  }
  return cut_up(x, wanted);
}

std::optional<NamedSharding> sharding_of(const Array& x) {
  const ShardingData* sharding = data_of(x).sharding;
  if (!sharding) return {};
  NamedSharding named{mesh_from(*sharding->mesh)};
  for (const Shape& axes : sharding->splits) {
    AxisNames& names = named.spec.splits.emplace_back();
    for (const int64_t axis : axes) names.list.push_back(sharding->mesh->names[axis]);
  }
  return named;
}

std::vector<Shard> addressable_shards(const Array& x, SourceLocation where) {
  const Scope scope("addressable_shards", where);
  const ShardingData* sharding = data_of(x).sharding;
  if (!sharding) return {{x.device(), slices_for(Shape(x.ndim(), 0), x.shape()), x}};
  std::vector<Shard> shards;
  for (const int64_t position : sharding->mesh->own) {
    const Array data = shard_of(x, shards.size());
    shards.push_back({device_at(sharding->mesh->device_ids[position]),
                      slices_for(sharding->block_index(position, x.ndim()), data.shape()), data});
  }
  return shards;
}

Array make_array_from_callback(const Shape& shape, const NamedSharding& sharding,
                               const std::function<Array(const std::vector<Slice>&)>& block_at, SourceLocation where) {
  const Scope scope("make_array_from_callback", where);
  require_untraced();
  check_size({uint8, shape});
  const ShardingData& wanted = resolve(data_of(sharding.mesh), sharding.spec, {.shape = shape}, the_array);
  const Shape block = wanted.block_shape(shape);
  std::vector<Shape> indices;
  Arrays blocks;
  for (const int64_t position : wanted.mesh->own) {
    const Shape index = wanted.block_index(position, std::ssize(shape));
    const auto same = std::ranges::find(indices, index);  // Copies of a block must be equal.
    Array made = same != indices.end() ? blocks[same - indices.begin()] : Array();
    if (!made.defined()) {
      const Scope callback("make_array_from_callback", where, Scope::Kind::user_code);
      made = block_at(slices_for(index, block));
    }
    if (const Type expected{blocks.empty() ? made.dtype() : blocks[0].dtype(), block};
        made.shape() != block || made.dtype() != expected.dtype)
      fail("a block must be {}, but the function gives {}", detail::to_string(expected), type_name(made));
    blocks.push_back(detail::device_put(made, device_at(wanted.mesh->device_ids[position]), where));
    indices.push_back(index);
  }
  return make_sharded({blocks[0].dtype(), shape}, wanted, [&](size_t own) { return blocks[own]; });
}

Array make_array_from_process_local_data(const NamedSharding& sharding, const Operand& local) {
  const Scope scope("make_array_from_process_local_data", local.where);
  require_untraced();
  const ShardingData& wanted = resolve(data_of(sharding.mesh), sharding.spec, type_of(local), the_array, true);
  const MeshData& mesh = *wanted.mesh;
  std::vector<std::set<int64_t>> held(local.ndim());
  Shape block;
  for (int64_t axis = 0; axis < local.ndim(); ++axis) {
    for (const int64_t position : mesh.own) held[axis].insert(mesh.index_along(wanted.axes_for(axis), position));
    if (local.shape(axis) % std::ssize(held[axis]) != 0)
      fail("axis {} of {} does not divide into this process's {} blocks", axis, type_name(local), held[axis].size());
    block.push_back(local.shape(axis) / std::ssize(held[axis]));
  }
  return make_sharded({local.dtype(), wanted.whole_shape(block)}, wanted, [&](size_t own) {
    Shape index = wanted.block_index(mesh.own[own], local.ndim());
    for (int64_t axis = 0; axis < local.ndim(); ++axis)
      index[axis] = std::distance(held[axis].begin(), held[axis].find(index[axis]));
    const std::vector<Slice> slices = slices_for(index, block);
    return local[std::vector<Index>(slices.begin(), slices.end())];
  });
}

}  // namespace ramie
