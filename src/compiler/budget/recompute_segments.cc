#include <deque>
#include <map>
#include <numeric>
#include <set>

#include "compiler/budget/budget.h"
#include "compiler/fusion/dataflow.h"
#include "compiler/passes/passes.h"
#include "core/ir/prune.h"

// The backward pass is what depends on a budget's cotangent, and the forward pass what its result depends on. Other
// values, such as the cosine beside a sine, belong to the segment of their operands.

namespace ramie::detail {
namespace {

constexpr int64_t kLeastCostToKeep = 6;  // For an element: below that, computing it again is as quick as loading it.
constexpr int64_t kNone = -1;

/// After which of a row of items to cut, such that no part is larger than `limit`, for the least sum of `crossing`.
std::pair<Mask, double> cheapest_cuts(const std::vector<double>& sizes_before, const std::vector<double>& crossing,
                                      double limit) {
  const size_t count = crossing.size();
  std::vector<double> best(count + 1);
  std::vector<size_t> start(count + 1);
  std::deque<size_t> starts = {0};  // Those within reach, the best first.
  for (size_t end = 1; end <= count; ++end) {
    while (starts.size() > 1 && sizes_before[end] - sizes_before[starts.front()] > limit) starts.pop_front();
    best[end] = best[start[end] = starts.front()] + crossing[end - 1];
    while (!starts.empty() && best[starts.back()] >= best[end]) starts.pop_back();
    starts.push_back(end);
  }
  Mask cuts(count);
  for (size_t end = start[count]; end > 0; end = start[end]) cuts[end - 1] = true;
  return {cuts, best[count]};
}

class Segmenter {
 public:
  explicit Segmenter(const Program& program)
      : program_(program),
        flow_(program),
        backward_(program.var_count()),
        roots_(program.var_count()),
        last_use_(program.var_count(), kNone),
        segments_(program.var_count(), kNone),
        dropped_(program.var_count()) {
    find_passes();
  }

  ProgramPtr run(double weight, size_t room) {
    drop_within_segments(choose_cuts(weight));
    keep_costly_values(room);
    return prune(*rewritten(weight, room));
  }

 private:
  bool is_backward(const Node& node) const { return any(look_up<Mask>(backward_, node.inputs)) || budget_of(node); }
  bool is_dropped(Var var) const { return dropped_[roots_[var]]; }
  /// Whether the node makes one value on the device that is not a view of another, nor a constant.
  bool could_drop(const Node& node) const {
    return !node.inputs.empty() && !is_view(node.op.primitive) && has_one_result(node.op.primitive) &&
           node.op.primitive != Primitive::extension && !program_.type(node.outputs[0]).on_host();
  }
  double bytes_of(Var var) const { return static_cast<double>(program_.type(var).bytes()); }

  void find_passes() {
    std::iota(roots_.begin(), roots_.end(), 0);
    Mask needed(program_.var_count());
    for (const Node& node : program_.nodes()) {
      if (is_view(node.op.primitive)) roots_[node.outputs[0]] = roots_[node.inputs[0]];
      enter(backward_, node.outputs, Mask(node.outputs.size(), is_backward(node)));
      if (node.op.primitive == Primitive::budget) needed[node.inputs[1]] = true;
    }
    for (size_t i = program_.nodes().size(); i-- > 0;) {
      const Node& node = program_.nodes()[i];
      if (!any(look_up<Mask>(needed, node.outputs)) || is_backward(node)) continue;
      enter(needed, node.inputs, Mask(node.inputs.size(), true));
      forward_.push_back(&node);
    }
    std::ranges::reverse(forward_);
    for (int64_t i = 0; i < std::ssize(forward_); ++i) {
      for (const Var input : forward_[i]->inputs) last_use_[roots_[input]] = i;
    }
  }

  Mask choose_cuts(double weight) const {
    std::vector<double> sizes_before = {0};
    std::vector<double> crossing(forward_.size());
    for (int64_t i = 0; i < std::ssize(forward_); ++i) {
      const Var value = forward_[i]->outputs[0];
      const double bytes = could_drop(*forward_[i]) ? bytes_of(value) : 0;
      sizes_before.push_back(sizes_before.back() + bytes);
      if (last_use_[value] > i) {
        crossing[i] += bytes;
        crossing[last_use_[value]] -= bytes;
      }
    }
    std::partial_sum(crossing.begin(), crossing.end(), crossing.begin());

    Mask best(forward_.size());
    double least = weight * sizes_before.back();
    for (double parts = 1.2; parts <= static_cast<double>(forward_.size()); parts *= 1.2) {
      const double limit = sizes_before.back() / parts;
      const auto [cuts, bytes] = cheapest_cuts(sizes_before, crossing, limit);
      if (bytes + weight * limit < least) std::tie(best, least) = std::pair{cuts, bytes + weight * limit};
    }
    return best;
  }

