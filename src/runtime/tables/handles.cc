#include "runtime/tables/handles.h"

namespace ramie::detail {
namespace {

struct Handles : Referent {
  std::vector<Handle> cells;  ///< The first points to this, and the rest are the array's.
  mutable Referents owned;
};

}  // namespace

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
