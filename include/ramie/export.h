#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "ramie/jit.h"

namespace ramie {

struct ExportOptions {
  std::string name = "model";  ///< It is made into an identifier.
  std::filesystem::path directory = ".";
  /// "x86-64-v2", "x86-64-v3", "x86-64-v4", "aarch64" or "native". By default "x86-64-v3", or on Arm "aarch64".
  std::string target = "";
  /// With more than one, each function also has a form that shares its work through the caller's `parallel_for`.
  int threads = 1;
  /// Otherwise the captured arrays go in a safetensors file, whose bytes the caller passes.
  bool embed_weights = true;
};

namespace detail {
struct LibraryParts;
}

/// Functions as a static library for C, which needs only the C library.
class Library {
 public:
  explicit Library(ExportOptions options, SourceLocation where = {});

  /// Traces `f` for arguments of these types, which may be placeholders. Throws if it cannot be exported.
  template <class F, class... Args>
  Library& add(const std::string& name, F f, const Args&... args) {
    using Typed = detail::JitCall<F, Args...>;
    add_erased(name, Typed::erase(f), Typed::flatten(args...));
    return *this;
  }
  void add_erased(const std::string& name, detail::Function f, detail::Tree arguments);

  /// Writes NAME.h, libNAME.a, and a .ramie file for each function. Gives the header's path.
  std::filesystem::path save() const;  // NOLINT(modernize-use-nodiscard)

 private:
  std::shared_ptr<detail::LibraryParts> parts_;
};

/// A library of one function, which has its name.
template <class F, class... Args>
std::filesystem::path export_function(const ExportOptions& options, F f, const Args&... args) {
  return Library(options, {nullptr, 0}).add(options.name, std::move(f), args...).save();
}

}  // namespace ramie
