#include "compiler/passes/panels.h"
#include "compiler/passes/passes.h"

namespace ramie::detail {
namespace {

using P = Primitive;

/// The sums of one convolution. Each of its tensors is a view over the same loops.
class ConvolutionSums {
 public:
  ConvolutionSums(Rewriter& r, attr::Convolution how, Shape kernel, Shape output)
      : r_(r), how_(std::move(how)), kernel_(std::move(kernel)), output_(std::move(output)) {}

  /// Its loops are [groups, panels, first taps, N, O..., other taps..., channels, width]. Where a long sum is cut into
  /// blocks, the first taps are those, and then one block of one panel stays in cache for all the pixels.
  Var output(Var image, Var kernel, const Target& target) const {
    const int64_t width = panel_width(features_, std::max<int64_t>(itemsize(r_.type(image).dtype), 4), target);
    const int64_t panels = ceil_div(features_, width), first = std::min<int64_t>(rank_, 1);
    const Var matrices = r_.reshape(kernel, {product(taps_) * channels_, how_.groups, features_});
    const auto loops = [&](const Shape& pixels, int64_t own_panels, int64_t own_width) {
      return joined({Shape{how_.groups, own_panels}, part(taps_, 0, first), pixels, part(taps_, first),
                     Shape{channels_, own_width}});
    };
    const Shape order = joined({Shape{2 * rank_ + 1}, part(tap_axes(), 0, first), pixel_axes(), part(tap_axes(), first),
                                Shape{2 * rank_ + 2}});
    const Var x = r_.reshape(r_.transpose(patches(image), order), loops(pixels_, 1, 1));
    const Var by_group = r_.transpose(matrices, {1, 0, 2});
    const Var w = r_.reshape(features_ == 1 ? by_group : in_panels(r_, by_group, width),
                             loops(Shape(rank_ + 1, 1), panels, width));
    const Shape all = loops(pixels_, panels, width);
    const Shape reduced = joined({range(2, 2 + first), range(3 + first + rank_, std::ssize(all) - 1)});

    // A group of one feature has its vectors across the groups, which must then be last.
    const Shape stored =
        features_ == 1 ? with_inserted(range(1, std::ssize(all)), std::ssize(all) - 1, 0) : range(0, std::ssize(all));
    const Var sums = sum(r_.transpose(x, stored), r_.transpose(w, stored), pick(all, stored),
                         pick(inverse_permutation(stored), reduced));
    if (features_ == 1) return r_.reshape(sums, output_);
    const Var rows = r_.transpose(sums, joined({range(2, rank_ + 3), Shape{0, 1, rank_ + 3}}));
    const Shape padded = joined({pixels_, Shape{how_.groups, panels * width}});
    const attr::Slice wanted{Shape(padded.size(), 0), with_entry(padded, rank_ + 2, features_),
                             Shape(padded.size(), 1)};
    return r_.reshape(r_.emit({P::slice, wanted}, {r_.reshape(rows, padded)}), output_);
  }

  /// Its loops are [N, O..., taps..., channels, groups, features].
  Var kernel(Var image, Var output) const {
    const Shape order = joined({pixel_axes(), tap_axes(), Shape{2 * rank_ + 2, 2 * rank_ + 1}});
    const Shape all = joined({pixels_, taps_, Shape{channels_, how_.groups, features_}});
    const Var x = r_.reshape(r_.transpose(patches(image), order), with_entry(all, std::ssize(all) - 1, 1));
    const Var y = r_.reshape(output, joined({pixels_, Shape(rank_ + 1, 1), Shape{how_.groups, features_}}));
    return r_.reshape(sum(x, y, all, range(0, rank_ + 1)), kernel_);
  }

  /// A convolution of the output, with zeros between its pixels, by the mirrored kernel.
  Var image(Var kernel, Var output, const Target& target) const {
    attr::Convolution back = how_;
    for (int64_t axis = 0; axis < rank_; ++axis) {
      output = spaced(output, axis + 1, how_.strides[axis]);
      back.strides[axis] = 1;
      back.low[axis] = (taps_[axis] - 1) * how_.dilation[axis] - how_.low[axis];
      back.high[axis] = how_.shape[axis + 1] + how_.low[axis] - r_.type(output).shape[axis + 1];
    }
    const Var mirrored = r_.emit({P::reverse, attr::Axes{range(0, rank_)}}, {kernel});
    const Var swapped =
        r_.transpose(r_.reshape(mirrored, {product(taps_), channels_, how_.groups, features_}), {0, 3, 2, 1});
    const Shape shape = joined({taps_, Shape{features_, how_.groups * channels_}});
    return ConvolutionSums(r_, back, shape, how_.shape).output(output, r_.reshape(swapped, shape), target);
  }

