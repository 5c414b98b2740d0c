#include "core/base/error.h"
#include "libs/embedding/gpu/batches.h"
#include "libs/embedding/gpu/operations.h"

namespace ramie::detail::gpu {
namespace {

/// Has `add(block, part, sender, arguments)` add each own block's share to the `result` of each sender, and gives the
/// senders their sums.
void answer_all(const Batches& batches, const TableStore& store, const Tensor& result, TableWork& work,
                const auto& add) {
  const TablesData& tables = store.tables;
  const size_t bytes = result.type->bytes();
  std::byte* shares = tables.devices() == 1 ? result.as<std::byte>() : work.allocate(tables.devices() * bytes)->data();
  work.clear(shares, tables.devices() * bytes);
  for (size_t feature = 0; feature < tables.features.size(); ++feature) {
    const size_t table = tables.features[feature].table;
    for (const OwnBlock& own : OwnBlock::all_of(tables, table, store.device)) {
      for (int64_t sender = 0; sender < tables.devices(); ++sender) {
        const Batches::Part part = batches.part(sender, feature);
        if (part.count == 0 || (own.block.owner == kEveryDevice && sender != store.device)) continue;
        add(own, part, sender,
            concat(part.arguments, own.place(), own.planes(store.shards[table][own.index]),
                   Arguments{{"float result", shares + sender * bytes}}));
      }
    }
  }
  if (tables.devices() == 1) return;
  work.call.carry({.kind = Request::Kind::reduce_scatter,
                   .source = shares,
                   .target = result.as<std::byte>(),
                   .block_bytes = bytes,
                   .dtype = float32,
                   .device = &work.call.place});
}

}  // namespace

void table_lookup(const OnTables& how, const Tensors& tensors, TableWork& work) {
  TableStore& store = TablesValue::behind(*tensors[0].as<Handle>()).current();
  const Batches batches(how, &tensors[1], nullptr, work);
  ++store.lookups;
  store.samples += static_cast<double>(batches.samples()) / static_cast<double>(how.copies);
  for (size_t i = 0; i < how.keys.size(); ++i)
    store.ids[how.tables->features[i].table] += batches.part(store.device, i).count;

  const bool pools = how.tables->pooled;
  answer_all(batches, store, tensors.back(), work,
             [&](const OwnBlock& own, const Batches::Part& part, int64_t /*sender*/, const Arguments& arguments) {
               work.for_each(
                   (pools ? batches.samples() : part.count) * own.block.columns,
                   own.by_columns() + fmt::format(R"(const long {};
wide sum = 0;
for (long i = begin; i < end; ++i) {{
  const ulong row = {} - first_row;
  if (row < rows) sum += {} * {};
}}
result[bag * width + own_column + first_column + column] += sum;)",
                                                  pools ? "bag = at, begin = offsets[bag], end = offsets[bag + 1]"
                                                        : "bag = first + at, begin = bag, end = bag + 1",
                                                  Batches::row_in(own.table), batches.weight(),
                                                  own.weight_at("row * columns + column")),
                   arguments);
             });
}

void table_dots(const OnTables& how, const Tensors& tensors, TableWork& work) {
  const TableStore& store = TablesValue::behind(*tensors[0].as<Handle>()).current();
  const Batches batches(how, &tensors[1], &tensors[4], work);
  answer_all(batches, store, tensors.back(), work,
             [&](const OwnBlock& own, const Batches::Part& part, int64_t sender, Arguments arguments) {
               arguments.emplace_back("float cotangent",
                                      batches.cotangents()->data() + batches.cotangent_of(sender) * sizeof(float));
               work.for_each(part.count,
                             batches.by_ids() + fmt::format(R"(const ulong row = {} - first_row, columns = {};
if (row >= rows) return;
float sum = 0;
for (long column = 0; column < columns; ++column) sum += {} * cotangent[bag * width + own_column + first_column + column];
result[i] += sum;)",
                                                            Batches::row_in(own.table), own.block.columns,
                                                            own.weight_at("row * columns + column")),
                             arguments);
             });
}

}  // namespace ramie::detail::gpu
