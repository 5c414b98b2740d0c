#include "libs/embedding/gpu/gradient.h"

#include <bit>
#include <numeric>

#include "core/base/error.h"
#include "core/tracing/callable.h"
#include "libs/embedding/gpu/batches.h"
#include "libs/embedding/gpu/operations.h"

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kLeastSorted = 1 << 10;  // Sizes are powers of two from here on, so that few sorts are compiled.

const Batches& batches_of(const SparseGradient::Scaled& term) {
  return *static_cast<const Batches*>(term.received.get());
}

/// The positions of some keys, in their order.
Scratch sorted(const Scratch& keys, TableWork& work) {
  static auto* const sorts = new Cache<std::string, std::shared_ptr<const Executable>>(256);
  const auto count = static_cast<int64_t>(keys->bytes() / sizeof(std::uint64_t));
  const auto sort = sorts->get(fmt::format("{} {}", work.call.place.name(), count), [&] {
    ProgramBuilder builder;
    const Vars order =
        builder.add({Primitive::argsort, attr::Argsort{int32, count, false}}, {builder.input({uint64, {count}})}, {});
    return compile_once(builder.finish(order), 0, 1, work.backend);
  });
  Scratch order = work.allocate(count * sizeof(std::int32_t));
  const std::array<void*, 2> arguments = {keys->data(), order->data()};
  sort->run_in(work.call.place, arguments.data(), work.allocate(sort->plan.arena_bytes)->data(), nullptr,
               work.call.queue_id);
  return order;
}

/// Those of all the terms, end to end.
Scratch joined_cotangents(const SparseGradient& gradient, TableWork& work) {
  if (gradient.terms.size() == 1) return batches_of(gradient.terms[0]).cotangents();
  size_t bytes = 0;
  for (const auto& term : gradient.terms) bytes += batches_of(term).cotangents()->bytes();
  Scratch all = work.allocate(bytes);
  for (std::byte* next = all->data(); const auto& term : gradient.terms) {
    const Lease& own = *batches_of(term).cotangents();
    work.backend.copy(std::exchange(next, next + own.bytes()), own.data(), own.bytes(), work.call.queue_id);
  }
  return all;
}

/// Calls `visit(batches, part, where its cotangent starts among the joined ones, its factor)` for all that use a table.
void for_each_part(const SparseGradient& gradient, const TablesData& tables, size_t table, const auto& visit) {
  int64_t start = 0;
  for (const auto& term : gradient.terms) {
    const Batches& batches = batches_of(term);
    for (int64_t sender = 0; sender < tables.devices(); ++sender) {
      for (size_t feature = 0; feature < tables.features.size(); ++feature) {
        if (tables.features[feature].table == table)
          visit(batches, batches.part(sender, feature), start + batches.cotangent_of(sender), term.factors[sender]);
      }
    }
    start += batches.cotangent_of(tables.devices());
  }
}

// A row's uses are added in stretches, and then those, so that no thread has all the uses of a popular one.
void add_up(const MergedGradient::Rows& rows, const Arguments& terms, const TableWork& work) {
  const int64_t stretch = int64_t{1} << std::max<int>(5, std::bit_width(static_cast<std::uint64_t>(rows.uses)) / 2);
  const Arguments arguments = concat(rows.arguments, terms, Arguments{{"uses", rows.uses}, {"stretch", stretch}});
  const int64_t items = rows.uses * rows.own.block.columns;
  work.for_each(items, rows.own.by_columns() + R"(const ulong key = keys[order[at]];
if ((uint)key - (ulong)first_row >= rows || ((at & (stretch - 1)) != 0 && keys[order[at - 1]] == key)) return;
float sum = 0;
for (long use = at; use < min((at | (stretch - 1)) + 1, uses) && keys[order[use]] == key; ++use)
  sum += factors[order[use]] * cotangents[places[order[use]] + first_column + column];
sums[item] = sum;)",
                arguments);
  if (rows.uses <= stretch) return;
  work.for_each(items, rows.own.by_columns() + MergedGradient::kAtFirstUse + R"(long use = (at | (stretch - 1)) + 1;
if (use >= uses || keys[order[use]] != keys[order[at]]) return;
wide sum = sums[item];
for (; use < uses && keys[order[use]] == keys[order[at]]; use += stretch) sum += sums[use * columns + column];
sums[item] = sum;)",
                arguments);
}

/// Of a block that all devices have, only the first counts.
bool counts(const MergedGradient::Rows& rows, const TableCall& call) {
  return rows.own.block.owner != kEveryDevice || call.device == 0;
}

}  // namespace