 private:
  Var sum(Var a, Var b, const Shape& all, const Shape& axes) const {
    return r_.emit({P::reduce, attr::Reduce{P::add, axes}}, {r_.broadcast(a, all), r_.broadcast(b, all)});
  }

  Var spaced(Var x, int64_t axis, int64_t stride) const {
    if (stride == 1) return x;
    const Shape shape = r_.type(x).shape, none(shape.size() + 1, 0);
    x = r_.emit({P::pad, attr::Pad{none, with_entry(none, axis + 1, stride - 1)}},
                {r_.reshape(x, with_inserted(shape, axis + 1, 1))});
    return r_.reshape(x, with_entry(shape, axis, shape[axis] * stride));
  }

  /// [N, O, taps, O, taps, ..., groups, channels], as a view of the padded image. Negative padding crops.
  Var patches(Var image) const {
    Shape shape = r_.type(image).shape;
    attr::Pad pad{Shape(shape.size(), 0), Shape(shape.size(), 0)};
    for (int64_t axis = 0; axis < rank_; ++axis) {
      pad.low[axis + 1] = std::max<int64_t>(how_.low[axis], 0);
      pad.high[axis + 1] = std::max<int64_t>(how_.high[axis], 0);
      shape[axis + 1] += pad.low[axis + 1] + pad.high[axis + 1];
    }
    if (shape != r_.type(image).shape) image = r_.emit({P::pad, pad}, {image});
    Var x = r_.reshape(r_.emit({P::materialize}, {image}),
                       with_inserted(with_entry(shape, rank_ + 1, channels_), rank_ + 1, how_.groups));
    for (int64_t axis = rank_; axis-- > 0;) {
      const attr::Windows windows{axis + 1,           std::max<int64_t>(-how_.low[axis], 0),
                                  pixels_[axis + 1],  taps_[axis],
                                  how_.strides[axis], how_.dilation[axis]};
      x = r_.emit({P::windows, windows}, {x});
    }
    return x;
  }

  // These are axes of the patches.
  Shape tap_axes() const {
    Shape axes;
    for (int64_t axis = 0; axis < rank_; ++axis) axes.push_back(2 * axis + 2);
    return axes;
  }
  Shape pixel_axes() const { return other_axes(2 * rank_ + 1, tap_axes()); }

  Rewriter& r_;
  const attr::Convolution how_;
  const Shape kernel_, output_;
  const int64_t rank_ = std::ssize(kernel_) - 2;
  const Shape taps_ = part(kernel_, 0, rank_), pixels_ = part(output_, 0, rank_ + 1);
  const int64_t channels_ = kernel_[rank_], features_ = kernel_.back() / how_.groups;  ///< Of a group.
};

Vars as_window_sums(const Target& target, Rewriter& r, const Operation& op, const Vars& operands) {
  if (op.primitive != P::convolution || !op.packs.empty()) return r.keep(op, operands);
  const auto& how = op.as<attr::Convolution>();
  using enum attr::Convolution::Role;
  std::vector<Shape> shapes = {r.type(operands[0]).shape, r.type(operands[1]).shape};
  shapes.insert(shapes.begin() + how.result, how.shape);
  // The library does not multiply by the zeros between the pixels.
  const bool is_librarys = how.result == image && product(how.strides) > 1;
  if (is_librarys && target.has_libraries && r.type(operands[0]).dtype == float32) return r.keep(op, operands);
  const ConvolutionSums sums(r, how, shapes[kernel], shapes[output]);
  if (how.result == kernel) return {sums.kernel(operands[0], operands[1])};
  return {how.result == image ? sums.image(operands[0], operands[1], target)
                              : sums.output(operands[0], operands[1], target)};
}

}  // namespace

ProgramPtr expand_convolutions(const Program& program, const Target& target) {
  if (!program.uses(P::convolution)) return program.shared_from_this();
  return Rewriter::rewrite(program, std::bind_front(as_window_sums, target));
}

}  // namespace ramie::detail
