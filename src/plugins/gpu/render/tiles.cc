#include "plugins/gpu/render/nest_code.h"
#include "plugins/gpu/render/render.h"

// A product in tiles. A group goes along the sum a stretch at a time, with both factors' parts in shared memory, and
// fetches the next stretch into registers meanwhile. A factor is any code, so a convolution is a product too.

namespace ramie::detail::gpu {
namespace {

struct FactorText {
  std::string declarations, fetch, put;
};

/// `outer` are the loops that only this factor has. The tile's part of them starts at `start<side>`.
FactorText factor_text(const NestCode& code, const ProductLoops& loops, size_t side, const Chain& chain,
                       size_t offset) {
  const Shape& outer = side == 0 ? loops.rows : loops.columns;
  const int64_t width = side == 0 ? chain.tile->rows : chain.tile->columns, depth = chain.tile->depth;
  const size_t root = code.kernel.body.back().operands[side];
  std::string instructions;
  bool runs_along_sum = false;  // In memory, so that neighbouring threads should too.
  for (size_t i = 0; i <= root; ++i) {
    if (!loops.factors[side][i]) continue;
    instructions += code.definition(i);
    const Instruction& own = code.kernel.body[i];
    const int64_t last = loops.inner.back();
    runs_along_sum = runs_along_sum || (own.kind == Instruction::load && std::abs(own.address.steps[last]) == 1 &&
                                        code.kernel.extents[last] > 1);
  }
  const int64_t count = width * depth / chain.threads;
  const std::string each = fmt::format(
      "#pragma unroll\nfor (int u = 0; u < {}; ++u) {{\nconst uint at = LANE + u * {}, {} = at % {}, {} = at / {};\n",
      count, chain.threads, runs_along_sum ? "down" : "across", runs_along_sum ? depth : width,
      runs_along_sum ? "across" : "down", runs_along_sum ? depth : width);
  const char* type = type_name(code.dtype(root));
  return {fmt::format("{0} next{1}[{2}];\nLOCAL {0}* const factor{1} = (LOCAL {0}*)(shared + {3});\n", type, side,
                      count, offset),
          fmt::format("{0}next{1}[u] = 0;\nif (start{1} + across < {2} && stretch + down < last) "
                      "{{\n{3}{4}{5}next{1}[u] = v{6};\n}}\n}}\n",
                      each, side, product(pick(code.kernel.extents, outer)),
                      code.counters(outer, fmt::format("start{} + across", side)),
                      code.counters(loops.inner, "stretch + down"), instructions, root),
          // The rows are padded, so that a column falls in different banks.
          fmt::format("{}factor{}[down * {} + across] = next{}[u];\n}}\n", each, side, width + Tile::kSide, side)};
}

}  // namespace

std::string tile_text(const Chain& chain, Memory memory) {
  const Statement& first = *chain.statements[0];
  const int64_t splits = first.nest()->splits;
  const Tile& tile = chain.tile.value();
  std::string variables, epilogue;
  for (int count = 0; const StatementPtr& statement : chain.statements) {
    for (const Access& access : statement->accesses) {
      if (access.mode == Access::read) continue;
      variables += fmt::format("ulong {};\n", memory.places[access.value].variable = fmt::format("own{}", count++));
    }
  }
  for (const StatementPtr& statement : tail(chain.statements, 1)) epilogue += NestCode(*statement, memory).whole();

  const NestCode code(first, memory);
  const ProductLoops loops(code.kernel);
  const auto turns = [&](const Shape& which) { return product(pick(code.kernel.extents, which)); };
  const Store& store = code.kernel.stores[0];
  const DType dtype = code.dtype(store.value);
  const FactorText a = factor_text(code, loops, 0, chain, 0);
  const FactorText b = factor_text(code, loops, 1, chain, (tile.rows + Tile::kSide) * tile.depth * itemsize(dtype));
  const std::string product_added =
      is_floating(dtype) ? "fma(x[i], y[j], sum)"
                         : compute(Primitive::add, dtype, dtype,
                                   {"sum", compute(Primitive::multiply, dtype, dtype, {"x[i]", "y[j]"})});
  using fmt::arg;
  return fmt::format(
      R"(const uint across_tiles = {column_tiles}, down_tiles = {row_tiles}, batches = {batches};
const index start1 = group % across_tiles * (index){columns}, start0 = group / across_tiles % down_tiles * (index){rows};
const index split = group / across_tiles / down_tiles / batches, first = split * {part}, last = min(first + {part}, (index){inner});
{batch}{declarations}const uint column = LANE % ({columns} / 4) * 4, row = LANE / ({columns} / 4) % ({rows} / 4) * 4, slice = LANE / ({rows} * {columns} / 16);
{T} sums[4][4] = {{}};
#pragma unroll 1
for (index stretch = first; stretch < last + {depth}; stretch += {depth}) {{
if (stretch < last) {{
{fetch}}}
if (stretch > first) {{
#pragma unroll
for (int step = 0; step < {depth} / {slices}; ++step) {{
  {T} x[4], y[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {{
    x[i] = factor0[(slice * ({depth} / {slices}) + step) * ({rows} + 4) + row + i];
    y[i] = factor1[(slice * ({depth} / {slices}) + step) * ({columns} + 4) + column + i];
  }}
#pragma unroll
  for (int i = 0; i < 4; ++i) {{
#pragma unroll
    for (int j = 0; j < 4; ++j) {{
      const {T} sum = sums[i][j];
      sums[i][j] = {product_added};
    }}
  }}
}}
}}
BARRIER;
if (stretch < last) {{
{put}}}
BARRIER;
}}
#pragma unroll
for (int i = 0; i < 16; ++i) factor0[(slice * {rows} + row + i / 4) * {columns} + column + i % 4] = sums[i / 4][i % 4];
BARRIER;
#pragma unroll 4
for (uint at = LANE; at < {rows} * {columns}; at += {threads}) {{
if (start0 + at / {columns} >= {all_rows} || start1 + at % {columns} >= {all_columns}) continue;
{T} total = factor0[at];
#pragma unroll
for (int other = 1; other < {slices}; ++other) {{
  const {T} term = factor0[other * {rows} * {columns} + at];
  total = {added};
}}
{row_counters}{column_counters}const index item = {address};
{variables}{store}{epilogue}}}
)",
      arg("T", type_name(dtype)), arg("rows", tile.rows), arg("columns", tile.columns), arg("slices", tile.slices),
      arg("depth", tile.depth), arg("threads", chain.threads), arg("all_rows", turns(loops.rows)),
      arg("all_columns", turns(loops.columns)), arg("inner", turns(loops.inner)),
      arg("row_tiles", ceil_div(turns(loops.rows), tile.rows)),
      arg("column_tiles", ceil_div(turns(loops.columns), tile.columns)), arg("batches", turns(loops.batch)),
      arg("part", ceil_div(turns(loops.inner), splits * tile.depth) * tile.depth),
      arg("batch", code.counters(loops.batch, "group / across_tiles / down_tiles % batches")),
      arg("declarations", a.declarations + b.declarations), arg("fetch", a.fetch + b.fetch), arg("put", a.put + b.put),
      arg("product_added", product_added), arg("added", compute(Primitive::add, dtype, dtype, {"total", "term"})),
      arg("row_counters", code.counters(loops.rows, fmt::format("start0 + at / {}", tile.columns))),
      arg("column_counters", code.counters(loops.columns, fmt::format("start1 + at % {}", tile.columns))),
      arg("address", NestCode::address(store.address)), arg("variables", variables),
      arg("store", memory.store(first.accesses[store.buffer].value, dtype,
                                fmt::format("split * {} + item", first.items), "total")),
      arg("epilogue", epilogue));
}

}  // namespace ramie::detail::gpu
