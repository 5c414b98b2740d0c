#include <map>
#include <set>

#include "compiler/passes/cuts.h"
#include "compiler/passes/elements.h"
#include "compiler/passes/passes.h"
#include "core/ir/prune.h"

// A batch is along the first axis. A piece is one row of a value, or else all of one that the rows share.

namespace ramie::detail {
namespace {

using P = Primitive;

constexpr int64_t kLeastRows = 8, kMostRows = 512;  // More are better shared among threads.
constexpr int64_t kLanes = 4;                       // A result is stored a lane at a time, so more gain little.
constexpr int64_t kLargestPiece = 4096;
constexpr int64_t kMostElements = 1 << 17;    // Of one row. It bounds the time to find out that nothing is gained.
constexpr int64_t kLeastDenseCost = 1 << 15;  // Of all the rows.
constexpr double kLeastGain = 1.3;            // It repays a compilation that takes longer.
// Of one row. LLVM's time grows faster than either.
constexpr int64_t kMostOperations = 4500, kMostResults = 400;

using Piece = std::pair<Var, int64_t>;  // A value, and 0 or `kWhole`.

/// The pieces that a loop over so many rows can compute. It may be given any other but a derivative, whose zeros it
/// would not see.
class Pieces {
 public:
  Pieces(const Dataflow& old_flow, const Mask& is_derivative, int64_t row_count)
      : flow(old_flow), rows(row_count), is_derivative_(is_derivative) {}

  /// Null if it cannot.
  const Cut* cut_of(Piece piece) {
    for (; next_ <= piece.first; ++next_) {
      const Node* node = flow.producer(next_);
      if (!node || !works_on_elements(flow.program(), *node)) continue;
      // By elements these would round differently, and x == max(x) needs all copies of a value to agree.
      if (!is_derivative_[next_] && (node->op.primitive == P::reduce || node->op.primitive == P::pow)) continue;
      if (is_derivative_[next_] || node->inputs.empty() || is_view(node->op.primitive))
        try_cut(*node, {{kWhole}, Shape(node->inputs.size(), kWhole)});
      for (const Cut& cut : cuts_of(flow, *node, 1)) {
        if (cut.results[0] == 0 && !node->inputs.empty()) try_cut(*node, cut);
      }
    }
    const auto found = cuts_.find(piece);
    return found == cuts_.end() ? nullptr : &found->second;
  }
  /// A later loop does not compute it again.
  void forget(Var value) { cuts_.erase({value, 0}); }

  Type type_of(Piece piece) const {
    const Type& whole = flow.program().type(piece.first);
    return whole.with_shape(Fraction{1, rows}.of(whole.shape, piece.second));
  }

  const Dataflow& flow;
  const int64_t rows;

 private:
  bool fits(Piece piece) const {
    const Type& whole = flow.program().type(piece.first);
    const bool has_rows = piece.second == kWhole || (piece.second == 0 && whole.shape[0] == rows);
    return has_rows && !whole.resource && whole.size() > 0 && type_of(piece).size() <= kLargestPiece;
  }

  void try_cut(const Node& node, const Cut& cut) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Piece operand{node.inputs[i], cut.operands[i]};
      if (!fits(operand) || (is_derivative_[operand.first] && !cuts_.contains(operand))) return;
    }
    if (const Piece own{node.outputs[0], cut.results[0]}; fits(own)) cuts_.emplace(own, cut);
  }

  const Mask& is_derivative_;
  Var next_ = 0;
  std::map<Piece, Cut> cuts_;
};

/// For each element. One that ends a kernel goes through memory, and mostly a lane at a time.
int64_t work_of(const Node& node) {
  const Primitive primitive = node.op.primitive;
  if (primitive == P::reduce || primitive == P::concatenate) return kLanes;
  return is_elementwise(primitive) ? cost_of(primitive) : 0;
}

/// Only the nodes that these values need, and those for each before any for the next.
ProgramPtr depth_first(const Program& program, const Vars& values) {
  const Dataflow flow(program);
  ProgramBuilder out;
  std::vector<Var> renamed = out.inputs_like(program);
  const auto is_missing = [&](Var value) { return renamed[value] == kNoVar; };
  for (const Var value : values) {
    for (std::vector<Var> path = {value}; is_missing(value);) {
      const Node& node = *flow.producer(path.back());
      if (const Var* operand = std::ranges::find_if(node.inputs, is_missing); operand != node.inputs.end())
        path.push_back(*operand);
      else
        out.copy(node, renamed), path.pop_back();
    }
  }
  return out.finish(look_up(renamed, program.outputs()));
}

