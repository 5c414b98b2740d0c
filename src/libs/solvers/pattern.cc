#include "libs/solvers/pattern.h"

#include <numeric>

#include "core/ir/axis_map.h"
#include "core/ops/promotion.h"
#include "core/tracing/dispatch.h"

// The program is run on sets. Each element holds the number of the set of inputs that it depends on, so an operation
// that only moves elements is its own rule.

namespace ramie::detail {
namespace {

using Ids = std::vector<int32_t>;

/// Set 0 is empty, and set i + 1 is input i alone.
class InputSets {
 public:
  explicit InputSets(int32_t inputs) {
    sets_.add({});
    for (int32_t i = 0; i < inputs; ++i) sets_.add({&i, 1});
  }

  std::span<const int32_t> operator[](int32_t id) const { return sets_[id]; }

  /// It is the first of the largest of them, if that has the others.
  int32_t unite(std::span<const int32_t> ids) {
    if (ids.empty()) return 0;
    const int32_t largest = std::ranges::max(ids, {}, [&](int32_t id) { return sets_[id].size(); });
    others_.clear(), members_.clear();
    std::ranges::copy_if(ids, std::back_inserter(others_), [&](int32_t id) { return id != 0 && id != largest; });
    if (others_.empty()) return largest;
    others_.push_back(largest);
    for (const int32_t id : distinct(others_)) members_.insert(members_.end(), sets_[id].begin(), sets_[id].end());
    if (distinct(members_).size() == sets_[largest].size()) return largest;
    if (sets_.items.size() > INT32_MAX) fail("the derivative is too dense; use jacfwd or jacrev");
    sets_.add(members_);
    return static_cast<int32_t>(sets_.size() - 1);
  }

 private:
  static const Ids& distinct(Ids& list) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
    return list;
  }

  Pattern sets_;
  Ids others_, members_;
};

/// At most one of the two is defined.
struct Dependence {
  Array known = {};  ///< The value, which is fixed.
  Array sets = {};

  bool is_known() const { return known.defined(); }
  bool depends() const { return sets.defined(); }
  Array sets_of(const Type& type) const { return depends() ? sets : zeros(type.shape, int32); }
};
using Dependences = std::vector<Dependence>;

class PatternFinder {
 public:
  explicit PatternFinder(InputSets& sets) : sets_(sets) {}

  Dependences run(const Program& program, const Dependences& inputs) {
    Dependences values(program.var_count());
    enter(values, program.inputs(), inputs);
    for (const Node& node : program.nodes())
      enter(values, node.outputs, apply(program, node, look_up<Dependences>(values, node.inputs)));
    return look_up<Dependences>(values, program.outputs());
  }

 private:
  using P = Primitive;

  Dependences apply(const Program& program, const Node& node, const Dependences& x) {
    const Operation& op = node.op;
    const bool is_closed = op.is_ordered() || op.uses(P::callback) || op.mesh();
    if (!is_closed && std::ranges::all_of(x, &Dependence::is_known)) {
      Arrays operands;
      for (const Dependence& each : x) operands.push_back(each.known);
      Dependences results;
      for (const Array& y : bind_all(op, operands)) results.push_back({y});
      return results;
    }
    if (is_call(op.primitive) || runs_first(op.primitive)) return run(op.program(), x);
    if (op.primitive == P::scan) return through_scan(op, x);
    if (std::ranges::none_of(x, &Dependence::depends)) return Dependences(node.outputs.size());
    if (op.primitive == P::cond) return through_cond(op, x);
    if (op.primitive == P::while_loop) return through_while(op, x);

    const Types types = program.types(node.inputs);
    if (Array exact = exactly(op, x, types); exact.defined()) return {{.sets = exact}};
    Dependences results(node.outputs.size());
    for (size_t out = 0; out < results.size(); ++out) {
      for (size_t in = 0; in < x.size(); ++in) {
        if (!x[in].depends()) continue;
        const Array spread = mixed(x[in].sets, axis_map(program, node, in), program.type(node.outputs[out]).shape);
        results[out] = united(results[out], {.sets = spread});
      }
    }
    return results;
  }

  /// For the operations that can be more exact than by their axes.
  Array exactly(const Operation& op, const Dependences& x, const Types& types) {
    const auto sets = [&](size_t i) { return x[i].sets_of(types[i]); };
    const size_t fixed = x.back().is_known();  // Of two operands, the one that may be known.
    if (is_view(op.primitive) || op.primitive == P::pad) return bind(op, {x[0].sets});
    switch (op.primitive) {
      case P::concatenate: {
        Arrays parts;
        for (size_t i = 0; i < x.size(); ++i) parts.push_back(sets(i));
        return bind_all(op, parts)[0];
      }
      case P::select: return x[0].is_known() ? where(x[0].known, sets(1), sets(2)) : Array();
      case P::multiply: return x[fixed].is_known() ? where(x[fixed].known == 0, 0, sets(1 - fixed)) : Array();
      case P::gather: return x[1].is_known() ? bind(op, {sets(0), x[1].known}) : Array();
      case P::scatter:
        return x[1].is_known() ? scattered(op.as<attr::Scatter>(), sets(0), x[1].known, sets(2)) : Array();
      case P::matmul:
        if (x[0].is_known()) return multiplied(x[0].known, sets(1));
        return fixed ? swapaxes(multiplied(swapaxes(x[1].known, -1, -2), swapaxes(sets(0), -1, -2)), -1, -2) : Array();
      case P::convolution: return convolved(op, x, types);
      default: return {};
    }
  }

