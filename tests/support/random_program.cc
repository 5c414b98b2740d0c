#include "support/random_program.h"

#include <random>

namespace ramie::testing {
namespace {

/// Every choice is a statement of its own, since the order in which arguments are evaluated is the compiler's.
class Generator {
 public:
  Generator(unsigned seed, int depth, Inputs values, bool plain = false)
      : random_(seed), depth_(depth), plain_(plain), values_(std::move(values)) {}

  Inputs run() {
    for (int steps = 3 + below(depth_ == 0 ? 6 : 12); steps > 0; --steps) {
      const Array x = pick();
      const int family = below(depth_ > 0 ? 12 : 10);
      const Array y = family < 4 ? elementwise(x) : family < 7 ? layout(x) : family < 10 ? combining(x) : nested(x);
      values_.push_back(y.size() > 20000 ? mean(y, {0}) : y);
    }
    return {values_.back(), pick(), pick()};
  }

  Shape shape() {
    Shape sizes;
    for (int rank = below(4); rank > 0; --rank) sizes.push_back(std::array{1, 2, 3, 4, 5, 6, 8, 9, 16, 17}[below(10)]);
    return sizes;
  }

 private:
  int below(int64_t limit) { return static_cast<int>(random_() % limit); }
  Array pick() { return values_[below(2) == 0 ? values_.size() - 1 : below(std::ssize(values_))]; }
  static Array with_an_axis(const Array& x) { return x.ndim() == 0 ? x.reshape({1}) : x; }

  /// Any array, brought to a shape.
  static Array fitted(const Array& x, const Shape& shape) {
    const int64_t size = placeholder(shape, bool_).size();
    return tile(ravel(x), {(size + x.size() - 1) / x.size()})[Slice{.stop = size}].reshape(shape);
  }

  /// An operand that broadcasts against x.
  Array partner(const Array& x) {
    Shape shape = x.shape();
    for (int64_t& size : shape) size = below(4) == 0 ? 1 : size;
    return fitted(pick(), shape);
  }

  /// Positions in and just beyond an axis. They depend on no float, so no rounding moves them.
  Array positions(int64_t count, int64_t size) {
    const int step = 1 + below(7);
    return (arange(count) * step + below(5)) % (size + 2) - 1;
  }

  Array elementwise(const Array& x) {
    const Array y = partner(x);
    switch (below(11)) {
      case 0: return sin(x);
      case 1: return tanh(x + y);
      case 2: return tanh(x * y - 0.3);
      case 3: return x / (1.5 + y * y);
      case 4: return exp(-x * x);
      case 5: return log1p(x * x);
      case 6: return where(x > 0.123, y, 0.5 * x);
      case 7: return maximum(x, 0.7 * y + 0.01);
      case 8: return nn::gelu(x) * 0.8;
      case 9: return 0.5 * (x - y);
      default: return atan(x) + 0.1 * y;
    }
  }

  Array layout(const Array& any) {
    const Array x = with_an_axis(any);
    const int axis = below(x.ndim());
    const int64_t size = x.shape(axis);
    const int shift = below(size);
    std::vector<Index> index(axis, Slice{});
    std::vector<PadWidth> widths(x.ndim());
    switch (below(11)) {
      case 0: return swapaxes(x, axis, -1);
      case 1: return x.reshape({size, -1});
      case 2: return x.reshape({-1, size});
      case 3: index.emplace_back(Slice{.start = shift, .step = std::array{1, 2, -1, -3}[below(4)]}); return x[index];
      case 4: widths[axis] = {below(3), below(3), below(2)}; return pad(x, widths, below(2) * 0.25);
      case 5: return roll(x, shift, axis);
      case 6: return concatenate({x, fitted(pick(), x.shape()), x}, axis);
      case 7: return stack({x, fitted(pick(), x.shape())}, axis);
      case 8: return take(x, positions(1 + below(9), size), {.axis = axis, .fill_value = 0.5});
      case 9:
        index.emplace_back(positions(1 + below(4), size));
        return x.at(index).set(fitted(pick(), x[index].shape()));
      default:
        index.emplace_back(positions(1 + below(4), size));
        return tanh(x.at(index).add(fitted(pick(), x[index].shape())));
    }
  }

  Array combining(const Array& any) {
    const Array x = with_an_axis(any);
    const int axis = below(x.ndim());
    const bool keep = below(2) == 0;
    const int shift = below(20);
    const int64_t columns = std::array{1, 3, 16, 37}[below(4)];
    const Array square = fitted(x, {columns % 7 + 1, columns % 7 + 1});
    const Array positive = matmul(tanh(square), transpose(tanh(square))) + eye(square.shape(0), {.dtype = x.dtype()});
    switch (below(14)) {
      case 13: return conv(fitted(x, {2, 9, 3}), fitted(pick(), {3, 3, columns}), {.padding = Padding::same}) / 9;
      case 12: return linalg::cholesky(positive);
      case 11: return linalg::solve(positive, square);
      case 10: return x * (argmax(x + 0.01 * cumsum(ones_like(x), {axis}), {axis, true}) % 3 + sum(x > 0.123) % 2) / 3;
      case 9:
        return matmul(fitted(x, {3, 11, 24}), fitted(pick(), {2, 24, 40})[{Slice{.start = 1}, Slice{}, Slice{shift}}]) /
               24;
      case 0: return mean(x, {axis, keep});
      case 1: return max(x, {axis, keep});
      case 2: return x - mean(x * x, {axis, true});
      case 3: return nn::softmax(x, axis);
      case 4: return tanh(cumsum(x, {axis, keep}));
      case 5: return sort(x, {axis});
      case 6: return mean(x);
      case 7: return matmul(x, fitted(pick(), {x.shape(-1), columns})) / x.shape(-1);
      default:
        return matmul(transpose(fitted(pick(), {x.shape(0), columns})), x.reshape({x.shape(0), -1})) / x.shape(0);
    }
  }