/// A loop that gives some values, for a vector of rows at each step.
class RowLoop {
 public:
  RowLoop(Pieces& pieces, Vars results) : pieces_(pieces), results_(std::move(results)) {
    for (const Var result : results_) need({result, 0}), result_size_ += pieces.type_of({result, 0}).size();
    std::ranges::stable_sort(operands_, {}, &Piece::second);
  }

  /// Null if it gains too little.
  ProgramPtr body() const {
    if (result_size_ > kMostResults || elements_ > kMostElements || dense_cost_ * pieces_.rows < kLeastDenseCost)
      return nullptr;
    Types types;
    for (const Piece& operand : operands_) {
      const Type type = pieces_.type_of(operand);
      types.push_back(type.with_shape({operand.second == kWhole ? 1 : kLanes, type.size()}));
    }
    std::vector<Lanes> elements;
    const auto write_all = [&](Rewriter& r, const Vars& inputs) { return write(r, inputs, elements); };
    const ProgramPtr written = Rewriter::build(types, write_all);
    // One direction after another, so that few values wait for a register.
    std::ranges::stable_sort(elements, {}, &Lanes::direction);
    Vars order;
    for (const Lanes& element : elements) order.push_back(element.var);
    const ProgramPtr made = depth_first(*written, concat(order, written->outputs()));
    int64_t operations = 0;
    for (const Node& node : made->nodes()) operations += node.op.primitive == P::concatenate ? 0 : work_of(node);
    const auto cost = static_cast<double>(operations + kLanes * result_size_);
    return operations <= kMostOperations && cost * kLeastGain <= static_cast<double>(dense_cost_) ? made : nullptr;
  }

  /// Gives its results the place of the old ones in `renamed`.
  void add_to(ProgramBuilder& out, ProgramPtr body, std::vector<Var>& renamed) const {
    const SourceLocation where = pieces_.flow.producer(results_[0])->where;
    const auto emit = [&](Operation op, Var x) { return out.add(std::move(op), {x}, where)[0]; };
    const auto reshape = [&](Var x, const Shape& shape) { return emit({P::reshape, attr::NewShape{shape}}, x); };
    const int64_t rows = pieces_.rows, steps = ceil_div(rows, kLanes);
    Vars given;
    for (const Piece& operand : operands_) {
      const int64_t size = pieces_.type_of(operand).size();
      Var x = reshape(renamed[operand.first], {operand.second == kWhole ? 1 : rows, size});
      if (operand.second != kWhole)
        x = reshape(emit({P::pad, attr::Pad{{0, 0}, {steps * kLanes - rows, 0}}}, x), {steps, kLanes, size});
      given.push_back(x);
    }
    const size_t constants = std::ranges::count(operands_, kWhole, &Piece::second);
    const Vars stacks = out.add({P::scan, attr::Scan{constants, 0, steps, false}, {std::move(body)}}, given, where);
    for (size_t i = 0; i < results_.size(); ++i) {
      const Type& type = pieces_.flow.program().type(results_[i]);
      const Var all = reshape(stacks[i], {out.type(stacks[i]).size()});
      renamed[results_[i]] = reshape(emit({P::slice, attr::Slice{{0}, {type.size()}, {1}}}, all), type.shape);
    }
  }

 private:
  void need(Piece first) {
    for (std::vector<Piece> rest = {first}; !rest.empty() && elements_ <= kMostElements;) {
      const Piece piece = rest.back();
      rest.pop_back();
      if (!needed_.insert(piece).second) continue;
      elements_ += pieces_.type_of(piece).size();
      const Cut* cut = pieces_.cut_of(piece);
      if (!cut) {
        operands_.push_back(piece);
        continue;
      }
      const Node& node = *pieces_.flow.producer(piece.first);
      for (size_t i = 0; i < node.inputs.size(); ++i) rest.emplace_back(node.inputs[i], cut->operands[i]);
      if (piece.second != kWhole)
        dense_cost_ += work_of(node) * pieces_.type_of(node.op.primitive == P::reduce ? rest.back() : piece).size();
    }
  }

