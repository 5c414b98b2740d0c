#include "core/base/error.h"
#include "libs/embedding/gpu/gradient.h"
#include "libs/embedding/gpu/operations.h"
#include "libs/embedding/tables/step.h"
#include "runtime/transfer.h"

// The optimisers of libs/embedding/cpu/update.cc, with a thread for each element.

namespace ramie::detail::gpu {
namespace {

using Kind = embedding::Optimizer::Kind;
using Rows = MergedGradient::Rows;

/// Updates the state, and replaces the gradient `g` by what the rate multiplies. A row's own state is read from its
/// saved copy, since another thread writes it.
const char* to_direction(Kind kind) {
  switch (kind) {
    case Kind::adagrad: return "g /= sqrt(plane1[element] += g * g) + eps;";
    case Kind::row_wise_adagrad:
      return R"(const float s = saved1[at] + squares[at] / width;
if (column == 0) plane1[row] = s;
g *= 1 / (sqrt(s) + eps);)";
    case Kind::adam:
      return R"(const float m = plane1[element] = beta1 * plane1[element] + gain1 * g;
const float v = plane2[element] = beta2 * plane2[element] + gain2 * (g * g);
g = m * unbias1 / (sqrt(v * unbias2) + eps);)";
    case Kind::partial_row_wise_adam:
      return R"(const float v = beta2 * saved2[at] + gain2 * (squares[at] / width);
if (column == 0) plane2[row] = v;
g = (plane1[element] = beta1 * plane1[element] + gain1 * g) * (unbias1 / (sqrt(v * unbias2) + eps));)";
    default: return "";
  }
}

/// Declares the weight `w` and the gradient `g` of a column of the row.
std::string element_text(const OwnBlock& own) {
  return fmt::format(
      "const long element = row * columns + column;\nconst float w = {};\nfloat g = sums[at * columns + column];\nif "
      "(l2 != 0) g += l2 * w;\n",
      own.weight_at("element"));
}

std::string copy_text(const OwnBlock& own, bool saves) {
  std::string text = own.by_columns() + MergedGradient::kAtFirstUse;
  for (size_t i = 0; i < own.table.planes.size(); ++i) {
    const bool one_a_row = own.table.planes[i].one_a_row;
    const std::string plane = fmt::format("plane{}[{}]", i, one_a_row ? "row" : "row * columns + column"),
                      saved = fmt::format("saved{}[{}]", i, one_a_row ? "at" : "item");
    text +=
        fmt::format("{}{} = {};\n", one_a_row ? "if (column == 0) " : "", saves ? saved : plane, saves ? plane : saved);
  }
  return text;
}

/// Copies the rows that are about to change to `saved0` and so on, so that the step can be undone if its call fails.
/// A loop's copies would grow without end, so once they are as large as the block, one of all of it is the last.
Arguments save_rows(TableStore& store, const MergedGradient& merged, const Rows& rows, TableWork& work) {
  const auto& [table, block, index] = rows.own;
  const TableShard& shard = store.shards[rows.table][index];
  const std::array names = {itemsize(table.config.dtype) == 2 ? "ushort saved0" : "float saved0", "float saved1",
                            "float saved2"};
  std::vector<Scratch> held = {merged.keys, merged.order};
  Arguments arguments = concat(rows.arguments, rows.own.planes(shard));
  for (size_t i = 0; i < table.planes.size(); ++i)
    arguments.emplace_back(names.at(i),
                           held.emplace_back(work.allocate(rows.uses * table.planes[i].row_bytes(block)))->data());
  const int64_t items = rows.uses * block.columns;
  work.for_each(items, copy_text(rows.own, true), arguments);

  const size_t before = store.undo.bytes[&shard];
  const size_t whole = table.bytes_of(block), bytes = table.bytes_of({0, rows.uses, 0, block.columns});
  Backend& backend = work.backend;
  const auto add_undo = [&, queue_id = work.call.queue_id](size_t size, const auto& start) {
    store.undo.bytes[&shard] += size;
    store.undo.steps.emplace_back(
        [&backend, queue_id, start] { run_to_end(backend, queue_id, [&] { start(queue_id); }); });
  };
  if (before == 0 || before + bytes < whole) {
    const auto is_gone = [](const Argument& each) { return each.name == "float sums"; };
    Arguments kept = arguments;
    std::erase_if(kept, is_gone);
    add_undo(std::min(bytes, whole - 1), [&backend, held, items, kept, text = copy_text(rows.own, false)](
                                             int queue_id) { backend.for_each(items, text, kept, queue_id); });
  } else if (before < whole) {
    for (size_t i = 0; i < table.planes.size(); ++i) {
      const Scratch copy = work.allocate(block.rows * table.planes[i].row_bytes(block));
      backend.copy(copy->data(), shard.planes[i].get(), copy->bytes(), work.call.queue_id);
      add_undo(copy->bytes(), [&backend, copy, plane = shard.planes[i]](int queue_id) {
        backend.copy(plane.get(), copy->data(), copy->bytes(), queue_id);
      });
    }
  }
  return arguments;
}

