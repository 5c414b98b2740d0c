#include <map>

#include "compiler/passes/passes.h"
#include "compiler/passes/row_regions.h"
#include "core/ir/prune.h"

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kRunsPerThread = 4;     // Spare runs let the others cover for a thread that lost its core,
constexpr size_t kCheapTotals = 1 << 18;  // unless each needs more than this many bytes of totals.
constexpr int64_t kLongestRun = 1024;     // Bounds the rounding errors of the totals.

ProgramPtr tiled(const Program& program, int64_t threads, int64_t block_bytes);

/// `count` blocks of one size, from row `first` on.
struct Blocks {
  int64_t first, count;
  Fraction size;
};

/// A program under construction, with the few operations that tiling adds.
struct Writer : ProgramBuilder {
  SourceLocation where;

  Var emit(Operation op, Vars operands) { return add(std::move(op), std::move(operands), where)[0]; }
  Var reshape(Var x, const Shape& shape) { return emit({P::reshape, attr::NewShape{shape}}, {x}); }
  Var broadcast(Var x, const Shape& shape) { return emit({P::broadcast, attr::NewShape{shape}}, {x}); }

  /// Past the end there are zeros.
  Var slice(Var x, int64_t axis, int64_t first, int64_t count) {
    const Shape none(type(x).shape.size(), 0);
    if (const int64_t missing = first + count - type(x).shape[axis]; missing > 0)
      x = emit({P::pad, attr::Pad{none, with_entry(none, axis, missing)}}, {x});
    const Shape shape = type(x).shape;
    return emit({P::slice, attr::Slice{with_entry(Shape(shape.size(), 0), axis, first), with_entry(shape, axis, count),
                                       Shape(shape.size(), 1)}},
                {x});
  }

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
  Tiler(const Program& old, int64_t thread_count, int64_t bytes_in_block)
      : program(old),
        flow(old),
        threads(thread_count),
        block_bytes(bytes_in_block),
        renamed_(old.var_count(), kNoVar) {}

  ProgramPtr run();

  /// All of an old value, outside any loop.
  Var whole(Var old) const { return renamed_[old]; }

  /// Its blocks, stacked.
  Var in_blocks(Var old, int64_t axis, const Blocks& blocks) {
    const Shape& shape = program.type(old).shape;
    const Shape one = blocks.size.of(shape, axis);
    const Var window =
        out.slice(whole(old), axis, shape[axis] / blocks.size.all * blocks.first, blocks.count * one[axis]);
    return out.exchanged(window, product(part(shape, 0, axis)), blocks.count, with_inserted(one, 0, blocks.count));
  }

  const Program& program;
  const Dataflow flow;
  const int64_t threads, block_bytes;
  Writer out;

 private:
  void copy(Node node) {
    for (ProgramPtr& inner : node.op.programs) inner = tiled(*inner, threads, block_bytes);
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

  /// The members' results for these blocks.
  Vars run() {
    for (const auto& [node, cut] : region_.members) add_member(*node, cut);
    size_t total_bytes = 0;
    for (const Total& total : totals_) total_bytes += body_.type(total.after).bytes();
    const int64_t threads = tiler_.threads;
    const int64_t shared = threads == 1 || total_bytes > kCheapTotals ? threads : kRunsPerThread * threads;
    const int64_t runs = std::min(blocks_.count, std::max(shared, ceil_div(blocks_.count, kLongestRun)));

    Operands carries;
    Vars outputs;
    for (const auto& [combiner, before, after] : totals_) {
      const Type type = body_.type(before);
      const Var identity = tiler_.out.emit({P::constant, attr::Constant{identity_of(combiner, type.dtype)}}, {});
      carries.outside.push_back(tiler_.out.broadcast(identity, with_inserted(type.shape, 0, runs)));
      carries.inside.push_back(before);
      outputs.push_back(after);
    }
    const ProgramPtr body =
        body_.finish(concat(constants_.inside, carries.inside, slices_.inside), concat(outputs, stacked_));
    const Operation scan{P::scan,
                         attr::Scan{constants_.inside.size(), totals_.size(), blocks_.count, false, runs},
                         {tiled(*body, runs > 1 ? 1 : threads, tiler_.block_bytes)}};
    return joined_up(tiler_.out.add(scan, concat(constants_.outside, carries.outside, slices_.outside), body_.where));
  }

 private:
  struct Operands {
    Vars outside, inside;
  };
  struct Total {
    Primitive combiner;
    Var before, after;
  };

  void add_member(const Node& node, const Cut& cut) {
    const Primitive combiner = combiner_of(node.op);
    if (node.op.primitive == P::scatter && cut.results[0] == kCombined) {
      const Var table = body_.input(program_.type(node.outputs[0]));
      const Var indices = piece_of(node.inputs[1], 0);
      const Type& type = program_.type(node.outputs[0]);
      const bool sums_apart = has_long_sums(program_, node);
      const Var start =
          sums_apart ? body_.broadcast(body_.emit({P::constant, attr::Constant{{type.dtype}}}, {}), type.shape) : table;
      const Var sums = body_.emit(node.op, {start, indices, piece_of(node.inputs[2], 0)});
      totals_.push_back({combiner, table, sums_apart ? body_.emit({P::add}, {table, sums}) : sums});
      return;
    }
    const Vars pieces = compute(node, cut);
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (cut.results[i] == kCombined) {
        const Var total = body_.input(program_.type(node.outputs[i]));
        totals_.push_back({combiner, total, body_.emit({combiner}, {total, pieces[i]})});
      } else {
        stacked_.push_back(pieces_[{node.outputs[i], cut.results[i]}] = pieces[i]);
      }
    }
  }

