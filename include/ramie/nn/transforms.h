#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "ramie/autodiff.h"
#include "ramie/checkpoint.h"
#include "ramie/nn/lift.h"
#include "ramie/placement.h"
#include "ramie/shard_map.h"
#include "ramie/vmap.h"

// The lifted transforms. Each takes a module, or a function or method whose first argument is one.

namespace ramie::nn {

/// A variable that no filter chooses is stacked: it has a first axis with a slice for each element.
struct VmapOptions {
  /// One for all elements. A shared stream gives each the same keys.
  Filter shared = {};
  /// Streams of which there is one, and that give each element other keys.
  Filter split = {};
  /// For the arguments after the module.
  MappedAxes in_axes = 0;
  MappedAxes out_axes = 0;
  std::optional<std::int64_t> axis_size = {};
  std::string axis_name = {};

  friend bool operator==(const VmapOptions&, const VmapOptions&) = default;
};

/// As for `vmap`, with steps for elements.
struct ScanOptions {
  Filter shared = {};
  Filter split = {};
  /// What each step passes on to the next.
  Filter carried = {};
  /// For the arguments after the carry. With `std::nullopt`, each step gets the whole.
  MappedAxes in_axes = 0;
  /// One axis, for all of y.
  int out_axes = 0;
  std::optional<std::int64_t> length = {};
  bool reverse = false;

  friend bool operator==(const ScanOptions&, const ScanOptions&) = default;
};

struct ShardMapOptions {
  std::optional<Mesh> mesh = {};  ///< It must be given.
  /// A variable has the spec of the first filter that chooses it, or else is whole on every device.
  std::vector<std::pair<Filter, PartitionSpec>> variables = {};
  /// For the arguments after the module.
  Specs in_specs = {};
  Specs out_specs = {};
  /// The axes along which each device draws other keys from a stream. By default, those that `in_specs` splits over.
  std::optional<AxisNames> stream_axes = {};
  bool check_vma = true;

  friend bool operator==(const ShardMapOptions&, const ShardMapOptions&) = default;
};

}  // namespace ramie::nn

namespace ramie::detail {

// Each takes a replay and its arguments, and gives the pair of a result and the changes.
Tree lifted_vmap(const nn::VmapOptions& options, Function f, const Tree& arguments, SourceLocation where);
Tree lifted_scan(const nn::ScanOptions& options, Function f, const Tree& arguments, SourceLocation where);
Tree lifted_shard_map(const nn::ShardMapOptions& options, Function f, const Tree& arguments, SourceLocation where);
Tree lifted_precision(const DType& dtype, Function f, const Tree& arguments, SourceLocation where);
Tree lifted_cond(const Operand& predicate, Function on_true, Function on_false, const Tree& arguments);
/// The result is the pair of the value and a sequence of gradients.
Tree lifted_value_and_grad(const DiffOptions& options, Function f, const Tree& arguments, SourceLocation where);

/// A replay is compiled as it is.
inline Tree lifted_jit(const std::tuple<>& /*options*/, Function f, const Tree& arguments, SourceLocation /*where*/) {
  return f(arguments);
}
inline Tree lifted_remat(const Policy& policy, Function f, const Tree& arguments, SourceLocation where) {
  return checkpoint(f, arguments, policy, where);
}
inline Tree lifted_compute_on(const Placer& placer, Function f, const Tree& arguments, SourceLocation /*where*/) {
  return placer.call(f, arguments);
}

/// One of those, with its options.
template <class Options, auto Apply>
struct With : BuiltIn {
  With(Options given = {}) : options(std::move(given)) {}
  Tree operator()(Function f, const Tree& arguments, SourceLocation where) const {
    return Apply(options, f, arguments, where);
  }
  friend bool operator==(const With&, const With&) = default;

  Options options;
};

using JitTransform = With<std::tuple<>, lifted_jit>;
using RematTransform = With<Policy, lifted_remat>;
using PlaceTransform = With<Placer, lifted_compute_on>;
using VmapTransform = With<nn::VmapOptions, lifted_vmap>;
using ScanTransform = With<nn::ScanOptions, lifted_scan>;
using ShardMapTransform = With<nn::ShardMapOptions, lifted_shard_map>;

struct PrecisionTransform : With<DType, lifted_precision> {
  PrecisionTransform(DType dtype = bfloat16) : With(dtype) {}
};

/// Gives the value and the gradient, or as `grad` does.
template <bool WithValue>
struct GradTransform {
  template <class F>
  auto operator()(F f) const {
    return [f](const auto&... args) {
      using Typed = Call<const F, decltype(args)...>;
      using Value = typename Typed::Result::first_type;
      using Gradient = std::tuple<std::tuple_element_t<0, typename Typed::Arguments>>;
      auto [both, changes] = unflatten<std::pair<std::pair<Value, Gradient>, nn::Changes>>(
          lifted_value_and_grad({{0}, TupleLike<Value>}, Typed::erase(f), Typed::flatten(args...), {nullptr, 0}));
      auto& gradient = std::get<0>(both.second);
      if constexpr (WithValue)
        return std::pair{std::pair{std::move(both.first), std::move(gradient)}, std::move(changes)};
      else if constexpr (TupleLike<Value>)
        return std::pair{std::pair{std::move(gradient), std::get<1>(std::move(both.first))}, std::move(changes)};
      else
        return std::pair{std::move(gradient), std::move(changes)};
    };
  }
};

template <class M, class Make>
M make_stack(std::int64_t count, Make& make, const nn::Filter& once, SourceLocation where) {
  std::vector<M> each;
  while (std::ssize(each) < count) each.push_back(make());
  return nn::stack(each, once, where);
}

}  // namespace ramie::detail

