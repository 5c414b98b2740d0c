#include "core/ops/promotion.h"
#include "core/spmd/members.h"
#include "core/tracing/varying.h"

namespace ramie {

using namespace detail;

namespace {

/// A result as its shard_map counts it. A plain number stays one.
Array counted(const Array& y) { return data_of(y).literal ? y : varied(y, NamedAxes::unchecked()); }

/// The parts of x for so many members, along a new first axis.
Array in_parts(const Array& x, int64_t axis, int64_t members, bool tiled) {
  const int64_t at = normalize_axis(axis, x.ndim());
  if (tiled ? x.shape(at) % members != 0 : x.shape(at) != members)
    fail("axis {} of {} must be {}{}, the size of the group", axis, type_name(x), tiled ? "a multiple of " : "",
         members);
  return moveaxis(tiled ? reshape(x, with_inserted(with_entry(x.shape(), at, x.shape(at) / members), at, members)) : x,
                  at, 0);
}

/// The reverse.
Array from_parts(const Array& parts, int64_t axis, bool tiled) {
  const int64_t at = normalize_axis(axis, parts.ndim() - tiled);
  const Array beside = moveaxis(parts, 0, at);
  return tiled ? reshape(beside, with_entry(part(parts.shape(), 1), at, parts.shape(0) * parts.shape(at + 1))) : beside;
}

Array as_number(const Array& x) { return x.dtype() == bool_ ? astype(x, int32) : x; }

}  // namespace

Array axis_index(const AxisNames& axes, SourceLocation where) {
  const Scope scope("axis_index", where);
  Members::each(axes, {});
  Array index = make_literal(Scalar::of(0), int32, false);
  for (const std::string& name : axes.list) {
    const Members group = Members::single(name);
    index = &name == axes.list.data() ? group.index() : index * group.size() + group.index();
  }
  return index;
}

int64_t axis_size(const AxisNames& axes, SourceLocation where) {
  const Scope scope("axis_size", where);
  int64_t size = 1;
  for (const Members& group : Members::each(axes, {})) size *= group.size();
  return size;
}

Array detail::reduce_over(Combine how, const Operand& x, const AxisNames& axes, const AxisIndexGroups& groups) {
  const Scope scope(std::array{"psum", "pmean", "pmax", "pmin"}[static_cast<int>(how)], x.where);
  const Primitive combiner = how == Combine::max   ? Primitive::maximum
                             : how == Combine::min ? Primitive::minimum
                                                   : Primitive::add;
  Array y = combiner == Primitive::add ? as_number(x) : Array(x);
  const WeakDType dtype = how == Combine::mean ? inexact(weak_dtype(y)) : weak_dtype(y);
  if (how == Combine::mean) y = widened(convert(y, dtype));
  int64_t count = 1;
  for (const Members& group : Members::each(axes, groups)) {
    y = group.reduce(y, combiner);
    count *= group.size();
  }
  return counted(convert(how == Combine::mean ? y / count : y, dtype));
}

Array pvary(const Operand& x, const AxisNames& axes) {
  const Scope scope("pvary", x.where);
  const std::vector<Members> groups = Members::each(axes, {});
  return groups.empty() ? Array(x) : varied(x, groups[0].varying());
}

Array all_gather(const Operand& x, const AxisNames& axes, const GatherOptions& options) {
  const Scope scope("all_gather", x.where);
  return counted(from_parts(Members::single(axes, options.groups).gather(x), options.axis, options.tiled));
}

Array psum_scatter(const Operand& x, const AxisNames& axes, const GatherOptions& options) {
  const Scope scope("psum_scatter", x.where);
  const Members group = Members::single(axes, options.groups);
  return counted(group.reduce_scatter(in_parts(as_number(x), options.axis, group.size(), options.tiled)));
}

Array all_to_all(const Operand& x, const AxisNames& axes, const AllToAllOptions& options) {
  const Scope scope("all_to_all", x.where);
  const Members group = Members::single(axes, options.groups);
  const Array parts = in_parts(x, options.split_axis, group.size(), options.tiled);
  return counted(from_parts(group.all_to_all(parts), options.concat_axis, options.tiled));
}

Array ppermute(const Operand& x, const AxisNames& axes, const std::vector<std::pair<int64_t, int64_t>>& pairs) {
  const Scope scope("ppermute", x.where);
  const Members group = Members::single(axes);
  Shape sources(group.size(), -1);
  for (auto [source, target] : pairs) {
    if (std::min(source, target) < -group.size() || std::max(source, target) >= group.size())
      fail<IndexError>("the pair ({}, {}) is out of range for {} devices", source, target, group.size());
    source = (source + group.size()) % group.size();
    target = (target + group.size()) % group.size();
    if (sources[target] >= 0 || contains(sources, source))
      fail("a device may send once and receive once, which the pair ({}, {}) breaks", source, target);
    sources[target] = source;
  }
  return counted(group.permute(x, sources));
}

Array ragged_all_to_all(const Operand& x, const Array& output, const RaggedRuns& runs, const AxisNames& axes,
                        const AxisIndexGroups& groups) {
  const Scope scope("ragged_all_to_all", x.where);
  const Members group = Members::single(axes, groups);
  if (x.ndim() == 0 || output.ndim() == 0 || x.dtype() != output.dtype() ||
      part(x.shape(), 1) != part(output.shape(), 1))
    fail("{} and the output {} must have rows of one type", type_name(x), type_name(output));
  std::array all = {runs.input_offsets, runs.send_sizes, runs.output_offsets, runs.recv_sizes};
  for (Array& each : all) {
    if (!is_integer(each.dtype()) || each.ndim() != 1 || each.shape() != all[0].shape() || each.size() == 0 ||
        each.size() % group.size() != 0)
      fail("the offsets and sizes must be integers, equally many for each of {} devices, but one is {}", group.size(),
           type_name(each));
    each = astype(each, int64);
  }
  all[2] = ravel(group.all_to_all(reshape(all[2], {group.size(), -1})));
  const Array is_written = run_of_each_row(all[2], all[3], output.shape(0)) >= 0;
  return counted(
      where(expand_dims(is_written, range(1, x.ndim())), group.ragged_all_to_all(x, all, output.shape(0)), output));
}

}  // namespace ramie