  Vars joined_up(const Vars& of_scan) {
    Writer& out = tiler_.out;
    const Var* total = of_scan.begin();
    const Var* stack = total + totals_.size();
    Vars results;
    for (const auto& [node, cut] : region_.members) {
      for (size_t i = 0; i < node->outputs.size(); ++i) {
        const int64_t axis = cut.results[i];
        const Shape shape =
            Fraction{blocks_.size.rows * blocks_.count, region_.rows}.of(program_.type(node->outputs[i]).shape, axis);
        if (axis == kCombined)
          results.push_back(out.emit({P::reduce, attr::Reduce{combiner_of(node->op), {0}}}, {*total++}));
        else if (axis == kWhole)
          results.push_back(out.reshape(out.slice(*stack++, 0, 0, 1), shape));
        else
          results.push_back(out.exchanged(*stack++, blocks_.count, product(part(shape, 0, axis)), shape));
      }
    }
    return results;
  }

  Vars compute(const Node& node, const Cut& cut) {
    Vars operands;
    for (size_t i = 0; i < node.inputs.size(); ++i)
      operands.push_back(piece_of(node.inputs[i], std::max(cut.operands[i], kWhole)));
    Vars pieces = body_.add(for_block(tiler_.flow, node, cut, blocks_.size, tiler_.threads), operands, node.where);
    if (node.op.primitive != P::iota || cut.results[0] == kWhole) return pieces;
    const Type type = body_.type(pieces[0]);
    const Var start =
        pass(slices_, tiler_.out.slice(tiler_.in_blocks(node.outputs[0], 0, blocks_), 1, 0, 1), type.with_shape({1}));
    return {body_.emit({P::add}, {pieces[0], body_.broadcast(start, type.shape)})};
  }

  /// A block of an old value, or all of it, inside the loop.
  Var piece_of(Var old, int64_t axis) {
    if (const auto known = pieces_.find({old, axis}); known != pieces_.end()) return known->second;
    const Type& type = program_.type(old);
    Var piece = kNoVar;
    if (const std::optional<Cut> cut = way_to_repeat(old, axis))
      piece = compute(*tiler_.flow.producer(old), *cut)[0];
    else if (axis == kWhole)
      piece = pass(constants_, tiler_.whole(old), type);
    else
      piece = pass(slices_, tiler_.in_blocks(old, axis, blocks_), type.with_shape(blocks_.size.of(type.shape, axis)));
    return pieces_[{old, axis}] = piece;
  }

  std::optional<Cut> way_to_repeat(Var old, int64_t axis) const {
    const Node* node = tiler_.flow.producer(old);
    if (!node || !is_repeated(tiler_.flow, *node)) return {};
    if (axis == kWhole && (node->inputs.empty() || is_view(node->op.primitive)))
      return Cut{{kWhole}, Shape(node->inputs.size(), kWhole)};
    for (const Cut& cut : cuts_of(tiler_.flow, *node, tiler_.threads)) {
      if (cut.results[0] == axis && cut.rows % region_.rows == 0) return cut;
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
  std::vector<Total> totals_;
  Vars stacked_;
  std::map<std::pair<Var, int64_t>, Var> pieces_;
};

void Tiler::add_region(const Region& region) {
  out.where = region.members[0].first->where;
  const int64_t rest = region.pads() ? 0 : region.rows % region.block_rows;
  const Vars most =
      Loop(*this, region, {0, ceil_div(region.rows - rest, region.block_rows), {region.block_rows, region.rows}}).run();
  const Vars last = rest == 0 ? Vars() : Loop(*this, region, {region.rows - rest, 1, {rest, region.rows}}).run();
  size_t next = 0;
  for (const auto& [node, cut] : region.members) {
    for (size_t i = 0; i < node->outputs.size(); ++i, ++next) {
      const int64_t axis = cut.results[i];
      const Operation join =
          axis == kCombined ? Operation{combiner_of(node->op)} : Operation{P::concatenate, attr::Concatenate{axis}};
      Var& result = renamed_[node->outputs[i]] =
          rest == 0 || axis == kWhole ? most[next] : out.emit(join, {most[next], last[next]});
      if (axis >= 0) result = out.slice(result, axis, 0, program.type(node->outputs[i]).shape[axis]);
      if (node->op.primitive == P::scatter && axis == kCombined)
        result = out.emit(join, {whole(node->inputs[0]), result});
    }
  }
}

ProgramPtr Tiler::run() {
  for (const Var input : program.inputs()) renamed_[input] = out.input(program.type(input));
  for (const auto& item : find_regions(program, flow, threads, block_bytes)) {
    if (const auto* region = std::get_if<Region>(&item))
      add_region(*region);
    else
      copy(*std::get<const Node*>(item));
  }
  return out.finish(look_up(renamed_, program.outputs()));
}

ProgramPtr tiled(const Program& program, int64_t threads, int64_t block_bytes) {
  return Tiler(*prune(program), threads, block_bytes).run();
}

}  // namespace

ProgramPtr tile_rows(const Program& program, const Target& target) {
  return prune(*tiled(program, target.threads, target.block_bytes));
}

}  // namespace ramie::detail
