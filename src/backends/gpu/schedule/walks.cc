#include "backends/gpu/schedule/walks.h"

#include <bit>

#include "backends/gpu/render/memory.h"
#include "base/error.h"

namespace ramie::detail::gpu {
namespace {

constexpr int64_t kMostUnsortedPicks = 32;
constexpr int64_t kFirstRun = 64, kRunsInAMerge = 4;

/// A row-major array within a value.
struct Operand {
  Var value;
  DType dtype;
  int64_t size;
  int64_t offset = 0;
  bool is_whole = true;

  static Operand of(const Task& task, size_t i, const Values& values) {
    const Var value = concat(task.reads, task.writes)[i];
    const Type& type = task.views[i].type;
    return {value, type.dtype, type.size(), task.views[i].offset, type.bytes() == values.bytes(value)};
  }
  static Operand fresh(DType dtype, int64_t size, Values& values) {
    return {values.add(size * itemsize(dtype)), dtype, size};
  }

  Access read(int64_t rows) const { return {value, Access::read, is_whole ? rows : 1}; }
  Access written(int64_t rows) const { return {value, Access::write, rows}; }
  std::string at(const Memory& m, std::string_view index) const {
    return m.load(value, dtype, fmt::format("{} + {}", offset, index));
  }
  std::string set(const Memory& m, std::string_view index, std::string_view x) const {
    return m.store(value, dtype, index, x);
  }
};

StatementPtr walk(int64_t items, int64_t turns, std::vector<Access> accesses,
                  std::function<std::string(const Memory&)> code) {
  return std::make_shared<Statement>(
      Statement{Walk{std::move(code)}, std::move(accesses), items, std::max<int64_t>(turns, 1), 8, 40});
}

std::string combined(Primitive combiner, DType dtype, const char* a, const char* b) {
  return combiner == Primitive::select ? b : compute(combiner, dtype, dtype, {a, b});
}

/// An unsigned integer that orders as the element x does, with the two zeros equal and NaN above all.
std::string sort_key(DType dtype, DType key) {
  const std::string top = fmt::format("({})1 << {}", type_name(key), bit_width(key) - 1);
  if (!is_floating(dtype)) return is_signed_integer(dtype) ? fmt::format("({})x ^ {}", type_name(key), top) : "x";
  const std::string wide = compute(Primitive::convert, dtype, compute_dtype(dtype), {"x"});
  return fmt::format("isnan({0}) ? ~({1})0 : {0} < 0 ? ~as_{1}({0}) : as_{1}(fabs({0})) | {2}", wide, type_name(key),
                     top);
}

/// A stable merge sort of each row, in which every entry finds its own place. It gives the positions, in order.
Operand sort_rows(const Operand& x, int64_t length, bool descending, Values& values, Block& block) {
  if (length > UINT32_MAX) fail(R"(a GPU cannot sort {} elements in a row; use compute_on("host"))", length);
  const DType key = itemsize(x.dtype) == 8 ? uint64 : uint32;
  const int64_t rows = x.size / length;
  const std::string start = fmt::format("const index own = item % {0}, start = item - own, length = {0};\n", length);
  Operand keys = Operand::fresh(key, x.size, values), positions = Operand::fresh(uint32, x.size, values);
  block.push_back(walk(x.size, std::min(length, kFirstRun) / 4,
                       {x.read(rows), keys.written(rows), positions.written(rows)}, [=](const Memory& m) {
                         const auto key_at = [&](const char* name, const char* index) {
                           return fmt::format("{0} {1}; {{ const {2} x = {3}; {1} = {4}({0})({5}); }}", type_name(key),
                                              name, type_name(x.dtype), x.at(m, index), descending ? "~" : "",
                                              sort_key(x.dtype, key));
                         };
                         return start + fmt::format(R"({1}
const index first = own / {0} * {0}, last = min(first + {0}, length);
index place = start + first;
for (index other = first; other < last; ++other) {{
  {2}
  place += rival < key || (rival == key && other < own);
}}
{3}{4})",
                                                    kFirstRun, key_at("key", "item"), key_at("rival", "start + other"),
                                                    keys.set(m, "place", "key"), positions.set(m, "place", "own"));
                       }));
  for (int64_t run = kFirstRun; run < length; run *= kRunsInAMerge) {
    const Operand earlier_keys = std::exchange(keys, Operand::fresh(key, x.size, values));
    const Operand earlier = std::exchange(positions, Operand::fresh(uint32, x.size, values));
    const int64_t turns = (kRunsInAMerge - 1) * std::bit_width(static_cast<std::uint64_t>(run));
    block.push_back(walk(x.size, turns,
                         {earlier_keys.read(rows), earlier.read(rows), keys.written(rows), positions.written(rows)},
                         [=](const Memory& m) {
                           return start + fmt::format(R"(const {2} key = {3};
const index merged = own / {0} / {1} * {1};
index place = start + merged * {0} + own % {0};
for (index other = merged; other < merged + {1} && other <= (length - 1) / {0}; ++other) {{
  index low = other * {0}, high = other == own / {0} ? low : low + min((index){0}, length - low);
  while (low < high) {{
    const index middle = low + (high - low) / 2;
    const {2} rival = {4};
    if (rival < key || (rival == key && middle < own)) low = middle + 1; else high = middle;
  }}
  place += low - other * {0};
}}
{5}{6})",
                                                      run, kRunsInAMerge, type_name(key), earlier_keys.at(m, "item"),
                                                      earlier_keys.at(m, "start + middle"), keys.set(m, "place", "key"),
                                                      positions.set(m, "place", earlier.at(m, "item")));
                         }));
  }
  return positions;
}

}  // namespace