  Dependence united(const Dependence& a, const Dependence& b) {
    if (!a.depends() || !b.depends()) return {.sets = a.depends() ? a.sets : b.sets};
    Ids all = a.sets.to_vector<int32_t>();
    const std::span<const int32_t> others = b.sets.span<int32_t>();
    for (size_t i = 0; i < all.size(); ++i) all[i] = sets_.unite(std::array{all[i], others[i]});
    return {.sets = array(std::move(all), a.sets.shape())};
  }

  /// Each element of the result depends on all those that are level with it along the axes that both have.
  Array mixed(const Array& ids, const Shape& axes, const Shape& result) {
    Shape kept, shape(result.size(), 1);
    for (int64_t axis = 0; axis < ids.ndim(); ++axis) {
      if (axes[axis] == kMixed || axes[axis] >= std::ssize(result)) continue;
      kept.push_back(axis);
      shape[axes[axis]] = ids.shape()[axis];
    }
    const Array rows = transpose(ids, joined({kept, other_axes(ids.ndim(), kept)}));
    const std::span<const int32_t> elements = rows.span<int32_t>();
    Ids all(product(shape));
    for (size_t i = 0; i < all.size(); ++i) {
      const size_t length = elements.size() / all.size();
      all[i] = sets_.unite(elements.subspan(i * length, length));
    }
    return broadcast_to(array(std::move(all), shape), result);
  }

  Array scattered(const attr::Scatter& how, const Array& into, const Array& indices, const Array& updates) {
    const Array numbers = reshape(iota(int32, into.size()) + 1, into.shape());
    const Ids places = bind({P::gather, attr::Gather{how.axis, how.batch}}, {numbers, indices}).to_vector<int32_t>();
    Pattern targets{std::vector<size_t>(places.size() + 1), places};
    std::iota(targets.starts.begin(), targets.starts.end(), 0);
    const Pattern sources = targets.transposed(into.size() + 1);
    const std::span<const int32_t> given = updates.span<int32_t>();
    Ids all = into.to_vector<int32_t>(), terms;
    for (size_t i = 0; i < all.size(); ++i) {
      terms = {all[i]};
      for (const int32_t source : sources[i + 1]) terms.push_back(given[source]);
      all[i] = how.combiner == P::select ? terms.back() : sets_.unite(terms);
    }
    return array(std::move(all), into.shape());
  }

  Array multiplied(const Array& matrix, const Array& ids) {
    const int64_t rows = matrix.shape(-2), inner = matrix.shape(-1), columns = ids.shape(-1);
    const Shape shape = with_entry(ids.shape(), ids.ndim() - 2, rows);
    const Array nonzero = matrix != 0;
    const std::span<const bool> counts = nonzero.span<bool>();
    const std::span<const int32_t> given = ids.span<int32_t>();
    Ids all(product(shape)), terms;
    for (int64_t i = 0; i < std::ssize(all); ++i) {
      const int64_t row = i / columns, first = row / rows * inner * columns + i % columns;
      terms.clear();
      for (int64_t k = 0; k < inner; ++k) {
        if (counts[row * inner + k]) terms.push_back(given[first + k * columns]);
      }
      all[i] = sets_.unite(terms);
    }
    return array(std::move(all), shape);
  }

  /// A kernel with one tap of one channel only moves elements.
  Array convolved(const Operation& op, const Dependences& x, const Types& types) {
    const auto role = op.as<attr::Convolution>().result;
    const size_t kernel = role == attr::Convolution::output;
    if (role == attr::Convolution::kernel || x[kernel].depends()) return {};
    const Shape& shape = types[kernel].shape;
    const Shape picks = with_entry(shape, std::ssize(shape) - 2 + kernel, 1);
    const Array numbers = broadcast_to(reshape(iota(int32, product(picks)), picks), shape);
    const Array ids = astype(x[1 - kernel].sets, float64);
    Dependence all{.sets = zeros(op.as<attr::Convolution>().shape, int32)};
    for (int64_t pick = 0; pick < product(picks); ++pick) {
      const Array is_picked = numbers == pick;
      const Array tap = astype(x[kernel].is_known() ? is_picked & (x[kernel].known != 0) : is_picked, float64);
      all = united(all, {.sets = astype(round(kernel ? bind(op, {ids, tap}) : bind(op, {tap, ids})), int32)});
    }
    return all.sets;
  }