/// For each use of all the tables that have a state for each row, the sum of squares of its whole row.
Scratch squares_of_rows(const TableStore& store, const MergedGradient& merged, TableWork& work) {
  const auto needs_them = [](const TableData& table) { return table.has_row_wise_slot(); };
  const auto is_cut = [&](const TableData& table) { return needs_them(table) && table.sharding.columns > 1; };
  Scratch squares = work.zeros(merged.uses * sizeof(float));
  const auto add_own = [&](bool are_cut) {
    for (const Rows& rows : merged.blocks) {
      if (!needs_them(rows.own.table) || is_cut(rows.own.table) != are_cut) continue;
      const Arguments own = {{"float squares", squares->data() + rows.first_use * sizeof(float)},
                             {"l2", StepNumbers(store, rows.own.table.config, 1).l2}};
      work.for_each(rows.uses,
                    fmt::format("const long at = item, columns = {};\n{}wide sum = 0;\nfor (long column = 0; column < "
                                "columns; ++column) {{\n{}sum += g * g;\n}}\nsquares[at] += sum;",
                                rows.own.block.columns, MergedGradient::kAtFirstUse, element_text(rows.own)),
                    concat(rows.arguments, rows.own.planes(store.shards[rows.table][rows.own.index]), own));
    }
  };
  add_own(true);
  const Type type{float32, {merged.uses}};
  if (std::ranges::any_of(store.tables.tables, is_cut))
    sum_over_devices(work.call, store.tables, {squares->data(), &type});
  add_own(false);
  return squares;
}

}  // namespace

void table_update(const OnTables& how, const Tensors& tensors, TableWork& work) {
  const TablesData& tables = *how.tables;
  const TablesValue& value = TablesValue::behind(*tensors[0].as<Handle>());
  TableStore& store = value.current();
  const MergedGradient merged(
      SparseGradient::shared(*tensors[1].as<Handle>(), tables, work.call.on_host(), *tensors[2].as<std::uint32_t>()),
      tables, work, [&](size_t table) { return tables.tables[table].config.optimizer.has_value(); });
  const Scratch squares = squares_of_rows(store, merged, work);

  const auto next = std::make_shared<TablesValue>(value.store);
  *tensors.back().as<Handle>() = work.call.made.emplace_back(next).get();
  next->version = ++store.version;
  for (const Rows& rows : merged.blocks) {
    const embedding::Table& config = rows.own.table.config;
    const auto [key, rate, eps, l2, decay, b1, gain1, unbias1, b2, gain2, unbias2] =
        StepNumbers(store, config, *tensors[2].as<float>());
    const Arguments numbers = {{"float squares", squares->data() + rows.first_use * sizeof(float)},
                               {"width", static_cast<float>(config.width)},
                               {"key", static_cast<int64_t>(key)},
                               {"rate", rate},
                               {"eps", eps},
                               {"l2", l2},
                               {"decay", decay},
                               {"beta1", b1},
                               {"gain1", gain1},
                               {"unbias1", unbias1},
                               {"beta2", b2},
                               {"gain2", gain2},
                               {"unbias2", unbias2}};
    const std::string rounded =
        config.dtype == float32
            ? "x"
            : fmt::format("stochastic_{}(x, column_bits(split_mix(key, first_row + row), first_column + column))",
                          short_name(config.dtype));
    work.for_each(
        rows.uses * rows.own.block.columns,
        fmt::format("{}{}{}{}\nconst float x = w - rate * (decay == 0 ? g : g + decay * w);\nplane0[element] = {};",
                    rows.own.by_columns(), MergedGradient::kAtFirstUse, element_text(rows.own),
                    to_direction(config.optimizer->kind), rounded),
        concat(save_rows(store, merged, rows, work), numbers));
  }
  ++store.steps;
}

}  // namespace ramie::detail::gpu