Block argsort(const Task& task, Values& values) {
  const auto& how = task.node->op.as<attr::Argsort>();
  const Operand result = Operand::of(task, 1, values);
  const int64_t length = task.views[0].type.shape.back(), rows = result.size / how.count;
  Block block;
  const Operand positions = sort_rows(Operand::of(task, 0, values), length, how.descending, values, block);
  block.push_back(walk(result.size, 1, {positions.read(rows), result.written(rows)}, [=](const Memory& m) {
    return result.set(m, "item", positions.at(m, fmt::format("item / {0} * {1} + item % {0}", how.count, length)));
  }));
  return block;
}

// A pass has cut long ones into blocks.
Block cumulative(const Task& task, const Values& values) {
  const auto& how = task.node->op.as<attr::Cumulative>();
  const Operand x = Operand::of(task, 0, values), result = Operand::of(task, 1, values);
  const Shape& shape = task.views[0].type.shape;
  const int64_t planes = product(part(shape, 0, how.axis)), steps = shape[how.axis],
                width = product(part(shape, how.axis + 1));
  return {walk(planes * width, steps, {x.read(planes), result.written(planes)}, [=](const Memory& m) {
    return fmt::format(R"({0} running = {1};
for (index step = 0; step < {2}; ++step) {{
  const index at = (item / {3} * {2} + {4}) * {3} + item % {3};
  const {0} x = {5};
  running = {6};
  {7}}}
)",
                       type_name(x.dtype), constant(identity_of(how.combiner, x.dtype)), steps, width,
                       how.reverse ? fmt::format("{} - step", steps - 1) : "step", x.at(m, "at"),
                       combined(how.combiner, x.dtype, "running", "x"), result.set(m, "at", "running"));
  })};
}

