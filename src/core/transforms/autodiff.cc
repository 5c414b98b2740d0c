#include "ramie/autodiff.h"

#include "core/ir/prune.h"
#include "core/ops/promotion.h"
#include "core/tracing/devices.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/places.h"
#include "core/tracing/trees.h"
#include "core/tracing/varying.h"
#include "core/tracing/writes.h"
#include "core/transforms/residuals.h"
#include "core/transforms/rules.h"
#include "ramie/checkpoint.h"

namespace ramie::detail {
namespace {

/// A derivative has its argument's static values, so that of a wholly static argument would be the argument itself.
void require_arrays(const Structure& point) {
  using enum Structure::Kind;
  const auto has = [&](Structure::Kind kind) {
    return std::ranges::count(point.nodes, kind, &Structure::Node::kind) > 0;
  };
  if (has(leaf) || has(variable) || !has(fixed)) return;
  fail("can only differentiate by arrays, but {} is static; declare it as an Array", point.to_string());
}

/// Where every value counts as varying, a derivative is each device's own.
Tree as_each_devices_own(Tree tree) {
  for (Array& x : tree.leaves) x = varied(x, NamedAxes::unchecked());
  return tree;
}

/// A function's jvp at a point, as a program from (known values, tangents) to (results, tangents of those not aux).
struct Differential {
  ProgramPtr program;
  Arrays known;
  Structure result;
  Structure differentiated;  ///< The result without its aux.
  Types input_types;
  Types output_types;

  Differential(Function f, Tree point, bool has_aux) {
    require_arrays(point.structure);
    widen_numbers(point.leaves);
    point = as_each_devices_own(std::move(point));
    input_types = types_of(point.leaves);
    const auto own = [&](Tree at) { return as_each_devices_own(f(std::move(at))); };
    Traced traced = trace_function(own, point.structure, input_types, Trace::Purpose::derivative, point.leaves);
    result = std::move(traced.result);
    differentiated = has_aux ? split_pair(result, "a result and auxiliary data").first : result;
    output_types = head(traced.closure.program->output_types(), differentiated.leaf_count());
    known = concat(traced.closure.captured, point.leaves);

    const ProgramPtr primal = prune(*traced.closure.program);
    program = prune(*trace_program(concat(types_of(known), input_types), [&](const Arrays& inputs) {
      Duals duals{head(inputs, known.size()),
                  concat(Arrays(traced.closure.captured.size()), tail(inputs, known.size()))};
      for (Array& tangent : duals.tangents) {
        if (tangent.defined() && !is_inexact(tangent.dtype())) tangent = {};
      }
      const Duals outputs = evaluate_jvp(*primal, duals);
      Arrays all = outputs.primals;
      for (size_t i = 0; i < output_types.size(); ++i) all.push_back(or_zeros(outputs.tangents[i], outputs.primals[i]));
      return all;
    }));
  }

  Split halves() const {
    const Mask tangent_outputs = concat(Mask(result.leaf_count()), Mask(output_types.size(), true));
    Split both = split_program(*program, concat(Mask(known.size()), Mask(input_types.size(), true)), tangent_outputs);
    if (both.outputs != tangent_outputs) fail("the result of a custom_jvp rule must not depend on the tangents");
    return both;
  }
};

/// A function's value at a point, and its derivative there as a linear program whose first inputs are the residuals.
struct Linearization {
  Tree value;
  ProgramPtr linear;
  Arrays residuals;

  explicit Linearization(const Differential& d) : Linearization(d, d.known) {}
  Linearization(const Differential& d, const Arrays& point) {
    const Split halves = d.halves();
    const Arrays known = evaluate(*halves.known, point);
    value = {d.result, head(known, halves.known_outputs())};
    residuals = tail(known, halves.known_outputs());
    linear = halves.unknown;
  }