  Dependences through_cond(const Operation& op, const Dependences& x) {
    if (x[0].is_known())
      return run(op.program(std::clamp<int64_t>(x[0].known.item<int64_t>(), 0, std::ssize(op.programs) - 1)),
                 tail(x, 1));
    Dependences all(op.program().outputs().size());
    for (const ProgramPtr& branch : op.programs) {
      const Dependences own = run(*branch, tail(x, 1));
      for (size_t i = 0; i < all.size(); ++i) all[i] = united(all[i], own[i]);
    }
    return all;
  }

  Dependences through_while(const Operation& op, Dependences x) {
    const auto [constants, max_steps] = op.as<attr::While>();
    for (size_t i = constants; i < x.size(); ++i) x[i].known = {};
    bool has_grown = true;
    for (int64_t step = 0; has_grown && step != max_steps; ++step) {
      has_grown = false;
      for (size_t i = constants; const Dependence& next : run(op.program(1), x)) {
        const Dependence before = std::exchange(x[i], united(x[i], next));
        has_grown = has_grown || (next.depends() && (!before.depends() || any(before.sets != x[i].sets)));
        ++i;
      }
    }
    return tail(x, constants);
  }

  Dependences through_scan(const Operation& op, const Dependences& x) {
    const attr::Scan& loop = op.as<attr::Scan>();
    const Types types = op.program().output_types();
    Dependences state = head(x, loop.constants + loop.carries);
    std::vector<Dependences> ys(types.size() - loop.carries, Dependences(loop.length));
    for (int64_t done = 0; done < loop.length; ++done) {
      const int64_t step = loop.reverse ? loop.length - 1 - done : done;
      Dependences inputs = state;
      for (const auto& [known, sets] : tail(x, state.size()))
        inputs.push_back({known.defined() ? known[step] : Array(), sets.defined() ? sets[step] : Array()});
      const Dependences results = run(op.program(), inputs);
      std::copy_n(results.begin(), loop.carries, state.begin() + static_cast<std::ptrdiff_t>(loop.constants));
      for (size_t i = 0; i < ys.size(); ++i) ys[i][step] = results[loop.carries + i];
    }
    Dependences results = tail(state, loop.constants);
    for (const Dependences& steps : ys) results.push_back(stacked(steps, types[results.size()]));
    return results;
  }

  static Dependence stacked(const Dependences& steps, const Type& type) {
    const bool depends = std::ranges::any_of(steps, &Dependence::depends);
    if (!depends && (steps.empty() || !std::ranges::all_of(steps, &Dependence::is_known))) return {};
    std::vector<Array> parts;
    for (const Dependence& step : steps) parts.push_back(depends ? step.sets_of(type) : step.known);
    return depends ? Dependence{.sets = stack(parts)} : Dependence{stack(parts)};
  }

  InputSets& sets_;
};

}  // namespace

Pattern Pattern::transposed(size_t columns) const {
  Pattern other{std::vector<size_t>(columns + 2), Ids(items.size())};
  for (const int32_t column : items) ++other.starts[column + 2];
  std::partial_sum(other.starts.begin(), other.starts.end(), other.starts.begin());
  for (size_t row = 0; row < size(); ++row) {
    for (const int32_t column : (*this)[row]) other.items[other.starts[column + 1]++] = static_cast<int32_t>(row);
  }
  other.starts.pop_back();
  return other;
}

Pattern find_pattern(const Program& program, const Arrays& known) {
  const Type& seed = program.type(program.inputs().back());
  InputSets sets(static_cast<int32_t>(seed.size()));
  const Array ids = Trace::untraced([&] {
    Dependences inputs;
    for (const Array& x : known) inputs.push_back({x});
    inputs.push_back({.sets = reshape(iota(int32, seed.size()) + 1, seed.shape)});
    return PatternFinder(sets).run(program, inputs)[0].sets_of(program.type(program.outputs()[0]));
  });
  Pattern rows;
  for (const int32_t id : ids.span<int32_t>()) {
    if (rows.items.size() + sets[id].size() > INT32_MAX) fail("the derivative is too dense; use jacfwd or jacrev");
    rows.add(sets[id]);
  }
  return rows;
}

Ids colour_columns(const Pattern& rows, size_t columns) {
  const Pattern rows_of = rows.transposed(columns);
  Ids colours(columns);
  std::vector<size_t> taken_for(columns + 1, columns);
  for (size_t column = 0; column < columns; ++column) {
    for (const int32_t row : rows_of[column]) {
      for (auto other = rows[row].begin(); static_cast<size_t>(*other) < column; ++other)
        taken_for[colours[*other]] = column;
    }
    while (taken_for[colours[column]] == column) ++colours[column];
  }
  return colours;
}

}  // namespace ramie::detail
