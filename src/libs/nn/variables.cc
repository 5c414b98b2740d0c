#include "ramie/nn/variables.h"

#include "core/ops/promotion.h"
#include "ramie/random.h"

namespace ramie::detail {

void Variable::write(const Operand& value, FunctionRef<std::string()> path) {
  Array stored = as_stored(value, *this, value.where);
  require_same_type(*label_, *this, stored, path, value.where);
  note_write(*label_, origin_, *this, stored, path, value.where);
  static_cast<Array&>(*this) = std::move(stored);
  empty_ = false;
}

void Variable::operator+=(const Operand& x) { write({add({*this, x.where}, x), x.where}); }
void Variable::operator-=(const Operand& x) { write({subtract({*this, x.where}, x), x.where}); }
void Variable::operator*=(const Operand& x) { write({multiply({*this, x.where}, x), x.where}); }
void Variable::operator/=(const Operand& x) { write({divide({*this, x.where}, x), x.where}); }

Array stream_key(const Operand& seed) {
  const Scope scope("Rng", seed.where);
  // A stream keeps its key raw, as checkpoints do.
  if (seed.ndim() == 0) return random::key_data(seed.dtype() == prng_key ? Array(seed) : random::key(seed));
  if (seed.dtype() != uint32 || seed.shape() != Shape{2}) fail("needs an integer or a key, not {}", type_name(seed));
  return seed;
}

Array drawn_key(const Operand& key, const Array& count) {
  const Scope scope("Rng", key.where);
  if (!key.defined()) fail("the stream is empty; give it a seed, or merge the module's parts first");
  if (count.ndim() > 0)
    fail("this is a stack of {} streams; call the module through nn::scan or nn::vmap", count.size());
  return random::fold_in(random::wrap_key_data(key), count);
}

}  // namespace ramie::detail

namespace ramie::nn {

using detail::Label;
using detail::VariableAccess;

State::State(std::nullopt_t /*empty*/, std::string collection)
    : Variable(std::make_shared<Label>(Role::state, std::move(collection))) {}
State::State(const Operand& value, std::string collection)
    : Variable(std::make_shared<Label>(Role::state, std::move(collection)), value) {}

Rng::Rng() : key(std::make_shared<Label>(Role::rng, "default")), count(VariableAccess::label(key)) {}
Rng::Rng(const Operand& seed, std::string name)
    : key(std::make_shared<Label>(Role::rng, std::move(name)), detail::stream_key(seed)),
      count(VariableAccess::label(key), astype(0, uint32)) {}

Array Rng::next(SourceLocation where) {
  Array drawn = detail::drawn_key({key, where}, count);
  count += {1, where};
  return drawn;
}

}  // namespace ramie::nn