  ProgramPtr program(Mode mode) const {
    if (mode == Mode::forward && linear->uses(Primitive::custom_linear)) fail_forward_mode_of_custom_vjp();
    if (mode == Mode::forward) return linear;
    const Mask tangents(linear->inputs().size() - residuals.size(), true);
    const Mask cotangents(linear->outputs().size(), true);
    return prune(*transpose_program(*linear, concat(Mask(residuals.size()), tangents), cotangents, tangents).program);
  }
};

std::pair<Tree, LinearMap> value_and_map(const char* name, Mode mode, Function f, const Tree& primals, bool has_aux,
                                         SourceLocation where) {
  const Scope scope(name, where);
  const Differential d(f, primals, has_aux);
  const Linearization at(d);
  const bool forward = mode == Mode::forward;
  const auto apply = [name, forward, program = at.program(mode), from = forward ? primals.structure : d.differentiated,
                      to = forward ? d.differentiated : primals.structure,
                      types = forward ? d.input_types : d.output_types](const Arrays& residuals, const Tree& given,
                                                                        SourceLocation line) -> Tree {
    const Scope applying(name, line);
    if (!std::ranges::equal(types_of(residuals), head(program->input_types(), residuals.size()), compatible)) {
      fail("the residuals of the linear function have changed their types");
    }
    const Arrays leaves =
        conform(given, forward ? "the tangent" : "the cotangent", from, types, forward ? "the primal" : "the result");
    return {to, evaluate(*program, concat(residuals, leaves))};
  };
  return {at.value, {at.residuals, apply}};
}

/// A function of some of its arguments, with the others held at their values, as are a module's variables but for its
/// parameters.
class Partial {
 public:
  Partial(Function f, const Tree& arguments, const DiffOptions& options)
      : f_(f), arguments_(arguments.children()), options_(options) {
    leaves_of_arguments(arguments.structure, options.argnums);
    positions_ = normalize_axes(options.argnums, std::ssize(arguments_));
  }

  Tree point() const {
    std::vector<Tree> chosen;
    for (const int64_t position : positions_) {
      const Tree& part = chosen.emplace_back(trainable_part(arguments_[position]));
      require_arrays(part.structure);
      for (size_t i = 0; i < part.leaves.size(); ++i) {
        const DType dtype = part.leaves[i].dtype();
        if (options_.holomorphic ? is_complex(dtype) : is_inexact(dtype) || options_.allow_int) continue;
        const std::string path = part.structure.paths()[i];
        fail("can only differentiate by {}, but argument {}{}{} is {}",
             options_.holomorphic ? "complex numbers" : "floats", position, path.empty() ? "" : ".", path,
             type_name(part.leaves[i]));
      }
    }
    return Tree::sequence(chosen);
  }

  Tree operator()(const Tree& chosen) const {
    std::vector<Tree> all = arguments_;
    const int64_t* position = positions_.begin();
    for (const Tree& argument : chosen.children()) {
      Tree& whole = all[*position++];
      whole = merged(argument, whole);
    }
    return call_keeping_writes(f_, Tree::sequence(all), Tree::sequence(arguments_).leaves);
  }

