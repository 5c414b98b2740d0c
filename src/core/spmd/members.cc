#include "core/spmd/members.h"

#include <fmt/ranges.h>

#include "core/ops/promotion.h"
#include "core/tracing/varying.h"
#include "ramie/debug.h"

namespace ramie::detail {
namespace {

void require_partition(const AxisIndexGroups& groups, int64_t extent) {
  Shape all;
  for (const Shape& group : groups) all.append(group);
  std::ranges::sort(all);
  if (all != range(0, extent) || std::ranges::count(groups, groups[0].size(), &Shape::size) != std::ssize(groups))
    fail("the groups must be equally large, and have each index below {} once, but are {}", extent, groups);
}

/// A literal stays one, so that psum(1, axis) can be read as a size.
Array times(const Array& x, int64_t copies) {
  const auto& literal = data_of(x).literal;
  if (!literal || is_complex(x.dtype())) return x * make_literal(Scalar::of(copies), x.dtype(), x.weak());
  return make_literal(is_floating(x.dtype()) ? Scalar::of(literal->exact.as<double>() * static_cast<double>(copies))
                                             : Scalar::of(literal->exact.as<int64_t>() * copies),
                      x.dtype(), x.weak());
}

Array slice_at(const Array& x, const Array& index, int64_t axis = 0) {
  return bind({Primitive::gather, attr::Gather{axis}}, {x, index});
}

}  // namespace

std::vector<Members> Members::each(const AxisNames& names, const AxisIndexGroups& groups) {
  std::vector<Members> all(1);
  for (const std::string& name : names.list) {
    if (std::ranges::count(names.list, name) > 1) fail(R"(the axis "{}" is named twice)", name);
    const NamedAxes::Axis axis = NamedAxes::find(name);
    Members& group = axis.index.defined() ? all.emplace_back() : all[0];
    group.element_ = axis.index;
    group.extent_ *= axis.size;
    group.peers_.axes.push_back(axis.number);
  }
  if (all[0].peers_.axes.empty()) all.erase(all.begin());
  if (groups.empty()) return all;
  if (all.size() != 1) fail("groups are of the axes of a mesh, or of one vmap");
  require_partition(groups, all[0].extent_);
  all[0].peers_.groups = groups;
  return all;
}

Members Members::single(const AxisNames& names, const AxisIndexGroups& groups) {
  std::vector<Members> all = each(names, groups);
  if (all.size() != 1) fail("this works over axes of a mesh, or over that of one vmap, not over {}", names.list);
  return std::move(all[0]);
}

Array Members::across(const Array& x, bool sums) const {
  return bind({Primitive::across_batch, attr::AcrossBatch{extent_, sums}}, {x, element_});
}

Array Members::look_up_own(FunctionRef<Shape(const Shape&, int64_t)> entry) const {
  const int64_t width = std::ssize(entry(peers_.groups[0], 0));
  std::vector<std::int32_t> table(extent_ * width);
  for (const Shape& group : peers_.groups) {
    for (int64_t i = 0; i < size(); ++i) std::ranges::copy(entry(group, i), table.begin() + group[i] * width);
  }
  return slice_at(array(std::move(table), {extent_, width}), element_);
}

Array Members::index() const {
  if (!is_vmap()) return varied(bind({Primitive::axis_index, attr::Collective{peers_}}, {}), varying());
  return peers_.groups.empty() ? element_ : look_up_own([](const Shape& /*group*/, int64_t i) { return Shape{i}; })[0];
}

Array Members::reduce(const Array& x, Primitive combiner) const {
  if (is_vmap()) {
    if (combiner != Primitive::add) return (combiner == Primitive::maximum ? ramie::max : ramie::min)(gather(x), {0});
    if (data_of(x).literal) return times(x, size());
    return peers_.groups.empty() ? across(x, true) : convert(sum(gather(x), {0}), weak_dtype(x));
  }
  if (!peers_.groups.empty()) return bind_reduction(Primitive::all_reduce, x, peers_, combiner);
  // Along an axis where it is the same on all devices, they need not communicate.
  const Varying same = varying() - type_of(x).varying();
  const Varying different = varying() - same;
  Array y = different ? bind_reduction(Primitive::all_reduce, x, peers_along(different), combiner) : x;
  return same && combiner == Primitive::add ? times(y, peers_along(same).size()) : y;
}

Array Members::gather(const Array& x) const {
  if (!is_vmap()) return bind({Primitive::all_gather, attr::Collective{peers_}}, {x});
  const Array all = across(x, false);
  return peers_.groups.empty() ? all
                               : slice_at(all, look_up_own([](const Shape& group, int64_t /*i*/) { return group; }));
}

Array Members::reduce_scatter(const Array& x) const {
  return is_vmap() ? slice_at(reduce(x, Primitive::add), index())
                   : bind_reduction(Primitive::reduce_scatter, x, peers_);
}

Array Members::all_to_all(const Array& x) const {
  return is_vmap() ? slice_at(gather(x), index(), 1) : bind({Primitive::all_to_all, attr::Collective{peers_}}, {x});
}

Array Members::permute(const Array& x, const Shape& sources) const {
  if (is_vmap()) return slice_at(gather(x), slice_at(array(std::span(sources)), index()));
  Peers in_mesh_order = peers_;  // As in JAX, the order in which the axes are named does not count here.
  std::ranges::sort(in_mesh_order.axes, std::greater());  // A mesh numbers its axes from the last.
  return bind({Primitive::permute, attr::Collective{.peers = in_mesh_order, .sources = sources}}, {x});
}

Array Members::ragged_all_to_all(const Array& x, const std::array<Array, 4>& runs, int64_t rows) const {
  const auto& [offsets, sizes, new_offsets, new_sizes] = runs;
  if (!is_vmap()) {
    const attr::Collective how{.peers = peers_, .combiner = Primitive::select, .rows = rows};
    return bind({Primitive::ragged_all_to_all, how}, {x, offsets, sizes, new_offsets, new_sizes});
  }
  const auto swapped = [&](const Array& each) { return ravel(all_to_all(reshape(each, {size(), -1}))); };
  const auto fit = [](const Array& first, const Array& count, int64_t limit) {
    return (count == 0) | ((count > 0) & (first >= 0) & (first + count <= limit));
  };
  const Array run = run_of_each_row(new_offsets, new_sizes, rows);
  debug::check(fit(offsets, sizes, x.shape(0)) & fit(new_offsets, new_sizes, rows) & (swapped(sizes) == new_sizes) &
                   (sum(run >= 0) == sum(new_sizes)),
               "the runs must fit and not overlap, and recv_sizes must be all_to_all of send_sizes");
  const Array row = iota(int64, rows) + slice_at(swapped(offsets) - new_offsets, run);
  const Array source = floor_divide(run, offsets.size() / size()) * x.shape(0) + row;
  return slice_at(reshape(gather(x), with_entry(x.shape(), 0, size() * x.shape(0))), where(run >= 0, source, -1));
}

Array run_of_each_row(const Array& offsets, const Array& sizes, int64_t rows) {
  // Each run adds its number at its start, and takes it away at its end.
  const Array numbers = iota(int64, offsets.size()) + 1;
  const Operation add_at{Primitive::scatter, attr::Scatter{0, 0, Primitive::add}};
  const Array steps = bind(add_at, {bind(add_at, {zeros({rows}, int64), offsets, numbers}), offsets + sizes, -numbers});
  return cumsum(steps) - 1;
}

}  // namespace ramie::detail
