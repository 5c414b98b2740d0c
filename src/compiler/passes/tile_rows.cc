#include <map>

#include "compiler/passes/passes.h"
#include "compiler/passes/row_regions.h"
#include "ir/prune.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kWhole = Cut::kWhole;
constexpr int64_t kRunsPerThread = 4;     // Spare runs let the others cover for a thread that lost its core,
constexpr size_t kCheapTotals = 1 << 18;  // unless each needs more than this many bytes of totals.
constexpr int64_t kLongestRun = 1024;     // Bounds the rounding errors of the totals.

ProgramPtr tiled(const Program& program, int64_t threads);

/// `count` blocks of `rows` each, from row `first` on, of a region with `all` rows.
struct Blocks {
  int64_t first, count, rows, all;

  Shape shape_of_one(const Shape& whole, int64_t axis) const {
    return axis == kWhole ? whole : with_entry(whole, axis, whole[axis] / all * rows);
  }
};

/// A program under construction, with the few operations that tiling adds.
struct Writer : ProgramBuilder {
  SourceLocation where;

  Var emit(Operation op, Vars operands) { return add(std::move(op), std::move(operands), where)[0]; }
  Var reshape(Var x, const Shape& shape) { return emit({P::reshape, attr::NewShape{shape}}, {x}); }
  Var broadcast(Var x, const Shape& shape) { return emit({P::broadcast, attr::NewShape{shape}}, {x}); }

  /// Reads x as a matrix of runs, exchanges its rows and columns, and gives the result a shape.
  Var exchanged(Var x, int64_t rows, int64_t columns, const Shape& shape) {
    if (rows > 1 && columns > 1)
      x = emit({P::transpose, attr::Axes{{1, 0, 2}}}, {reshape(x, {rows, columns, product(shape) / rows / columns})});
    return reshape(x, shape);
  }
};

/// Writes the new program.
class Tiler {
 public:
  Tiler(const Program& old, int64_t thread_count)
      : program(old), flow(old), threads(thread_count), renamed_(old.var_count(), kNoVar) {}

  ProgramPtr run();

  /// All of an old value, outside any loop.
  Var whole(Var old) const { return renamed_[old]; }

  /// Its blocks, stacked.
  Var in_blocks(Var old, int64_t axis, const Blocks& blocks) {
    const Shape& shape = program.type(old).shape;
    const Shape one = blocks.shape_of_one(shape, axis);
    const attr::Slice window{with_entry(Shape(shape.size(), 0), axis, shape[axis] / blocks.all * blocks.first),
                             with_entry(one, axis, blocks.count * one[axis]), Shape(shape.size(), 1)};
    return out.exchanged(out.emit({P::slice, window}, {whole(old)}), product(part(shape, 0, axis)), blocks.count,
                         with_inserted(one, 0, blocks.count));
  }

  const Program& program;
  const Dataflow flow;
  const int64_t threads;
  Writer out;

 private:
  void copy(Node node) {
    for (ProgramPtr& inner : node.op.programs) inner = tiled(*inner, threads);
    out.copy(node, renamed_);
  }
  void add_region(const Region& region);

  std::vector<Var> renamed_;
};

/// Writes one scan over blocks of a region.
class Loop {
 public:
  Loop(Tiler& tiler, const Region& region, const Blocks& blocks)
      : tiler_(tiler), program_(tiler.program), region_(region), blocks_(blocks) {
    body_.where = tiler.out.where;
  }

  /// For each member, its result for these blocks.
  Vars run() {
    Vars totals_before;
    Vars totals;
    Vars pieces;
    size_t total_bytes = 0;
    for (const auto& [node, cut] : region_.members) {
      if (cut.result != kWhole) {
        pieces.push_back(pieces_[{node->outputs[0], cut.result}] = compute(*node, cut));
        continue;
      }
      totals_before.push_back(body_.input(program_.type(node->outputs[0])));
      totals.push_back(accumulate(totals_before.back(), *node, cut));
      total_bytes += body_.type(totals.back()).bytes();
    }
    const int64_t shared =
        tiler_.threads == 1 || total_bytes > kCheapTotals ? tiler_.threads : kRunsPerThread * tiler_.threads;
    const int64_t runs = std::min(blocks_.count, std::max(shared, ceil_div(blocks_.count, kLongestRun)));
    const ProgramPtr body =
        body_.finish(concat(constants_.inside, totals_before, slices_.inside), concat(totals, pieces));
    const Operation scan{P::scan,
                         attr::Scan{constants_.inside.size(), totals.size(), blocks_.count, false, runs},
                         {tiled(*body, runs > 1 ? 1 : tiler_.threads)}};
    const Vars results =
        tiler_.out.add(scan, concat(constants_.outside, identities(runs), slices_.outside), body_.where);
    return joined_up(head(results, totals.size()), tail(results, totals.size()));
  }

 private:
  struct Operands {
    Vars outside, inside;
  };

  Vars identities(int64_t runs) {
    Vars starts;
    for (const auto& [node, cut] : region_.members) {
      if (cut.result != kWhole) continue;
      const Type& type = program_.type(node->outputs[0]);
      const Var identity =
          tiler_.out.emit({P::constant, attr::Constant{identity_of(combiner_of(node->op), type.dtype)}}, {});
      starts.push_back(tiler_.out.broadcast(identity, with_inserted(type.shape, 0, runs)));
    }
    return starts;
  }

