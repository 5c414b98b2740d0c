#pragma once

#include "libs/embedding/tables/elements.h"
#include "libs/embedding/tables/store.h"

namespace ramie::detail {

/// The numbers of a table's next step.
struct StepNumbers {
  StepNumbers(const TableStore& store, const embedding::Table& table, float rate_factor)
      : key(mix(table_key(~store.seed, table.name), store.steps)) {
    const auto& [kind, learning_rate, options] = table.optimizer.value();
    const auto count = static_cast<double>(store.steps + 1);
    rate = static_cast<float>(learning_rate) * rate_factor;
    eps = static_cast<float>(options.eps);
    (options.l2 ? l2 : decay) = static_cast<float>(options.weight_decay);
    b1 = static_cast<float>(options.b1), gain1 = static_cast<float>(1 - options.b1);
    b2 = static_cast<float>(options.b2), gain2 = static_cast<float>(1 - options.b2);
    unbias1 = static_cast<float>(1 / (1 - std::pow(options.b1, count)));
    unbias2 = static_cast<float>(1 / (1 - std::pow(options.b2, count)));
  }

  std::uint64_t key;  ///< For stochastic rounding.
  float rate, eps, l2 = 0, decay = 0;
  float b1, gain1, unbias1, b2, gain2, unbias2;
};

}  // namespace ramie::detail