  Vars write(Rewriter& r, const Vars& inputs, std::vector<Lanes>& elements) const {
    std::map<Piece, Unrolled> known;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Unrolled& own = known[operands_[i]] = {pieces_.type_of(operands_[i]).shape};
      const int64_t rows = r.type(inputs[i]).shape[0];
      for (const int64_t column : range(0, product(own.shape))) {
        const Var slice = r.emit({P::slice, attr::Slice{{0, column}, {rows, 1}, {1, 1}}}, {inputs[i]});
        own.all.push_back({r.broadcast(r.reshape(slice, {rows}), {kLanes})});
      }
    }
    for (const Piece& piece : needed_) {
      const Cut* cut = pieces_.cut_of(piece);
      if (!cut) continue;
      const Node& node = *pieces_.flow.producer(piece.first);
      std::vector<const Unrolled*> given;
      for (size_t i = 0; i < node.inputs.size(); ++i) given.push_back(&known.at({node.inputs[i], cut->operands[i]}));
      r.blame(node.where);
      const Operation op = for_block(pieces_.flow, node, *cut, {1, pieces_.rows}, 1);
      known[piece] = on_elements(r, op, given, pieces_.type_of(piece), kLanes);
    }
    Vars outputs;
    for (const Var result : results_) {
      Vars columns;
      for (const Lanes& element : known.at({result, 0}).all)
        columns.push_back(r.reshape(elements.emplace_back(element).var, {kLanes, 1}));
      outputs.push_back(r.emit({P::concatenate, attr::Concatenate{1}}, columns));
    }
    return outputs;
  }

  Pieces& pieces_;
  Vars results_;
  std::set<Piece> needed_;  ///< In the order of the program.
  std::vector<Piece> operands_;
  int64_t elements_ = 0, result_size_ = 0, dense_cost_ = 0;  ///< Of one row.
};

bool counts_basis(const Node& node) {
  const auto* iota = std::get_if<attr::Iota>(&node.op.attributes);
  return iota && iota->counts_basis;
}

bool has_basis(const Program& program) {
  return program.uses(P::iota) && std::ranges::any_of(program.nodes(), [](const Node& node) {
           return counts_basis(node) ||
                  std::ranges::any_of(node.op.programs, [](const auto& p) { return has_basis(*p); });
         });
}

/// Gathers the derivatives that a loop could compute, until another node needs one.
class Unroller {
 public:
  static ProgramPtr rewrite(const Program& program) {
    return has_basis(program) && !program.has_places() ? Unroller(program).run() : program.shared_from_this();
  }

 private:
  explicit Unroller(const Program& program)
      : program_(program), flow_(program), is_derivative_(program.var_count()), renamed_(out_.inputs_like(program)) {}

  /// Every node is copied, and is left dead if a loop takes its place.
  ProgramPtr run() {
    for (Node node : program_.nodes()) {
      for (ProgramPtr& inner : node.op.programs) inner = rewrite(*inner);
      const bool is_derivative = counts_basis(node) || any(look_up<Mask>(is_derivative_, node.inputs));
      for (const Var output : node.outputs) is_derivative_[output] = is_derivative;
      const bool joins = is_derivative && has_one_result(node.op.primitive) && can_join(node.outputs[0]);
      for (const Var input : node.inputs) {
        if (uses_left_.contains(input)) joins ? void(--uses_left_[input]) : add_loops();
      }
      if (joins) uses_left_[node.outputs[0]] = flow_.use_count(node.outputs[0]);
      out_.copy(node, renamed_);
    }
    add_loops();
    return prune(*out_.finish(look_up(renamed_, program_.outputs())));
  }

  bool can_join(Var value) {
    const Shape& shape = program_.type(value).shape;
    return !shape.empty() && shape[0] >= kLeastRows && shape[0] <= kMostRows &&
           pieces_.try_emplace(shape[0], flow_, is_derivative_, shape[0]).first->second.cut_of({value, 0});
  }

  void add_loops() {
    for (auto& [rows, pieces] : pieces_) {
      Vars results;
      for (const auto& [value, uses] : uses_left_) {
        if (uses > 0 && program_.type(value).shape[0] == rows) results.push_back(value);
      }
      if (results.empty()) continue;
      const RowLoop loop(pieces, results);
      if (ProgramPtr body = loop.body()) loop.add_to(out_, std::move(body), renamed_);
      for (const auto& [value, uses] : uses_left_) pieces.forget(value);
    }
    uses_left_.clear();
  }

  const Program& program_;
  const Dataflow flow_;
  Mask is_derivative_;
  std::map<int64_t, Pieces> pieces_;  ///< By their rows.
  std::map<Var, size_t> uses_left_;   ///< Of the gathered values, by nodes that have not been gathered.
  ProgramBuilder out_;
  std::vector<Var> renamed_;
};

}  // namespace

ProgramPtr unroll_jacobians(const Program& program, const Target& /*target*/) { return Unroller::rewrite(program); }

}  // namespace ramie::detail
