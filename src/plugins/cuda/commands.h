#pragma once

#include "core/base/cache.h"
#include "plugins/cuda/context.h"

namespace ramie::detail::cuda {

/// What can be launched: a kernel of ours, or a call of a library.
class Callee {
 public:
  virtual ~Callee() = default;
  virtual void start(const struct Command& command, CUstream stream, int queue_id) const = 0;

  CUfunction function = nullptr;  ///< If it is ours.
  unsigned threads = 0;
};

struct Command {
  std::shared_ptr<const Callee> callee;
  unsigned groups = 0;
  SmallVector<std::uint64_t, 12> arguments = {};

  /// As the driver takes them.
  SmallVector<void*, 32> pointers() const;
  friend bool operator==(const Command&, const Command&) = default;
};

/// Gathers a thread's launches until something has to see their effects. A sequence that has come before is one launch
/// of a graph. A graph freezes addresses, so the nodes whose arguments have changed since are updated first: in a
/// steady step those are few, since donation and the pool hand back the same memory.
class Commands {
 public:
  explicit Commands(const Context& context) : context_(context) {}

  void add(Command command, int queue_id);
  /// Starts what this thread has gathered.
  static void flush();

 private:
  class Graph;
  using Key = std::pair<int, std::vector<const Callee*>>;
  struct Hash {
    size_t operator()(const Key& key) const;
  };

  void start(const std::vector<Command>& commands, int queue_id);

  const Context& context_;
  Cache<Key, std::shared_ptr<Graph>, Hash> graphs_{256};
};

}  // namespace ramie::detail::cuda
