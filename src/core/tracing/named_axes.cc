#include "core/tracing/named_axes.h"

#include <fmt/ranges.h>

namespace ramie::detail {
namespace {

thread_local const NamedAxes* innermost_axes = nullptr;

}  // namespace

NamedAxes::NamedAxes(const MeshData& mesh, Varying unchecked, std::vector<DeviceId> pool)
    : outer_(innermost_axes), mesh_(&mesh), pool_(std::move(pool)) {
  unchecked_ = unchecked_ | unchecked;
  key_ += fmt::format("mesh {} {} {};", fmt::ptr(&mesh), unchecked.axes, pool_.size());
  for (const DeviceId id : pool_) key_ += fmt::format("{} {} {};", id.process, id.device, id.kind);
  innermost_axes = this;
}

NamedAxes::NamedAxes(std::string name, int64_t size, Array index)
    : outer_(innermost_axes),
      pool_(pool().begin(), pool().end()),
      name_(std::move(name)),
      size_(size),
      index_(std::move(index)) {
  key_ += fmt::format("vmap {} {} {};", size, name_.size(), name_);
  innermost_axes = this;
}

NamedAxes::~NamedAxes() { innermost_axes = outer_; }

NamedAxes::Axis NamedAxes::find(const std::string& name) {
  std::vector<std::string> known;
  for (const NamedAxes* each = innermost_axes; each; each = each->outer_) {
    if (each->index_.defined()) {
      if (each->name_ == name) return {each->size_, 0, each->index_};
      known.push_back(each->name_);
      continue;
    }
    const MeshData* inherited = each->outer_ ? each->outer_->mesh_ : nullptr;
    for (int64_t axis = std::ssize(each->mesh_->sizes); axis-- > (inherited ? std::ssize(inherited->sizes) : 0);) {
      if (each->mesh_->names[axis].empty()) continue;
      if (known.emplace_back(each->mesh_->names[axis]) == name) return {each->mesh_->sizes[axis], axis};
    }
  }
  if (known.empty())
    fail(R"(there is no axis "{}" here; name one in shard_map's mesh, or with the axis_name of pmap or vmap)", name);
  fail(R"(there is no axis "{}" here; the axes are {})", name, fmt::join(known, ", "));
}

const MeshData* NamedAxes::mesh() { return innermost_axes ? innermost_axes->mesh_ : nullptr; }
Varying NamedAxes::unchecked() { return innermost_axes ? innermost_axes->unchecked_ : Varying(); }
std::span<const DeviceId> NamedAxes::pool() {
  return innermost_axes ? std::span(innermost_axes->pool_) : std::span<const DeviceId>();
}
std::string_view NamedAxes::key() { return innermost_axes ? std::string_view(innermost_axes->key_) : ""; }

}  // namespace ramie::detail