MergedGradient::MergedGradient(const SparseGradient& gradient, const TablesData& tables, TableWork& work,
                               FunctionRef<bool(size_t)> wanted) {
  int64_t count = 0;
  for (size_t table = 0; table < tables.tables.size(); ++table) {
    const int64_t first = uses;
    if (wanted(table))
      for_each_part(
          gradient, tables, table,
          [&](const Batches& /*batches*/, const Batches::Part& part, auto... /*rest*/) { uses += part.count; });
    const std::vector<OwnBlock> own = OwnBlock::all_of(tables, table, work.call.device);
    if (uses == first || own.empty()) continue;
    for (const OwnBlock& block : own) blocks.push_back({block, table, uses - first, first, {}});
    count += uses - first;
  }
  if (count == 0) return;
  if (count > 1 << 30) fail("a GPU cannot merge a gradient of {} ids", count);

  // A key is the table and then the row, with all bits for none. The padding is zeros, which come first.
  const auto padded = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(std::max(count, kLeastSorted)));
  keys = work.allocate(padded * sizeof(std::uint64_t));
  work.clear(keys->data(), (padded - count) * sizeof(std::uint64_t));
  const Arguments terms = {{"long places", work.allocate(padded * sizeof(int64_t))->data()},
                           {"float factors", work.allocate(padded * sizeof(float))->data()},
                           {"float cotangents", joined_cotangents(gradient, work)->data()}};
  std::map<size_t, int64_t> starts;
  for (int64_t next = padded - count; const Rows& rows : blocks) {
    if (!starts.emplace(rows.table, next).second) continue;
    for_each_part(
        gradient, tables, rows.table,
        [&](const Batches& batches, const Batches::Part& part, int64_t start, float factor) {
          const Arguments own = {{"ulong keys", keys->data()},
                                 {"next", std::exchange(next, next + part.count)},
                                 {"start", start},
                                 {"factor", factor},
                                 {"table", static_cast<int64_t>(rows.table)}};
          work.for_each(
              part.count,
              batches.by_ids() + fmt::format(R"(keys[next + item] = (ulong)table << 32 | min({}, (ulong)0xffffffffU);
places[next + item] = start + bag * width + own_column;
factors[next + item] = factor * {};)",
                                             Batches::row_in(rows.own.table), batches.weight()),
              concat(part.arguments, terms, own));
        });
  }
  order = sorted(keys, work);
  for (Rows& rows : blocks) {
    rows.arguments =
        concat(rows.own.place(),
               Arguments{{"ulong keys", keys->data()},
                         {"int order", order->data() + starts[rows.table] * sizeof(std::int32_t)},
                         {"float sums", work.allocate(rows.uses * rows.own.block.columns * sizeof(float))->data()}});
    add_up(rows, terms, work);
  }
}

void table_gradient(const OnTables& how, const Tensors& tensors, TableWork& work) {
  *tensors.back().as<Handle>() = SparseGradient::of(std::make_shared<Batches>(how, &tensors[1], tensors.data(), work),
                                                    *how.tables, work.call.on_host());
}

void table_norm(const OnTables& how, const Tensors& tensors, TableWork& work) {
  const TableCall host = work.call.on_host();
  const MergedGradient merged(SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, host), *how.tables, work,
                              [](size_t /*table*/) { return true; });
  int64_t count = 0;
  for (const MergedGradient::Rows& rows : merged.blocks) count += rows.uses;
  const Scratch norms = work.zeros(count * sizeof(float));
  for (std::byte* next = norms->data(); const MergedGradient::Rows& rows : merged.blocks) {
    work.for_each(counts(rows, host) ? rows.uses : 0,
                  fmt::format(R"(const long at = item, columns = {};
{}wide sum = 0;
for (long i = at * columns; i < (at + 1) * columns; ++i) sum += (wide)sums[i] * sums[i];
norms[at] = sqrt(sum);)",
                              rows.own.block.columns, MergedGradient::kAtFirstUse),
                  concat(rows.arguments, Arguments{{"float norms", next}}));
    next += rows.uses * sizeof(float);
  }
  const Scratch copy = work.downloaded(norms->data(), norms->bytes());
  double total = 0;
  for (const double norm : std::span(reinterpret_cast<const float*>(copy->data()), count)) total += norm * norm;
  const Type wide{float64};
  sum_over_devices(host, *how.tables, {&total, &wide});
  *tensors.back().as<float>() = static_cast<float>(std::sqrt(total));
}

void table_dense(const OnTables& how, const Tensors& tensors, TableWork& work) {
  const Tensor& result = tensors.back();
  const MergedGradient merged(SparseGradient::shared(*tensors[0].as<Handle>(), *how.tables, work.call.on_host()),
                              *how.tables, work, [&](int64_t table) { return table == how.table; });
  work.clear(result.data, result.type->bytes());
  for (const MergedGradient::Rows& rows : merged.blocks) {
    work.for_each(counts(rows, work.call) ? rows.uses * rows.own.block.columns : 0,
                  rows.own.by_columns() + MergedGradient::kAtFirstUse +
                      "result[(first_row + row) * width + first_column + column] = sums[item];",
                  concat(rows.arguments, Arguments{{"float result", result.data}, {"width", result.shape()[1]}}));
  }
  sum_over_devices(work.call, *how.tables, result);
}

}  // namespace ramie::detail::gpu
