#pragma once

#include <optional>
#include <string>

#include "ramie/detail/variable.h"
#include "ramie/tree.h"

// A module is a tree whose arrays are variables. A `Param` or a `State` reads as the array that it holds, and
// assigning an array to one is a write, which is refused if it is frozen or could be lost.

namespace ramie::nn {

/// A weight: what gradients are taken by. Its collection is "params".
class Param : public detail::Variable {
 public:
  /// An empty one, as for a bias that is not used.
  Param() = default;
  explicit Param(const Operand& value) : Variable(detail::param_label(), value) {}
  Param& operator=(const Operand& value) & { return write(value), *this; }
};

/// Something that calls update, such as batch statistics or a cache, in a named collection.
class State : public detail::Variable {
 public:
  State() : State(std::nullopt) {}
  explicit State(std::nullopt_t /*empty*/, std::string collection = "state");
  explicit State(const Operand& value, std::string collection = "state");
  State& operator=(const Operand& value) & { return write(value), *this; }
};

/// An empty `State` in the collection "intermediates", for `sow`.
inline State intermediate() { return State(std::nullopt, "intermediates"); }

/// A stream of random keys. Its name is its collection.
class Rng {
 public:
  /// An empty one, which cannot be drawn from.
  Rng();
  /// From a seed or a key.
  explicit Rng(const Operand& seed, std::string name = "default");
  /// A copy would draw the same keys, so a new module takes a `fork` instead.
  explicit Rng(const Rng&) = default;
  Rng(Rng&&) = default;
  Rng& operator=(const Rng&) = default;
  Rng& operator=(Rng&&) = default;
  ~Rng() = default;

  /// A key that it has not given before.
  Array next(SourceLocation where = {});
  /// A new stream, which shares no key with this one.
  Rng fork(std::string name = "default", SourceLocation where = {}) {
    return Rng({next(where), where}, std::move(name));
  }

  detail::Variable key, count;
  RAMIE_FIELDS(key, count);
};

/// A static field for what differs between training and evaluation. See `nn::train` and `nn::eval`.
enum class Mode : unsigned char { train, eval };

}  // namespace ramie::nn

namespace ramie::detail {

/// The key that a stream starts with, from a seed or a key.
Array stream_key(const Operand& seed);
/// A stream's next key.
Array drawn_key(const Operand& key, const Array& count);

}  // namespace ramie::detail
