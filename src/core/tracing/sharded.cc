#include "core/tracing/sharded.h"

#include <map>
#include <set>

#include "core/tracing/callable.h"
#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/trace.h"

namespace ramie::detail {
namespace {

Shape start_of(const ShardingData& sharding, const Shape& block, int64_t position) {
  Shape start = sharding.block_index(position, std::ssize(block));
  std::ranges::transform(start, block, start.begin(), std::multiplies());
  return start;
}

/// The same in all processes, since they must agree on whether to communicate.
bool is_whole_in_each_process(const ShardingData& sharding) {
  const MeshData& mesh = *sharding.mesh;
  const Shape axes = mesh.axes_in(sharding.varying());
  std::map<int, std::set<int64_t>> blocks;
  for (int64_t position = 0; position < mesh.size(); ++position)
    blocks[mesh.device_ids[position].process].insert(mesh.index_along(axes, position));
  return std::ranges::all_of(blocks,
                             [&](const auto& held) { return std::ssize(held.second) == mesh.size_along(axes); });
}

void copy_block(const Array& x, size_t shard, std::byte* whole) {
  const ShardingData& sharding = *data_of(x).sharding;
  const Shape block = sharding.block_shape(x.shape());
  const Shape start = start_of(sharding, block, sharding.mesh->own[shard]);
  const Shape strides = row_major_strides(x.shape());
  const size_t last = sharding.splits.size() - 1;  // From this axis on, its elements are together in the whole too.
  const size_t run = product(Sizes(block).subspan(last)) * itemsize(x.dtype());
  const std::byte* source = data_of(x).shards[shard]->read();
  for (int64_t row = 0; row < product(Sizes(block).first(last)); ++row) {
    int64_t offset = start[last] * strides[last];
    for (int64_t axis = static_cast<int64_t>(last), rest = row; axis-- > 0; rest /= block[axis])
      offset += (start[axis] + rest % block[axis]) * strides[axis];
    std::copy_n(source + row * run, run, whole + offset * itemsize(x.dtype()));
  }
}

Array gathered_everywhere(const Array& x) {
  ProgramBuilder builder;
  const Operation all{Primitive::to_local, attr::Blocks{ShardingData::intern(*data_of(x).sharding->mesh)}};
  const Vars outputs = builder.add(all, {builder.input(type_of(x))}, Scope::current_location());
  Arrays operands = {x};
  return Callable(builder.finish(outputs))({}, operands)[0];
}

/// The sharding under which each device can run a precompiled kernel on its own shards, if there is one.
const ShardingData* common_sharding(const Operation& op, std::span<const Array> operands) {
  if (is_higher_order(op.primitive) || op.mesh()) return nullptr;
  const ShardingData* common = nullptr;
  for (const Array& x : operands) {
    if (is_sharded(x) && (!common || data_of(x).sharding->is_split())) common = data_of(x).sharding;
  }
  const auto suits = [&](const Array& x) {
    const ArrayData& data = data_of(x);
    const bool may_be_whole = !common->is_split() || x.ndim() == 0;
    if (!data.sharding) return may_be_whole && (data.literal || !storage_of(x)->committed);
    return !data.type.varying() && (data.sharding == common || (may_be_whole && !data.sharding->is_split() &&
                                                                data.sharding->mesh == common->mesh));
  };
  const bool works_on_blocks = !common->is_split() || is_elementwise(op.primitive) || op.primitive == Primitive::move;
  return works_on_blocks && std::ranges::all_of(operands, suits) ? common : nullptr;
}

}  // namespace

Array make_sharded(Type type, const ShardingData& sharding, FunctionRef<Array(size_t)> block_at) {
  auto data = make_recycled<ArrayData>(std::move(type));
  data->sharding = &sharding;
  for (const int64_t position : sharding.mesh->own) {
    Site site({});
    site.device = &state_at(sharding.mesh->device_ids[position]).place(data->type.placement.memory);
    site.committed = true;
    const Array block = assembled(block_at(data->shards.size()));
    const bool is_there =
        !data_of(block).literal && storage_of(block)->committed && &storage_of(block)->device() == site.device;
    data->shards.push_back(is_there ? storage_of(block) : site.copy_of(block));
  }
  return ArrayAccess::wrap(std::move(data));
}

Array cut_up(const Array& whole, const ShardingData& sharding) {
  const Shape block = sharding.block_shape(whole.shape());
  return make_sharded(type_of(whole), sharding, [&](size_t i) {
    const attr::Slice window{start_of(sharding, block, sharding.mesh->own[i]), block, Shape(block.size(), 1)};
    return sharding.is_split() ? bind({Primitive::slice, window}, {whole}) : whole;
  });
}

Array shard_of(const Array& x, size_t i) {
  const ArrayData& data = data_of(x);
  return make_stored(data.type.with_shape(data.sharding->block_shape(x.shape())).with_varying({}), data.shards[i]);
}

Array assembled(const Array& x) {
  const ShardingData* sharding = data_of(x).sharding;
  if (!sharding) return x;
  if (type_of(x).varying()) fail("{} differs from device to device, so it has no one value", type_name(x));
  if (!sharding->is_split()) return shard_of(x, 0);
  if (!is_whole_in_each_process(*sharding)) return shard_of(gathered_everywhere(x), 0);
  StoragePtr whole = Storage::allocate(default_device().place(type_of(x).placement.memory), type_of(x).bytes());
  for (size_t i = 0; i < data_of(x).shards.size(); ++i) copy_block(x, i, whole->memory()->data());
  return make_stored(Type(type_of(x)), std::move(whole));
}

Array assembled_to_last(const Array& x) {
  static std::mutex mutex;
  const ArrayData& data = data_of(x);
  if (!data.sharding) return x;
  data.shards[0]->memory();  // Throws if it was donated.
  std::unique_lock lock(mutex);
  if (!data.exported_copy) {
    lock.unlock();
    const Array whole = assembled(x);
    lock.lock();
    if (!data.exported_copy) data.exported_copy = ArrayAccess::handle(whole);
  }
  return ArrayAccess::wrap(data.exported_copy);
}

Arrays run_on_mesh(const Operation& op, std::span<const Array> operands) {
  Arrays all(operands.begin(), operands.end());
  if (is_effect(op.primitive)) {
    std::ranges::transform(operands, all.begin(), assembled);
    return bind_all(op, all);
  }
  if (const ShardingData* sharding = common_sharding(op, operands)) {
    Arrays blocks;
    while (blocks.size() < sharding->mesh->own.size()) {
      for (size_t i = 0; i < all.size(); ++i)
        all[i] = is_sharded(operands[i]) ? shard_of(operands[i], blocks.size()) : operands[i];
      blocks.append(bind_all(op, all));
    }
    const Type whole = type_of(blocks[0]).with_shape(sharding->whole_shape(blocks[0].shape()));
    return {make_sharded(whole, *sharding, [&](size_t i) { return blocks[i]; })};
  }
  return run_compiled(op, operands);
}

}  // namespace ramie::detail
