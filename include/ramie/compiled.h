#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "ramie/array.h"
#include "ramie/view.h"

namespace ramie {

struct CompileOptions {
  /// Otherwise large kernels are shared with the pool's threads, for which the caller then waits.
  bool on_calling_thread = true;
  /// Accepts a program whose steps allocate or lock inside a library, such as a large `eigh`.
  bool may_allocate = false;
};

namespace detail {
class CompiledState;
class SharedCode;
}  // namespace detail

/// A function compiled for fixed types, for calls that have a deadline: they never trace, compile, lock or allocate.
/// It has its working memory within it, so it takes one call at a time. A copy has memory of its own.
class Compiled {
 public:
  Compiled(const Compiled& other);
  Compiled(Compiled&& other) noexcept;
  Compiled& operator=(Compiled other) noexcept;
  ~Compiled();

  /// There is a view for each array of the arguments, and of the result, in the order of their trees. An output may be
  /// where an input is. It is then written last, and not at all if the call throws.
  void operator()(std::span<const ConstView> inputs, std::span<const View> outputs, SourceLocation where = {});
  void operator()(std::initializer_list<ConstView> inputs, std::initializer_list<View> outputs,
                  SourceLocation where = {}) {
    (*this)(std::span(inputs), std::span(outputs), where);
  }

  /// Writes its machine code, plan and constants to one file, for `load_exported`.
  void save(const std::filesystem::path& path, SourceLocation where = {}) const;

  /// A view without elements for each array that a call takes, or gives. They last as long as this does.
  std::vector<ConstView> input_types() const;
  std::vector<ConstView> output_types() const;
  /// The same as placeholders.
  std::vector<Array> inputs() const;
  std::vector<Array> outputs() const;

 private:
  friend struct detail::Access;
  friend class detail::SharedCode;
  explicit Compiled(std::unique_ptr<detail::CompiledState> state);

  std::unique_ptr<detail::CompiledState> state_;
};

namespace detail {

/// A handle's code, for another runtime that has checked the types. Each call leases its memory, so calls may overlap.
class SharedCode {
 public:
  explicit SharedCode(const Compiled& handle);

  /// For each output, one of the `donated` inputs in whose memory it may be. Nothing else may overlap.
  std::vector<std::optional<std::size_t>> donors(const std::vector<bool>& donated) const;
  void run(std::span<void* const> inputs, std::span<void* const> outputs) const;

 private:
  std::shared_ptr<const CompiledState> state_;
};

}  // namespace detail

/// Loads what `Compiled::save` wrote. The file holds machine code, so trust it as you would a shared library.
/// The library `ramie::runtime` is enough for this and for calling the result.
Compiled load_exported(const std::filesystem::path& path, SourceLocation where = {});

}  // namespace ramie