namespace ramie::nn {

template <class M>
using Jit = Lifted<M, detail::JitTransform>;
/// `Remat<Block>(block)`, or `Remat<Block>(block, Policy(...))`.
template <class M>
using Remat = Lifted<M, detail::RematTransform>;
/// By default on the host.
template <class M>
using ComputeOn = Lifted<M, detail::PlaceTransform>;
template <class M>
using MixedPrecision = Lifted<M, detail::PrecisionTransform>;

/// `ShardMap<Block>(block, ShardMapOptions{...})`.
template <class M>
using ShardMap = Lifted<M, detail::ShardMapTransform>;

/// `count` modules side by side.
template <class M>
struct Vmap : Lifted<M, detail::VmapTransform> {
  Vmap() = default;
  /// `make()` gives each in turn.
  Vmap(std::int64_t count, std::invocable auto make, const VmapOptions& options = {}, SourceLocation where = {})
      : Vmap::Lifted(detail::make_stack<M>(count, make, options.shared | options.split, where), options) {}
};

/// `count` modules in turn, as one loop.
template <class M>
struct Scan : Lifted<M, detail::ScanTransform> {
  Scan() = default;
  /// `make()` gives each in turn.
  Scan(std::int64_t count, std::invocable auto make, const ScanOptions& options = {}, SourceLocation where = {})
      : Scan::Lifted(detail::make_stack<M>(count, make, options.shared | options.split | options.carried, where),
                     with_length(options, count)) {}

 private:
  static ScanOptions with_length(ScanOptions options, std::int64_t length) {
    options.length = length;
    return options;
  }
};

template <class Target>
auto jit(Target target, SourceLocation where = {}) {
  return lift(detail::JitTransform(), where)(std::move(target));
}

template <class Target>
auto remat(Target target, Policy policy = {}, SourceLocation where = {}) {
  return lift(detail::RematTransform(std::move(policy)), where)(std::move(target));
}

/// `nn::compute_on("host")(module)`.
inline auto compute_on(std::string_view place, const ComputeOnOptions& options = {}, SourceLocation where = {}) {
  return lift(detail::PlaceTransform({place, options, where}), where);
}

/// Computes in `dtype`: the parameters and float arguments are cast to it, and the results back to float32. The module
/// keeps its own parameters, and gets gradients in their dtype.
template <class Target>
auto mixed_precision(Target target, DType dtype = bfloat16, SourceLocation where = {}) {
  return lift(detail::PrecisionTransform(dtype), where)(std::move(target));
}

/// For a module whose variables are already stacked or shared as the options say.
template <class Target>
auto vmap(Target target, VmapOptions options = {}, SourceLocation where = {}) {
  return lift(detail::VmapTransform(std::move(options)), where)(std::move(target));
}

/// The same for a loop. A step takes the carry after the module, and gives the next, or `std::pair{next, y}`.
template <class Target>
auto scan(Target target, ScanOptions options = {}, SourceLocation where = {}) {
  return lift(detail::ScanTransform(std::move(options)), where)(std::move(target));
}

/// Each device of a mesh makes the call on its blocks of the module and the arguments.
template <class Target>
auto shard_map(Target target, ShardMapOptions options, SourceLocation where = {}) {
  return lift(detail::ShardMapTransform(std::move(options)), where)(std::move(target));
}

/// As `ramie::grad`, by the module's parameters.
template <class Target>
auto grad(Target target, SourceLocation where = {}) {
  return lift(detail::GradTransform<false>(), where)(std::move(target));
}

template <class Target>
auto value_and_grad(Target target, SourceLocation where = {}) {
  return lift(detail::GradTransform<true>(), where)(std::move(target));
}

/// `on_true(args...)` or `on_false(args...)`, with that branch's changes.
template <class OnTrue, class OnFalse, class... Args>
auto cond(const Operand& predicate, OnTrue on_true, OnFalse on_false, Args&&... args) {
  using First = detail::MethodFor<OnTrue, Args...>;
  const First first{on_true, predicate.where};
  const typename First::template With<OnFalse> second{on_false, predicate.where};
  return detail::deliver(first,
                         detail::unflatten<std::pair<typename First::Result, Changes>>(
                             detail::lifted_cond(predicate, first, second, First::flatten(args...))),
                         args...);
}

}  // namespace ramie::nn
