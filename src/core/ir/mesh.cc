#include "core/ir/mesh.h"

#include <fmt/ranges.h>

#include "core/base/intern.h"
#include "core/ir/operation.h"

namespace ramie::detail {
namespace {

std::vector<int64_t> ordered(Sizes sizes) { return {sizes.begin(), sizes.end()}; }

}  // namespace

const MeshData* MeshData::intern(MeshData mesh) {
  std::tuple key{mesh.names, ordered(mesh.sizes), mesh.device_ids, ordered(mesh.own)};
  return interned(std::move(key), std::move(mesh));
}

Varying MeshData::varying(Sizes axes) const {
  Varying set;
  for (const int64_t axis : axes) set = set | Varying{MeshAxes{1} << axis, this};
  return set;
}

Shape MeshData::axes_in(Varying varying) const {
  Shape axes;
  for (int64_t axis = std::ssize(sizes); axis-- > 0;) {
    if (varying.axes >> axis & 1) axes.push_back(axis);
  }
  return axes;
}

int64_t MeshData::index_along(Sizes axes, int64_t position) const {
  int64_t index = 0;
  for (const int64_t axis : axes)
    index = index * sizes[axis] + position / product(Sizes(sizes).first(axis)) % sizes[axis];
  return index;
}

int64_t MeshData::moved_along(Sizes axes, int64_t position, int64_t index) const {
  for (size_t i = axes.size(); i-- > 0; index /= sizes[axes[i]])
    position +=
        (index % sizes[axes[i]] - index_along(axes.subspan(i, 1), position)) * product(Sizes(sizes).first(axes[i]));
  return position;
}

std::string MeshData::names_of(Sizes axes) const {
  std::vector<std::string_view> each;
  for (const int64_t axis : axes) each.push_back(names[axis].empty() ? "pmap's axis" : std::string_view(names[axis]));
  return each.size() == 1 ? std::string(each[0]) : fmt::format("({})", fmt::join(each, ", "));
}

const ShardingData* ShardingData::intern(const MeshData& mesh, std::vector<Shape> splits) {
  while (!splits.empty() && splits.back().empty()) splits.pop_back();
  std::vector<std::vector<int64_t>> key;
  std::ranges::transform(splits, std::back_inserter(key), ordered);
  return interned(std::pair{&mesh, std::move(key)}, ShardingData{&mesh, std::move(splits)});
}

Varying ShardingData::varying() const {
  Varying all;
  for (const Shape& axes : splits) all = all | mesh->varying(axes);
  return all;
}

Shape ShardingData::block_shape(Shape whole) const {
  for (size_t i = 0; i < splits.size(); ++i) whole[i] /= mesh->size_along(splits[i]);
  return whole;
}

Shape ShardingData::whole_shape(Shape block) const {
  for (size_t i = 0; i < splits.size(); ++i) block[i] *= mesh->size_along(splits[i]);
  return block;
}

Shape ShardingData::block_index(int64_t position, int64_t rank) const {
  Shape index(rank, 0);
  for (size_t i = 0; i < splits.size(); ++i) index[i] = mesh->index_along(splits[i], position);
  return index;
}

std::string ShardingData::to_string() const {
  std::vector<std::string> each;
  for (const Shape& axes : splits) each.push_back(axes.empty() ? "None" : mesh->names_of(axes));
  return fmt::format("P({})", fmt::join(each, ", "));
}

Shape Peers::of(int64_t position) const {
  const auto is_own = [&](const Shape& group) { return contains(group, mesh->index_along(axes, position)); };
  Shape peers = groups.empty() ? range(0, size()) : *std::ranges::find_if(groups, is_own);
  for (int64_t& peer : peers) peer = mesh->moved_along(axes, position, peer);
  return peers;
}

std::string Peers::to_string() const {
  std::string text = mesh->names_of(axes);
  for (const Shape& group : groups) text += detail::to_string(group);
  return text;
}

size_t Peers::hash() const {
  size_t seed = groups.size();
  for (const int64_t axis : axes) seed = hash_combine(seed, axis);
  return seed;
}

}  // namespace ramie::detail