 private:
  Function f_;
  std::vector<Tree> arguments_;
  const DiffOptions& options_;
  Shape positions_;
};

/// A seed of 1 says all about a complex value only if the function is holomorphic.
void require_one_derivative(const Types& seeded, const char* role, const DiffOptions& options) {
  for (const Type& type : seeded) {
    if (is_complex(type.dtype) == options.holomorphic) continue;
    if (options.holomorphic) fail("a holomorphic function's {} must be complex, not {}", role, to_string(type));
    fail("the {} is {}; pass `holomorphic` if the function is, or else use jvp or vjp", role, to_string(type));
  }
}

/// Applies a linear program to every unit vector of its inputs at once. Block [i][j] has input i's axes, then output
/// j's.
std::vector<Arrays> apply_to_basis(const Program& linear, const Arrays& residuals) {
  const Types types = tail(linear.input_types(), residuals.size());
  Shape starts = {0};
  for (const Type& type : types) starts.push_back(starts.back() + type.size());
  const int64_t total = starts.back();
  const DType index = index_dtype(total);
  const Array counter = reshape(bind({Primitive::iota, attr::Iota{index, total, true}}, {}), {total, 1});
  Arrays inputs = residuals;
  for (size_t i = 0; i < types.size(); ++i) {
    const Array basis = astype(counter == iota(index, types[i].size()) + starts[i], types[i].dtype);
    inputs.push_back(moved(reshape(basis, with_inserted(types[i].shape, 0, total)), types[i].placement.memory));
  }
  const Mask batched = concat(Mask(residuals.size()), Mask(types.size(), true));
  const Arrays outputs =
      evaluate(*batch_program(linear, batched, total, Mask(linear.outputs().size(), true)).program, inputs);
  std::vector<Arrays> blocks(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    for (const Array& y : outputs)
      blocks[i].push_back(reshape(y[Slice{starts[i], starts[i + 1]}], joined({types[i].shape, part(y.shape(), 1)})));
  }
  return blocks;
}

}  // namespace

ValueAndDerivative jvp(Function f, const Tree& primals, const Tree& tangents, bool has_aux, SourceLocation where) {
  const Scope scope("jvp", where);
  const Differential d(f, primals, has_aux);
  if (d.program->uses(Primitive::custom_linear)) fail_forward_mode_of_custom_vjp();
  const Arrays outputs = evaluate(
      *d.program, concat(d.known, conform(tangents, "the tangent", primals.structure, d.input_types, "the primal")));
  return {{d.result, head(outputs, d.result.leaf_count())}, {d.differentiated, tail(outputs, d.result.leaf_count())}};
}

std::pair<Tree, LinearMap> linearize(Function f, const Tree& primals, bool has_aux, SourceLocation where) {
  return value_and_map("linearize", Mode::forward, f, primals, has_aux, where);
}

std::pair<Tree, LinearMap> vjp(Function f, const Tree& primals, bool has_aux, SourceLocation where) {
  return value_and_map("vjp", Mode::reverse, f, primals, has_aux, where);
}

ValueAndDerivative value_and_grad(Function f, const Tree& arguments, const DiffOptions& options, const char* name,
                                  SourceLocation where) {
  const Scope scope(name, where);
  const Partial partial(f, arguments, options);
  const Tree point = partial.point();
  const Differential d(partial, point, options.has_aux);
  if (d.differentiated != Structure::leaf())
    fail("the function must return one scalar, not {}", d.differentiated.to_string());
  if (const Type& loss = d.output_types[0]; loss.rank() != 0 || !is_inexact(loss.dtype)) {
    fail("the function must return a float scalar, not {}; reduce it with sum or mean, or use jacrev", to_string(loss));
  }
  require_one_derivative(d.output_types, "result", options);
  const auto both_passes = [&](const Arrays& known) {
    const Linearization at(d, known);
    const Arrays seed = {beside(filled(d.output_types[0], Scalar::of(1)), at.value.leaves[0])};
    return concat(at.value.leaves, evaluate(*at.program(Mode::reverse), concat(at.residuals, seed)));
  };
  // Only the compiler can meet a budget, so with one the gradient is compiled even outside jit.
  const Arrays results = d.program->uses(Primitive::budget)
                             ? bind_all({Primitive::call, {}, {trace_program(types_of(d.known), both_passes)}}, d.known)
                             : both_passes(d.known);
  Arrays gradient = tail(results, d.result.leaf_count());
  std::ranges::transform(gradient, point.leaves, gradient.begin(), beside);
  return {{d.result, head(results, d.result.leaf_count())}, {point.structure, std::move(gradient)}};
}

std::vector<StoredValue> saved_residuals(Function f, const Tree& arguments, SourceLocation where) {
  const Scope scope("saved_residuals", where);
  Trace trace;  // So that nothing runs, and the arguments may be placeholders.
  const Differential d(std::bind_front(call_dropping_writes, f),
                       {arguments.structure, trace.inputs(types_of(arguments.leaves))}, false);
  std::vector<std::string> inputs(d.known.size() - arguments.leaves.size(), "a captured array");
  for (const std::string& path : arguments.structure.paths()) inputs.push_back("argument " + path);
  return describe_residuals(d.halves(), inputs);
}

ValueAndDerivative jacobian(Function f, const Tree& arguments, const DiffOptions& options, Mode mode,
                            SourceLocation where) {
  const Scope scope(mode == Mode::forward ? "jacfwd" : "jacrev", where);
  const Partial partial(f, arguments, options);
  const Tree point = partial.point();
  const Differential d(partial, point, options.has_aux);
  mode == Mode::forward ? require_one_derivative(d.input_types, "argument", options)
                        : require_one_derivative(d.output_types, "result", options);
  const Linearization at(d);
  const std::vector<Arrays> blocks = apply_to_basis(*at.program(mode), at.residuals);

  std::vector<Tree> rows(d.output_types.size(), {point.structure, {}});
  for (size_t out = 0; out < rows.size(); ++out) {
    for (size_t in = 0; in < d.input_types.size(); ++in) {
      const int64_t rank = d.input_types[in].rank();
      rows[out].leaves.push_back(mode == Mode::reverse ? blocks[out][in]
                                                       : moveaxis(blocks[in][out], range(0, rank), range(-rank, 0)));
    }
  }
  return {at.value, Tree::sequence(rows)};
}

}  // namespace ramie::detail
