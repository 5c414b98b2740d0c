#include "compiler/passes/cut_scan.h"

#include <fmt/format.h>

#include <map>

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kFree = -3;  // Not computed from the rows, so a block can have it whole or along any axis.
constexpr int64_t kSummed = kCombined;
constexpr int64_t kLeastElements = 16;
constexpr size_t kMostNodes = 2000;
constexpr int64_t kGoodElements = 48;  // In a block of a carry: enough to hide the latency of a step.

bool is_zeros(const Dataflow& flow, Var x) {
  const Node* node = flow.producer(x);
  if (node && node->op.primitive == P::broadcast) node = flow.producer(node->inputs[0]);
  return node && node->op.primitive == P::constant && node->op.as<attr::Constant>().value.bits == 0;
}

bool keeps_sums(Primitive primitive) {
  return is_view(primitive) || primitive == P::add || primitive == P::subtract || primitive == P::negative ||
         primitive == P::pad || primitive == P::concatenate;
}

/// Whether all that the body does with a carry is to add to it.
bool is_total(const Dataflow& flow, Var before, Var after) {
  const Node* sum = flow.producer(after);
  return sum && sum->op.primitive == P::add && std::ranges::count(sum->inputs, before) == 1 &&
         flow.use_count(before) == 1 && flow.use_count(after) == 1;
}

/// The axes as seen from outside the body, where those from `first` on belong to stacks.
Shape with_stacked_axes(Shape axes, size_t first) {
  for (size_t i = first; i < axes.size(); ++i) axes[i] += axes[i] >= 0;
  return axes;
}

/// A body for one block, and how it needs its inputs.
struct CutBody {
  ProgramPtr program;  ///< Null if the rows are not independent.
  Shape operands, results;
  int64_t least_rows = 1;
};

class BodyCutter : public CutBody {
 public:
  /// `carries` has an axis, `kWhole` or `kSummed` for each.
  BodyCutter(const Operation& scan, const Shape& carries, Fraction block, int64_t threads)
      : body_(scan.program()), flow_(body_), block_(block), threads_(threads), states_(body_.var_count(), kFree) {
    const Vars carried = head(tail(body_.inputs(), scan.as<attr::Scan>().constants), carries.size());
    for (size_t i = 0; i < carries.size(); ++i) {
      states_[carried[i]] = carries[i] == kWhole ? kFree : carries[i];
      piece_of(carried[i], carries[i]);
    }
    for (const Node& node : body_.nodes()) follow_rows(node);
    Vars outputs;
    for (const Var output : body_.outputs()) {
      const Shape& shape = body_.type(output).shape;
      const int64_t own = states_[output] != kFree                  ? states_[output]
                          : !shape.empty() && shape[0] == block.all ? 0
                                                                    : kWhole;
      results.push_back(outputs.size() < carries.size() ? carries[outputs.size()] : own);
      outputs.push_back(piece_of(output, results.back()));
    }
    Vars inputs;
    for (const Var input : body_.inputs()) {
      operands.push_back(input_axes_.try_emplace(input, kWhole).first->second);
      inputs.push_back(piece_of(input, operands.back()));
    }
    if (!failed_) program = builder_.finish(inputs, outputs);
  }

 private:
  /// The first cut that takes whole rows, and suits. The blocks' parts of a result can only be added up.
  std::optional<Cut> find_cut(const Node& node, FunctionRef<bool(const Cut&)> suits) {
    const bool sums = combiner_of(node.op) == P::add && node.op.primitive != P::scatter;
    for (const Cut& cut : cuts_of(flow_, node, threads_)) {
      if (cut.rows % block_.all != 0 || node.op.primitive == P::iota || !suits(cut)) continue;
      if (contains(cut.results, kSummed) && !sums) continue;
      least_rows = std::max(least_rows, ceil_div(cut.least_rows, cut.rows / block_.all));
      return cut;
    }
    return {};
  }

  void follow_rows(const Node& node) {
    const Shape known = look_up<Shape>(states_, node.inputs);
    if (failed_ || std::ranges::count(known, kFree) == std::ssize(known)) return;
    std::optional<Cut> cut;
    if (!contains(known, kSummed)) {
      cut = find_cut(node, [&](const Cut& tried) {
        const auto agrees = [](int64_t state, int64_t axis) { return state == kFree || state == axis; };
        return std::ranges::equal(known, tried.operands, agrees);
      });
    } else if (keeps_sums(node.op.primitive)) {
      cut = Cut{{kSummed}, Shape(known.size(), kSummed)};
    }
    if (!cut) {
      failed_ = true;
      return;
    }
    enter(states_, node.outputs, cut->results);
    compute(node, *cut);
  }