  /// A smaller program from one array to another of its shape, which also captures one of this program's values.
  std::function<Array(const Array&)> inner() {
    const RandomProgram program{static_cast<unsigned>(random_()), depth_ - 1, plain_};
    return [program, captured = pick()](const Array& x) { return fitted(program({captured, x})[0], x.shape()); };
  }

  Policy policy(bool has_names) {
    using namespace checkpoint_policies;
    const auto arbitrary = [salt = below(99)](const Intermediate& x) {
      return static_cast<Verdict>((x.op.size() + x.value.size() + salt) % 3);
    };
    switch (below(has_names ? 9 : 6)) {
      case 0: return everything_saveable;
      case 1: return dots_saveable;
      case 2: return offload_dot_with_no_batch_dims();
      case 3: return arbitrary;
      case 4: return budget(size_t{1} << 40);
      case 5: return {};
      case 6: return save_and_offload_only_these_names({"b"}, {"a"});
      case 7: return save_anything_except_these_names({"b"});
      default: return save_from_both_policies(save_only_these_names({"a"}), arbitrary);
    }
  }

  using Unary = std::function<Array(const Array&)>;
  Unary on_host(const Unary& f) const { return plain_ ? f : compute_on("host")(f); }
  Unary checkpointed(const Unary& f, bool has_names) {
    const Policy chosen = policy(has_names);
    return plain_ ? f : checkpoint(f, chosen);
  }

  Array nested(const Array& any) {
    using Pair = std::pair<Array, Array>;
    const Array x = with_an_axis(any);
    const Array y = fitted(pick(), x.shape());
    const auto f = inner();
    const auto g = inner();
    const int axis = below(x.ndim());
    const bool flag = below(2) == 0;
    const auto swapping = [&](const Pair& c, const Array& slice) {
      return std::pair{Pair{c.second, f(0.5 * (c.first + slice))}, c.first};
    };
    const auto counting = [&](const Pair& c) { return Pair{c.first + 1, f(c.second)}; };
    const auto recurrent = [&](const Array& w) {
      const auto step = [&](const Array& h, const Array& row) {
        return Pair{tanh(matmul(h, transpose(w)) / 9 + row), h};
      };
      return mean(scan(step, fitted(y, {5, 31}), fitted(x, {3, 31}), {.reverse = flag}).second);
    };
    const auto named = [&](const Array& a) { return g(checkpoint_name(f(checkpoint_name(a, "a")), "b")); };
    // Nothing else uses sinh, asinh or cosh, so they show where all that is derived from a region runs.
    const auto marked = [&](const Array& a) { return asinh(sinh(f(a))); };
    switch (below(15)) {
      case 14: return on_host(checkpointed(marked, false))(x);
      case 13: return checkpointed(on_host(marked), false)(x);
      case 12: return on_host(marked)(x);
      case 11:
      case 10: return checkpointed(named, true)(x);
      case 9: return 99 * grad(recurrent)(fitted(x, {31, 31}));
      case 0: return jit(f)(x);
      case 1: return vmap(f, {.in_axes = axis, .out_axes = flag ? 0 : -1})(x);
      case 2: return tanh(grad([&](const Array& a) { return mean(f(a) * y); })(x));
      case 3: return tanh(jvp(f, x, y).second);
      case 4: return cond(mean(y) > 0.0456, f, g, x);
      case 5: return vmap([&](const Array& a) { return cond(mean(a) > 0.0789, f, g, a); })(x);
      case 6: {
        const auto [carry, ys] = scan(swapping, Pair{y[0], zeros_like(y[0])}, x[Slice{.stop = 4}], {.reverse = flag});
        return 0.5 * (ys + carry.second);
      }
      case 7:
        return while_loop([&](const Pair& c) { return c.first < 2 + (mean(y) > 0.0321); }, counting, Pair{0, x},
                          {.max_steps = 3})
            .second;
      default: return fori_loop(0, 3, [&](const Array& i, const Array& a) { return a.at(i).set(f(a[i + 1])); }, x);
    }
  }

  std::mt19937 random_;
  int depth_;
  bool plain_;
  Inputs values_;
};

}  // namespace

Inputs RandomProgram::inputs(DType dtype) const {
  Generator shapes(~seed, 0, {});
  Inputs arrays;
  for (unsigned i = 0; i < 3; ++i) arrays.push_back(sample(shapes.shape(), dtype, seed + i, -1, 1));
  return arrays;
}

Inputs RandomProgram::operator()(const Inputs& inputs) const { return Generator(seed, depth, inputs, plain).run(); }

}  // namespace ramie::testing