// With few indices an item takes the updates of a column in order. Many are sorted, so that those for one place form a
// run. That is combined in two rounds, first within blocks, which keeps both its time and its rounding errors low.
Block scatter(const Task& task, Values& values) {
  const auto& how = task.node->op.as<attr::Scatter>();
  const Operand indices = Operand::of(task, 1, values), updates = Operand::of(task, 2, values),
                result = Operand::of(task, 3, values);
  if (updates.size == 0) return {};
  const Shape& shape = task.views[3].type.shape;
  const int64_t batches = product(part(shape, 0, how.batch)), planes = product(part(shape, 0, how.axis));
  const int64_t rows = shape[how.axis], width = product(part(shape, how.axis + 1)), picks = indices.size / batches;
  const char* type = type_name(result.dtype);
  const std::string first_pick = fmt::format("const index first = plane / {} * {};\n", planes / batches, picks);
  const auto update_at = [=](std::string_view pick) {
    return fmt::format("(plane * {} + {}) * {} + item % {}", picks, pick, width, width);
  };
  const auto into_result = [=](const Memory& m) {
    const std::string at = fmt::format("(plane * {} + (index)row) * {} + item % {}", rows, width, width);
    return fmt::format("const {} old = {};\n{}", type, result.at(m, at),
                       result.set(m, at, combined(how.combiner, result.dtype, "old", "total")));
  };
  if (picks <= kMostUnsortedPicks) {
    return {walk(planes * width, picks,
                 {indices.read(batches), updates.read(planes), result.read(planes), result.written(planes)},
                 [=](const Memory& m) {
                   return fmt::format(R"(const index plane = item / {0};
{1}for (index pick = 0; pick < {2}; ++pick) {{
  const long row = {3};
  if (row < 0 || row >= {4}) continue;
  const {5} total = {6};
  {7}}}
)",
                                      width, first_pick, picks, indices.at(m, "first + pick"), rows, type,
                                      updates.at(m, update_at("pick")), into_result(m));
                 })};
  }

  Block block;
  const Operand order = sort_rows(indices, picks, false, values, block);
  const Operand partial = Operand::fresh(result.dtype, updates.size, values);
  const int64_t length = int64_t{1} << std::max<int>(5, std::bit_width(static_cast<std::uint64_t>(picks)) / 2);
  const auto row_of = [=](const Memory& m, const char* pick) {
    return indices.at(m, "first + " + order.at(m, fmt::format("first + {}", pick)));
  };
  /// The item that `starts` goes through the picks of its row, from the `next` on in strides, up to an `end`.
  const auto combine_run = [=](const Memory& m, std::string_view starts, const auto& term_at, std::string_view next,
                               int64_t stride, std::string_view end) {
    return fmt::format(R"(const index plane = item / {0} / {1}, pick = item / {0} % {1};
{2}const long row = {3};
if (row >= 0 && row < {4} && ({5} || (long){6} != row)) {{
  {7} total = {8};
  for (index later = {9}; later < {1} && {10} && (long){11} == row; later += {12}) {{
    const {7} term = {13};
    total = {14};
  }}
)",
                       width, picks, first_pick, row_of(m, "pick"), rows, starts, row_of(m, "pick - 1"), type,
                       term_at("pick"), next, end, row_of(m, "later"), stride, term_at("later"),
                       combined(how.combiner, result.dtype, "total", "term"));
  };
  block.push_back(walk(updates.size, 4,
                       {indices.read(batches), order.read(batches), updates.read(planes), partial.written(planes)},
                       [=](const Memory& m) {
                         const auto term_at = [&](const char* pick) {
                           return updates.at(m, update_at(order.at(m, fmt::format("first + {}", pick))));
                         };
                         return combine_run(m, fmt::format("pick % {} == 0", length), term_at, "pick + 1", 1,
                                            fmt::format("later % {} != 0", length)) +
                                partial.set(m, "item", "total") + "}\n";
                       }));
  block.push_back(walk(
      updates.size, 4,
      {indices.read(batches), order.read(batches), partial.read(planes), result.read(planes), result.written(planes)},
      [=](const Memory& m) {
        const auto term_at = [&](const char* pick) { return partial.at(m, update_at(pick)); };
        return combine_run(m, "pick == 0", term_at, fmt::format("(pick / {0} + 1) * {0}", length), length, "true") +
               into_result(m) + "}\n";
      }));
  return block;
}

}  // namespace ramie::detail::gpu