  void compute(const Node& node, const Cut& cut) {
    Vars pieces;
    for (size_t i = 0; i < node.inputs.size(); ++i) pieces.push_back(piece_of(node.inputs[i], cut.operands[i]));
    if (failed_) return;
    const Vars made = builder_.add(for_block(flow_, node, cut, block_, threads_), pieces, node.where);
    for (size_t i = 0; i < made.size(); ++i) pieces_[{node.outputs[i], cut.results[i]}] = made[i];
  }

  Var piece_of(Var value, int64_t axis) {
    if (const auto known = pieces_.find({value, axis}); known != pieces_.end()) return known->second;
    const Node* node = flow_.producer(value);
    const Type& type = body_.type(value);
    if (!node && input_axes_.emplace(value, axis).second && (axis != kSummed || states_[value] == kSummed))
      return pieces_[{value, axis}] = builder_.input(type.with_shape(block_.of(type.shape, axis)));
    std::optional<Cut> cut;
    if (node && states_[value] == kFree && !failed_) {
      if (axis == kWhole || (axis == kSummed && is_zeros(flow_, value)))
        cut = Cut{Shape(node->outputs.size(), axis), Shape(node->inputs.size(), kWhole)};
      else if (node->outputs.size() == 1)
        cut = find_cut(*node, [&](const Cut& tried) { return tried.results[0] == axis; });
    }
    if (cut) compute(*node, *cut);
    failed_ = failed_ || !cut;
    return failed_ ? kNoVar : pieces_.at({value, axis});
  }

  const Program& body_;
  const Dataflow flow_;
  const Fraction block_;
  const int64_t threads_;
  Shape states_;
  std::map<std::pair<Var, int64_t>, Var> pieces_;
  std::map<Var, int64_t> input_axes_;
  ProgramBuilder builder_;
  bool failed_ = false;
};

/// It is cached, or each level of nested scans would cut those within it several times.
CutBody cut_body(const Operation& scan, const Shape& carries, Fraction block, int64_t threads) {
  const std::string key = fmt::format("cut {} {} {} {} {}", scan.as<attr::Scan>().constants, to_string(carries),
                                      block.rows, block.all, threads);
  return scan.program().derived(key, [&]() -> CutBody { return BodyCutter(scan, carries, block, threads); });
}

}  // namespace

std::optional<Cut> cut_of_scan(const Dataflow& flow, const Node& scan, int64_t threads) {
  const auto& loop = scan.op.as<attr::Scan>();
  const Program& body = scan.op.program();
  if (loop.runs > 0 || body.has_effects() || body.mesh() || body.uses(P::while_loop) ||
      body.nodes().size() > kMostNodes)
    return {};
  const Dataflow inner(body);
  const auto is_summed = [&](size_t i) {
    return is_total(inner, body.inputs()[loop.constants + i], body.outputs()[i]) &&
           is_zeros(flow, scan.inputs[loop.constants + i]);
  };
  Shape largest;
  for (size_t i = 0; i < loop.carries; ++i) {
    const Shape& shape = body.type(body.outputs()[i]).shape;
    if (!is_summed(i) && product(shape) > product(largest)) largest = shape;
  }
  if (product(largest) < threads * kLeastElements) return {};
  const int64_t rows = largest[0];
  const int64_t good_rows = body.uses(P::matmul) ? kGoodElements : ceil_div(kGoodElements * rows, product(largest));
  // A total with as many rows as the other carries may have one for each of theirs, or only by chance.
  for (const bool by_chance : {false, true}) {
    Shape carries;
    for (size_t i = 0; i < loop.carries; ++i) {
      const Shape& shape = body.type(body.outputs()[i]).shape;
      const bool has_rows = !shape.empty() && shape[0] == rows;
      carries.push_back(is_summed(i) && (by_chance || !has_rows) ? kSummed : has_rows ? 0 : kWhole);
    }
    const CutBody cutter = cut_body(scan.op, carries, {1, rows}, threads);
    if (!cutter.program) continue;
    return Cut{with_stacked_axes(cutter.results, loop.carries),
               with_stacked_axes(cutter.operands, loop.constants + loop.carries), rows,
               std::max(cutter.least_rows, std::min(good_rows, rows / threads))};
  }
  return {};
}

ProgramPtr scan_body_for(const Operation& scan, const Cut& cut, Fraction block, int64_t threads) {
  const Fraction own{cut.rows / block.all * block.rows, cut.rows};
  return cut_body(scan, head(cut.results, scan.as<attr::Scan>().carries), own, threads).program;
}

}  // namespace ramie::detail
