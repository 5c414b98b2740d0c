#include <cctype>
#include <map>

#include "core/ops/promotion.h"

namespace ramie {

using namespace detail;

namespace {

/// An operand with a label for each axis: a letter, or a negative number for one of the axes under an ellipsis.
struct Factor {
  Array value;
  Shape labels;

  int64_t axis_of(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }
  void forget(const Shape& axes) { labels = pick(labels, other_axes(std::ssize(labels), axes)); }
};

int64_t letter_count(std::string_view term) {
  return std::ranges::count_if(term, [](unsigned char c) { return std::isalpha(c) != 0; });
}

Shape parse_term(std::string_view term, int64_t ellipsis_rank) {
  Shape labels;
  const size_t dots = term.find("...");
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      labels.append(range(-std::max<int64_t>(ellipsis_rank, 0), 0));
      i += 2;
    } else if (std::isalpha(static_cast<unsigned char>(term[i]))) {
      labels.push_back(term[i]);
    } else if (term[i] != ' ') {
      fail("unexpected '{}' in the subscripts \"{}\"", term[i], term);
    }
  }
  return labels;
}

class Contraction {
 public:
  Contraction(std::string_view subscripts, const std::vector<Array>& operands) {
    const size_t arrow = subscripts.find("->");
    std::string_view terms = subscripts.substr(0, arrow);
    const int64_t term_count = std::ranges::count(terms, ',') + 1;
    if (term_count != std::ssize(operands)) {
      fail("\"{}\" names {} operands, but there are {}", subscripts, term_count, operands.size());
    }
    dtype_ = common_dtype(operands);
    for (const Array& operand : operands) {
      const std::string_view term = terms.substr(0, terms.find(','));
      terms.remove_prefix(std::min(term.size() + 1, terms.size()));
      add_factor(widened(promote_to(operand, dtype_)), term);
    }

    const auto ellipsis_rank = std::ranges::count_if(sizes_, [](const auto& entry) { return entry.first < 0; });
    if (arrow != std::string_view::npos) {
      output_ = parse_term(subscripts.substr(arrow + 2), ellipsis_rank);
    } else {
      for (const auto& [label, size] : sizes_) {
        if (label < 0 || std::ranges::count(subscripts, label) == 1) output_.push_back(label);
      }
    }
    for (const int64_t label : output_) {
      if (sizes_.contains(label) && std::ranges::count(output_, label) == 1) continue;
      fail("'{}' must appear in an operand, and once in the output of \"{}\"", static_cast<char>(label), subscripts);
    }
  }

  Array evaluate() {
    for (Factor& factor : factors_) drop_broadcast_axes(factor);
    for (Factor& factor : factors_) sum_own_axes(factor);
    while (factors_.size() > 1) contract_cheapest_pair();
    Shape order;
    for (const int64_t label : output_) order.push_back(factors_[0].axis_of(label));
    return narrowed(transpose(factors_[0].value, order), dtype_);
  }

 private:
  void add_factor(const Array& operand, std::string_view term) {
    Factor factor{operand, parse_term(term, operand.ndim() - letter_count(term))};
    if (std::ssize(factor.labels) != operand.ndim())
      fail("\"{}\" does not match the axes of {}", term, type_name(operand));
    for (int64_t axis = 0; axis < operand.ndim(); ++axis) {
      const int64_t label = factor.labels[axis];
      const int64_t own = operand.shape()[axis];
      int64_t& size = sizes_.try_emplace(label, own).first->second;
      if ((own != size && own != 1 && size != 1) || own != operand.shape()[factor.axis_of(label)]) {
        fail("{} has size {} in {}, but {} elsewhere", label < 0 ? "..." : std::string{static_cast<char>(label)}, own,
             type_name(operand), size);
      }
      if (size == 1) size = own;
    }
    // A label that is repeated takes the diagonal.
    for (int64_t axis = 1; axis < std::ssize(factor.labels); ++axis) {
      const int64_t label = factor.labels[axis];
      const int64_t twin = factor.axis_of(label);
      if (twin == axis) continue;
      factor.value = diagonal(factor.value, 0, twin, axis);
      factor.forget({twin, axis});
      factor.labels.push_back(label);
      axis = 0;
    }
    factors_.push_back(std::move(factor));
  }

  bool needed_outside(int64_t label, const Factor& a, const Factor& b) const {
    return contains(output_, label) || std::ranges::any_of(factors_, [&](const Factor& other) {
             return &other != &a && &other != &b && contains(other.labels, label);
           });
  }

  void drop_broadcast_axes(Factor& factor) const {
    Shape axes;
    for (const int64_t label : factor.labels) {
      if (factor.value.shape(factor.axis_of(label)) != sizes_.at(label)) axes.push_back(factor.axis_of(label));
    }
    factor.value = squeeze(factor.value, axes);
    factor.forget(axes);
  }

  void sum_own_axes(Factor& factor) const {
    Shape axes;
    for (const int64_t label : factor.labels) {
      if (!needed_outside(label, factor, factor)) axes.push_back(factor.axis_of(label));
    }
    if (!axes.empty()) factor.value = bind({Primitive::reduce, attr::Reduce{Primitive::add, axes}}, {factor.value});
    factor.forget(axes);
  }

  /// How many more elements there are after contracting the pair than before.
  double growth(const Factor& a, const Factor& b) const {
    double size = 1;
    for (const auto& [label, extent] : sizes_) {
      if ((contains(a.labels, label) || contains(b.labels, label)) && needed_outside(label, a, b))
        size *= static_cast<double>(extent);
    }
    return size - static_cast<double>(a.value.size() + b.value.size());
  }

  void contract_cheapest_pair() {
    auto left = factors_.begin();
    auto right = left + 1;
    for (auto a = factors_.begin(); a != factors_.end(); ++a) {
      for (auto b = a + 1; b != factors_.end(); ++b) {
        if (growth(*a, *b) < growth(*left, *right)) std::tie(left, right) = std::pair{a, b};
      }
    }
    DotAxes axes;
    for (const int64_t label : left->labels) {
      if (!contains(right->labels, label)) continue;
      const bool kept = needed_outside(label, *left, *right);
      (kept ? axes.batch_a : axes.contract_a).push_back(left->axis_of(label));
      (kept ? axes.batch_b : axes.contract_b).push_back(right->axis_of(label));
    }
    const Shape batch = pick(left->labels, axes.batch_a);
    left->forget(joined({axes.batch_a, axes.contract_a}));
    right->forget(joined({axes.batch_b, axes.contract_b}));
    *left = {dot_general(left->value, right->value, axes), joined({batch, left->labels, right->labels})};
    factors_.erase(right);
  }

  std::vector<Factor> factors_;
  std::map<int64_t, int64_t> sizes_;
  Shape output_;
  WeakDType dtype_ = {};
};

}  // namespace

Array einsum(std::string_view subscripts, const std::vector<Array>& operands, SourceLocation where) {
  const Scope scope("einsum", where);
  return Contraction(subscripts, operands).evaluate();
}

}  // namespace ramie