  Vars joined_up(const Vars& totals, const Vars& stacks) {
    const Var* total = totals.begin();
    const Var* stack = stacks.begin();
    Vars results;
    for (const auto& [node, cut] : region_.members) {
      if (cut.result == kWhole) {
        results.push_back(tiler_.out.emit({P::reduce, attr::Reduce{combiner_of(node->op), {0}}}, {*total++}));
        continue;
      }
      Shape shape = blocks_.shape_of_one(program_.type(node->outputs[0]).shape, cut.result);
      shape[cut.result] *= blocks_.count;
      results.push_back(tiler_.out.exchanged(*stack++, blocks_.count, product(part(shape, 0, cut.result)), shape));
    }
    return results;
  }

  Var accumulate(Var total, const Node& node, const Cut& cut) {
    if (node.op.primitive != P::scatter) return body_.emit({combiner_of(node.op)}, {total, compute(node, cut)});
    const Var indices = piece_of(node.inputs[1], cut.operands[1]);
    return body_.emit(node.op, {total, indices, piece_of(node.inputs[2], cut.operands[2])});
  }

  Var compute(const Node& node, const Cut& cut) {
    Vars operands;
    for (size_t i = 0; i < node.inputs.size(); ++i) operands.push_back(piece_of(node.inputs[i], cut.operands[i]));
    const Shape shape = blocks_.shape_of_one(program_.type(node.outputs[0]).shape, cut.result);
    const Var piece = body_.add(for_piece(node.op, shape), operands, node.where)[0];
    if (node.op.primitive != P::iota || cut.result == kWhole) return piece;
    const Var starts = tiler_.out.emit({P::slice, attr::Slice{{0, 0}, {blocks_.count, 1}, {1, 1}}},
                                       {tiler_.in_blocks(node.outputs[0], 0, blocks_)});
    return body_.emit({P::add},
                      {piece, body_.broadcast(pass(slices_, starts, body_.type(piece).with_shape({1})), shape)});
  }

  /// A block of an old value, or all of it, inside the loop.
  Var piece_of(Var old, int64_t axis) {
    if (const auto known = pieces_.find({old, axis}); known != pieces_.end()) return known->second;
    const Type& type = program_.type(old);
    Var piece = kNoVar;
    if (const std::optional<Cut> cut = way_to_repeat(old, axis))
      piece = compute(*tiler_.flow.producer(old), *cut);
    else if (axis == kWhole)
      piece = pass(constants_, tiler_.whole(old), type);
    else
      piece =
          pass(slices_, tiler_.in_blocks(old, axis, blocks_), type.with_shape(blocks_.shape_of_one(type.shape, axis)));
    return pieces_[{old, axis}] = piece;
  }

  std::optional<Cut> way_to_repeat(Var old, int64_t axis) const {
    const Node* node = tiler_.flow.producer(old);
    if (!node || !is_repeated(tiler_.flow, *node)) return {};
    if (axis == kWhole && (node->inputs.empty() || is_view(node->op.primitive)))
      return Cut{kWhole, Shape(node->inputs.size(), kWhole), 1};
    for (const Cut& cut : cuts_of(program_, *node, tiler_.threads)) {
      if (cut.result == axis && cut.rows % region_.rows == 0) return cut;
    }
    return {};
  }

  Var pass(Operands& kind, Var outside, Type inside) {
    kind.outside.push_back(outside);
    kind.inside.push_back(body_.input(std::move(inside)));
    return kind.inside.back();
  }

  Tiler& tiler_;
  const Program& program_;
  const Region& region_;
  const Blocks blocks_;
  Writer body_;
  Operands constants_, slices_;
  std::map<std::pair<Var, int64_t>, Var> pieces_;
};

void Tiler::add_region(const Region& region) {
  out.where = region.members[0].first->where;
  const int64_t rest = region.rows % region.block_rows;
  const Vars most = Loop(*this, region, {0, region.rows / region.block_rows, region.block_rows, region.rows}).run();
  const Vars last = rest == 0 ? Vars() : Loop(*this, region, {region.rows - rest, 1, rest, region.rows}).run();
  for (size_t i = 0; i < most.size(); ++i) {
    const auto& [node, cut] = region.members[i];
    const Operation join = cut.result == kWhole ? Operation{combiner_of(node->op)}
                                                : Operation{P::concatenate, attr::Concatenate{cut.result}};
    Var& result = renamed_[node->outputs[0]] = rest == 0 ? most[i] : out.emit(join, {most[i], last[i]});
    if (node->op.primitive == P::scatter && cut.result == kWhole)
      result = out.emit(join, {whole(node->inputs[0]), result});
  }
}

ProgramPtr Tiler::run() {
  for (const Var input : program.inputs()) renamed_[input] = out.input(program.type(input));
  for (const auto& item : find_regions(program, flow, threads)) {
    if (const auto* region = std::get_if<Region>(&item))
      add_region(*region);
    else
      copy(*std::get<const Node*>(item));
  }
  return out.finish(look_up(renamed_, program.outputs()));
}

ProgramPtr tiled(const Program& program, int64_t threads) { return Tiler(*prune(program), threads).run(); }

}  // namespace

ProgramPtr tile_rows(const Program& program, const Machine& machine) { return prune(*tiled(program, machine.threads)); }

}  // namespace ramie::detail
