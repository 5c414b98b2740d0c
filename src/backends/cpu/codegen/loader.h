#pragma once

#include <llvm-c/Orc.h>

#include <memory>
#include <string>

namespace ramie::detail::cpu {

/// An object file linked into this process, for as long as this lives. Its symbols must be new to the process.
class LoadedObject {
 public:
  explicit LoadedObject(const std::string& object);
  /// The object that is loaded under `key`, which `object` becomes if there is none.
  static std::shared_ptr<const LoadedObject> load(const std::string& key, const std::string& object);
  ~LoadedObject();
  LoadedObject(const LoadedObject&) = delete;
  LoadedObject& operator=(const LoadedObject&) = delete;

  void* address_of(const std::string& symbol) const;

 private:
  LLVMOrcResourceTrackerRef tracker_;
};

}  // namespace ramie::detail::cpu
