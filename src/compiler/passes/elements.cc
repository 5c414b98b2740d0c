#include "compiler/passes/elements.h"

#include "compiler/passes/simplify_arithmetic.h"

namespace ramie::detail {
namespace {

using P = Primitive;

using Terms = std::vector<Lanes>;

class ElementWriter {
 public:
  ElementWriter(Rewriter& r, const std::vector<const Unrolled*>& operands, const Type& result, int64_t lanes)
      : r_(r), operands_(operands), type_(result.with_shape({lanes})), result_{result.shape} {}

  Unrolled run(const Operation& op) && {
    if (op.primitive == P::constant) {
      result_.all = {{r_.filled(op.as<attr::Constant>().value, type_.shape)}};
    } else if (op.primitive == P::iota) {
      for (const int64_t i : range(0, result_.shape[0]))
        result_.all.push_back({number(i), op.as<attr::Iota>().counts_basis ? i : -1});
    } else if (op.primitive == P::reshape) {
      result_.all = operands_[0]->all;
    } else if (is_view(op.primitive)) {
      view(op);
    } else if (op.primitive == P::pad) {
      place(op.as<attr::Pad>().low, *operands_[0]);
    } else if (op.primitive == P::concatenate) {
      const int64_t axis = op.as<attr::Concatenate>().axis;
      Shape start(result_.shape.size(), 0);
      for (const Unrolled* part : operands_) place(start, *part), start[axis] += part->shape[axis];
    } else if (op.primitive == P::reduce) {
      reduce(op.as<attr::Reduce>());
    } else {
      for (int64_t i = 0; i < product(result_.shape); ++i) result_.all.push_back(element(op, terms_at(i)));
    }
    return std::move(result_);
  }

 private:
  Var number(int64_t value) { return r_.filled(Scalar::of(value).cast(type_.dtype), type_.shape); }
  bool is(const Lanes& x, double value) const {
    const std::optional<Scalar> known = constant_value(r_, x.var);
    return x.is_derivative() && known && known->as<double>() == value;
  }

  Terms terms_at(int64_t i) const {
    Terms terms;
    for (const Unrolled* operand : operands_) terms.push_back(operand->all[i]);
    return terms;
  }

  Lanes element(const Operation& op, const Terms& x) {
    return {compute(op, x), std::ranges::max(x, {}, &Lanes::direction).direction};
  }

  Var compute(const Operation& op, const Terms& x) {
    switch (op.primitive) {
      case P::multiply_add:
        if (is(x[2], 0)) return compute({P::multiply}, {x[0], x[1]});
        if (is(x[0], 0) || is(x[1], 0)) return x[2].var;
        if (is(x[0], 1) || is(x[1], 1)) return compute({P::add}, {x[is(x[0], 1)], x[2]});
        break;
      case P::multiply:
        if (is(x[0], 0) || is(x[1], 1)) return x[0].var;
        if (is(x[1], 0) || is(x[0], 1)) return x[1].var;
        break;
      case P::add:
        if (is(x[0], 0) || is(x[1], 0)) return x[is(x[0], 0)].var;
        break;
      case P::subtract:
        if (is(x[1], 0)) return x[0].var;
        if (is(x[0], 0)) return compute({P::negative}, {x[1]});
        break;
      case P::negative:
        if (is(x[0], 0)) return x[0].var;
        break;
      case P::divide:
        if (is(x[0], 0) && !x[1].is_derivative()) return x[0].var;
        break;
      case P::select:
        if (x[1].var == x[2].var) return x[1].var;
        break;
      default: break;
    }
    Vars operands;
    for (const Lanes& term : x) operands.push_back(term.var);
    const std::optional<Var> simpler = by_known_operands(r_, op, operands, type_);
    return simpler ? *simpler : r_.emit(op, operands);
  }

  void view(const Operation& op) {
    const Shape &from = operands_[0]->shape, &to = result_.shape;
    const auto position = std::get<Position>(through_view(op, from, to, each_element(to), to));
    for (const int64_t i : at_each_turn(address_of(position, from, to.size()), to))
      result_.all.push_back(operands_[0]->all[i]);
  }

  /// Among zeros.
  void place(const Shape& start, const Unrolled& part) {
    result_.all.resize(product(result_.shape), {number(0), std::min<int64_t>(part.all[0].direction, 0)});
    Position position = each_element(part.shape);
    for (size_t axis = 0; axis < start.size(); ++axis) position[axis].offset = start[axis];
    for (size_t i = 0; const int64_t to : at_each_turn(address_of(position, result_.shape, start.size()), part.shape))
      result_.all[to] = part.all[i++];
  }

  void reduce(const attr::Reduce& how) {
    const Shape& shape = operands_[0]->shape;
    const Mask kept = mask_of(range(0, std::ssize(shape)), [&](int64_t axis) { return !contains(how.axes, axis); });
    const bool multiplies = operands_.size() == 2;
    result_.all.assign(product(result_.shape), {kNoVar});
    for (int64_t i = 0; const int64_t to : at_each_turn(row_major(shape, kept), shape)) {
      Terms terms = terms_at(i++);
      Lanes& total = result_.all[to];
      if (total.var == kNoVar) {
        total = multiplies ? element({P::multiply}, terms) : terms[0];
      } else {
        terms.push_back(total);
        total = element({multiplies ? P::multiply_add : how.combiner}, terms);
      }
    }
  }

  Rewriter& r_;
  const std::vector<const Unrolled*>& operands_;
  Type type_;  ///< Of one element.
  Unrolled result_;
};

}  // namespace

bool works_on_elements(const Program& program, const Node& node) {
  const Primitive primitive = node.op.primitive;
  if (primitive != P::reduce) return primitive == P::concatenate || (is_fusible(node) && primitive != P::gather);
  const DType dtype = program.type(node.inputs[0]).dtype;  // Halves would be rounded at each term.
  return (dtype == float32 || dtype == float64) && !node.op.as<attr::Reduce>().pairs;
}

Unrolled on_elements(Rewriter& r, const Operation& op, const std::vector<const Unrolled*>& operands, const Type& result,
                     int64_t lanes) {
  return ElementWriter(r, operands, result, lanes).run(op);
}

}  // namespace ramie::detail
