#pragma once

#include <functional>

#include "ramie/backward.h"

namespace ramie::detail {

/// A backward op of the library's own: a forward function, and the names and defaults of its parameters.
struct TableOp {
  /// `f` takes an `Operand` for each slot, or `Axes` for the fixed one. Without slots it takes x, or a and b.
  template <class F>
  TableOp(const char* own_name, F f, std::vector<OpSlot> own_slots = {}) : name(own_name), slots(std::move(own_slots)) {
    adopt(+f);
  }

  const char* name;
  std::vector<OpSlot> slots;
  std::function<Array(const Arrays& values, const Axes& fixed)> forward;
  std::shared_ptr<const BackwardCache> cache = std::make_shared<BackwardCache>();

 private:
  template <class... Parameters>
  void adopt(Array (*f)(const Parameters&...)) {
    static_assert(((std::same_as<Parameters, Operand> || std::same_as<Parameters, Axes>) && ...));
    if (slots.empty())
      slots = sizeof...(Parameters) == 1 ? std::vector<OpSlot>{{"x"}} : std::vector<OpSlot>{{"a"}, {"b"}};
    forward = [f](const Arrays& values, const Axes& fixed) {
      const Array* next = values.begin();
      const auto argument = [&]<class T>(std::type_identity<T>) -> T {
        if constexpr (std::same_as<T, Axes>)
          return fixed;
        else
          return *next++;
      };
      return std::apply(f, std::tuple<Parameters...>{argument(std::type_identity<Parameters>())...});
    };
  }
};

std::span<const TableOp> table();

}  // namespace ramie::detail