  /// The last segment is needed at once, and so is kept. A value that is kept counts as part of the last segment to use
  /// it.
  void drop_within_segments(const Mask& cuts) {
    Shape segment_at;
    int64_t last = 0;
    for (const bool cut : cuts) segment_at.push_back(std::exchange(last, last + cut));
    for (Var var = 0; var < program_.var_count(); ++var) {
      if (last_use_[var] != kNone) segments_[var] = segment_at[last_use_[var]];
    }
    for (size_t i = 0; i < forward_.size(); ++i) {
      const Var value = forward_[i]->outputs[0];
      dropped_[value] = could_drop(*forward_[i]) && segments_[value] == segment_at[i] && segment_at[i] != last;
    }
    const std::set<const Node*> forward(forward_.begin(), forward_.end());
    for (const Node& node : program_.nodes()) {
      if (forward.contains(&node) || !could_drop(node) || is_backward(node)) continue;
      const Vars sources = look_up(roots_, node.inputs);
      const Vars gone = filter(sources, look_up<Mask>(dropped_, sources));
      const int64_t segment = std::ranges::max(look_up<Shape>(segments_, gone.empty() ? sources : gone));
      segments_[node.outputs[0]] = segment;
      dropped_[node.outputs[0]] = segment != kNone && segment != last;
    }
  }

  /// For each segment, its values that the backward pass reads.
  std::map<int64_t, Vars> wanted() const {
    std::map<int64_t, Vars> values;
    for (const Node& node : program_.nodes()) {
      for (const Var input : is_backward(node) ? node.inputs : Vars()) {
        if (is_dropped(input)) values[segments_[roots_[input]]].push_back(input);
      }
    }
    return values;
  }

  /// The nodes that compute some values again, in order, and the values that those start from.
  std::pair<std::set<const Node*>, Vars> recipe_for(Vars pending) const {
    std::set<const Node*> nodes;
    std::set<Var> sources;
    while (!pending.empty()) {
      const Var value = pending.back();
      pending.pop_back();
      const Node* node = flow_.producer(value);
      const bool is_free = node && (is_view(node->op.primitive) || node->op.primitive == Primitive::constant ||
                                    node->op.primitive == Primitive::iota);
      if (!is_free && !dropped_[value])
        sources.insert(value);
      else if (nodes.insert(node).second)
        pending.append(node->inputs);
    }
    return {nodes, Vars(sources.begin(), sources.end())};
  }

  void keep_costly_values(size_t& room) {
    std::vector<std::pair<double, Var>> by_worth;
    for (const auto& [segment, values] : wanted()) {
      for (const Node* node : recipe_for(values).first) {
        Tensors tensors;
        for (const Var var : concat(node->inputs, node->outputs)) tensors.push_back({nullptr, &program_.type(var)});
        const int64_t cost = estimate_cost(node->op, tensors);
        const Var value = node->outputs[0];
        if (dropped_[value] && cost > kLeastCostToKeep * program_.type(value).size())
          by_worth.emplace_back(static_cast<double>(cost) / bytes_of(value), value);
      }
    }
    std::ranges::sort(by_worth, std::greater());
    for (const auto& [worth, value] : by_worth) {
      if (!dropped_[value] || program_.type(value).bytes() > room) continue;
      room -= program_.type(value).bytes();
      dropped_[value] = false;
    }
  }

  /// Takes all of a segment's values, unless some start from a value that is not yet in `made`. Then later ones wait.
  Vars take_ready(Vars& waiting, const std::vector<Var>& made) const {
    const auto is_made = [&](Var var) { return made[var] != kNoVar; };
    const bool all_ready = std::ranges::all_of(recipe_for(waiting).second, is_made);
    Vars ready;
    for (const Var value : std::exchange(waiting, {})) (all_ready || is_made(value) ? ready : waiting).push_back(value);
    return ready;
  }

  ProgramPtr rewritten(double weight, size_t room) const {
    ProgramBuilder out;
    std::vector<Var> original = out.inputs_like(program_);
    std::vector<Var> again(program_.var_count(), kNoVar);
    std::vector<Var> scratch = again;
    std::map<int64_t, Vars> waiting = wanted();
    for (const Node& node : program_.nodes()) {
      if (!is_backward(node)) {
        out.copy(node, original);
        continue;
      }
      for (const Var input : node.inputs) {
        if (!is_dropped(input) || again[input] != kNoVar) continue;
        const Vars values = take_ready(waiting.at(segments_[roots_[input]]), original);
        // The node's cotangents pass the barrier too, which holds the segment back until they exist.
        const auto [nodes, sources] = recipe_for(values);
        const Vars cotangents = filter(node.inputs, look_up<Mask>(backward_, node.inputs));
        const Vars held = concat(cotangents, sources);
        const Vars passed = out.add(barrier_for(program_.types(held)), look_up(original, held), node.where);
        enter(original, cotangents, passed);
        enter(scratch, held, passed);
        for (const Node* repeated : nodes) out.copy(*repeated, scratch);
        enter(again, values, look_up(scratch, values));
      }
      Vars operands;
      for (const Var input : node.inputs) operands.push_back((is_dropped(input) ? again : original)[input]);
      Operation op = node.op;  // A whole gradient may be inside a loop.
      for (ProgramPtr& inner : op.programs) {
        if (inner->uses(Primitive::budget)) inner = recompute_segments(*inner, weight, room);
      }
      enter(original, node.outputs, out.add(op, operands, node.where));
    }
    return out.finish(look_up(original, program_.outputs()));
  }

  const Program& program_;
  const Dataflow flow_;
  Mask backward_;
  std::vector<const Node*> forward_;
  std::vector<Var> roots_;         ///< What each value is a view of.
  std::vector<int64_t> last_use_;  ///< A position in `forward_`.
  std::vector<int64_t> segments_;
  Mask dropped_;
};

}  // namespace

ProgramPtr recompute_segments(const Program& program, double weight, size_t room) {
  return Segmenter(program).run(weight, room);
}

}  // namespace ramie::detail
