#include <fmt/ranges.h>

#include <atomic>

#include "core/base/error.h"
#include "core/base/mask.h"
#include "ramie/checkpoint.h"

std::string ramie::detail::policy_identity(Verdict (*function)(const Intermediate&)) {
  static std::atomic<std::uint64_t> others = 0;
  return function ? fmt::format("{}", reinterpret_cast<const void*>(function)) : std::to_string(++others);
}

namespace ramie::checkpoint_policies {

using namespace detail;

namespace {

Policy policy_of(PolicyState state) { return Access::make<Policy>(std::move(state)); }
Verdict save_if(bool allowed) { return allowed ? Verdict::save : Verdict::recompute; }
bool has(const Names& names, std::string_view name) { return std::ranges::count(names, name) > 0; }

/// A policy that goes by whether a value has a name, and whether that is listed.
Policy by_name(Names names, bool listed, bool other, bool unnamed) {
  const auto decide = [=](const Intermediate& x) {
    return save_if(x.name.empty() ? unnamed : has(names, x.name) ? listed : other);
  };
  return policy_of({decide, fmt::format("names {} {} {} {}", names, listed, other, unnamed), names});
}

}  // namespace

Verdict nothing_saveable(const Intermediate& /*x*/) { return Verdict::recompute; }
Verdict everything_saveable(const Intermediate& /*x*/) { return Verdict::save; }
Verdict dots_saveable(const Intermediate& x) { return save_if(x.op == "matmul" || x.op == "convolution"); }
Verdict dots_with_no_batch_dims_saveable(const Intermediate& x) {
  return save_if(x.op == "matmul" && x.value.ndim() == 2);
}

Policy offload_dot_with_no_batch_dims() {
  return [](const Intermediate& x) {
    return dots_with_no_batch_dims_saveable(x) == Verdict::save ? Verdict::offload : Verdict::recompute;
  };
}

Policy save_only_these_names(Names names) { return by_name(std::move(names), true, false, false); }
Policy save_any_names_but_these(Names names) { return by_name(std::move(names), false, true, false); }
Policy save_anything_except_these_names(Names names) { return by_name(std::move(names), false, true, true); }

Policy save_and_offload_only_these_names(Names saved, Names offloaded, SourceLocation where) {
  const Scope scope("save_and_offload_only_these_names", where);
  for (const std::string& name : saved) {
    if (has(offloaded, name)) fail(R"("{}" is among both the names to save and those to offload)", name);
  }
  Names all = concat(saved, offloaded);
  std::string identity = fmt::format("offload {} {}", saved, offloaded);
  auto decide = [saved = std::move(saved), offloaded = std::move(offloaded)](const Intermediate& x) {
    return has(offloaded, x.name) ? Verdict::offload : save_if(has(saved, x.name));
  };
  return policy_of({std::move(decide), std::move(identity), std::move(all)});
}

Policy save_from_both_policies(const Policy& first, const Policy& second, SourceLocation where) {
  const Scope scope("save_from_both_policies", where);
  const auto& a = Access::state(first);
  const auto& b = Access::state(second);
  if (!a || !b) return a ? first : second;
  if (a->budget || b->budget)
    fail("a budget makes all the choices itself, so it cannot be combined with another policy");
  const auto decide = [a, b](const Intermediate& x) {
    const Verdict verdict = a->decide(x);
    return verdict == Verdict::recompute ? b->decide(x) : verdict;
  };
  return policy_of({decide, fmt::format("both ({}) ({})", a->identity, b->identity), concat(a->names, b->names)});
}

Policy budget(size_t bytes) { return policy_of({everything_saveable, fmt::format("budget {}", bytes), {}, bytes}); }

}  // namespace ramie::checkpoint_policies
