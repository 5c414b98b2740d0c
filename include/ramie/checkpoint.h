#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ramie/detail/function.h"
#include "ramie/memory_report.h"
#include "ramie/tree.h"

namespace ramie {

/// A value inside a checkpoint, as a policy sees it. Its arrays are placeholders.
struct Intermediate {
  std::string_view op;    ///< The primitive that makes it, as a profile names that.
  std::string_view name;  ///< From `checkpoint_name`, or empty.
  std::vector<Array> operands;
  Array value;
};

/// What may be done with a value that the backward pass needs.
enum class Verdict : unsigned char { recompute, save, offload };

namespace detail {

struct PolicyState {
  std::function<Verdict(const Intermediate&)> decide;
  std::string identity;                 ///< Equal only for policies that surely decide alike.
  std::vector<std::string> names = {};  ///< Those that it expects to meet.
  std::optional<std::size_t> budget = {};
};

/// That of a plain function, or a new one if it is null.
std::string policy_identity(Verdict (*function)(const Intermediate&));

}  // namespace detail

/// Says what a checkpoint may keep. The default keeps nothing.
class Policy {
 public:
  Policy() = default;
  /// From a function that gives a `Verdict`, or whether to save.
  template <std::invocable<const Intermediate&> F>
  Policy(F f)
      : Policy(detail::PolicyState{[f](const Intermediate& x) { return static_cast<Verdict>(f(x)); }, identity_of(f)}) {
  }

  friend bool operator==(const Policy& a, const Policy& b) {
    return a.state_ && b.state_ ? a.state_->identity == b.state_->identity : a.state_ == b.state_;
  }

 private:
  friend struct detail::Access;
  explicit Policy(detail::PolicyState state) : state_(std::make_shared<const detail::PolicyState>(std::move(state))) {}

  template <class F>
  static std::string identity_of(const F& f) {
    if constexpr (std::convertible_to<F, Verdict (*)(const Intermediate&)>)
      return detail::policy_identity(f);
    else
      return detail::policy_identity(nullptr);
  }

  std::shared_ptr<const detail::PolicyState> state_;  ///< Null for the default.
};

namespace checkpoint_policies {

using Names = std::vector<std::string>;

Verdict nothing_saveable(const Intermediate& x);
Verdict everything_saveable(const Intermediate& x);
/// Matrix products and convolutions.
Verdict dots_saveable(const Intermediate& x);
Verdict dots_with_no_batch_dims_saveable(const Intermediate& x);
Policy offload_dot_with_no_batch_dims();

Policy save_only_these_names(Names names);
/// What has another name.
Policy save_any_names_but_these(Names names);
/// What has another name, or none.
Policy save_anything_except_these_names(Names names);
Policy save_and_offload_only_these_names(Names saved, Names offloaded, SourceLocation where = {});
/// What either allows. Where they differ in how, the first decides.
Policy save_from_both_policies(const Policy& first, const Policy& second, SourceLocation where = {});

/// Leaves the choice to the compiler, which recomputes as little as it can while the working memory on the device, of
/// the whole compiled function, is at most this. If nothing fits, the error gives the least that would.
Policy budget(std::size_t bytes);

}  // namespace checkpoint_policies

namespace detail {

/// Warnings go to standard error, unless a function is given for them.
Tree checkpoint(Function f, Tree arguments, const Policy& policy, SourceLocation where,
                void (*on_warning)(std::string_view) = nullptr);
Array checkpoint_name(const Array& x, std::string_view name, SourceLocation where);
std::vector<StoredValue> saved_residuals(Function f, const Tree& arguments, SourceLocation where);

}  // namespace detail

/// `f`, with the same values. Reverse mode keeps only its arguments and what the policy allows, and computes the rest
/// again when it is needed.
template <class F>
auto checkpoint(F f, Policy policy = {}, SourceLocation where = {}) {
  return detail::transformed(std::move(f),
                             [policy = std::move(policy), where](detail::Function g, detail::Tree arguments) {
                               return detail::checkpoint(g, std::move(arguments), policy, where);
                             });
}

template <class F>
auto remat(F f, Policy policy = {}, SourceLocation where = {}) {
  return checkpoint(std::move(f), std::move(policy), where);
}

/// The same arrays, under a name that a policy can choose them by.
template <class Tree>
Tree checkpoint_name(const Tree& arrays, std::string_view name, SourceLocation where = {}) {
  return tree::map([&](const Array& x) { return detail::checkpoint_name(x, name, where); }, arrays);
}

/// What the gradient of `f`, by all its arguments, keeps for the backward pass. Nothing is computed.
template <class F, class... Args>
std::vector<StoredValue> saved_residuals(F f, const Args&... args) {
  using Typed = detail::Call<F, Args...>;
  return detail::saved_residuals(Typed::erase(f), Typed::flatten(args...), {nullptr, 0});
}

}  // namespace ramie
