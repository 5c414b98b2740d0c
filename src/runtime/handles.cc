#include "runtime/handles.h"

#include <map>

namespace ramie::detail {
namespace {

struct Handles : Referent {
  std::vector<Handle> cells;  ///< The first points to this, and the rest are the array's.
  mutable Referents owned;
};

using Transactions = std::map<Referent::Transaction, std::vector<Handle>>;

void within_each(Transactions& rest, bool writes, FunctionRef<void()> call) {
  if (rest.empty()) return call();
  const auto first = rest.extract(rest.begin());
  first.key()(first.mapped(), writes, [&] { within_each(rest, writes, call); });
}

}  // namespace

void in_transaction(const Plan& plan, std::span<void* const* const> inputs, bool writes, FunctionRef<void()> call) {
  Transactions all;
  for (void* const* own : inputs) {
    for (const size_t i : plan.handle_inputs) {
      const std::span handles(static_cast<const Handle*>(own[i]), plan.argument_bytes[i] / sizeof(std::uintptr_t));
      for (const Handle handle : handles) {
        if (handle->transaction()) all[handle->transaction()].push_back(handle);
      }
    }
  }
  within_each(all, writes, call);
}

std::shared_ptr<Lease> allocate_handles(size_t count) {
  const auto memory = std::make_shared<Handles>();
  memory->cells.resize(count + 1);
  memory->cells[0] = memory.get();
  return std::make_shared<Lease>(memory->cells.data() + 1, count * sizeof(std::uintptr_t), memory);
}

void own_referents(void* handles) {
  const auto& memory = static_cast<const Handles&>(*static_cast<const Handle*>(handles)[-1]);
  share_referents(std::span(memory.cells).subspan(1), memory.owned);
}

void share_referents(std::span<const Handle> handles, Referents& owners) {
  for (const Handle handle : handles) owners.push_back(handle->shared_from_this());
}

}  // namespace ramie::detail
