#include "libs/io/file.h"
#include "runtime/compiled.h"
#include "runtime/module.h"

namespace ramie {

void Compiled::save(const std::filesystem::path& path, SourceLocation where) const {
  const detail::Scope scope("save", where);
  const detail::CompiledState::Code& code = *state_->code;
  detail::Module module = detail::Module::of(*code.executable);
  for (const detail::Lease& constant : code.constants)
    module.constants.emplace_back(reinterpret_cast<const char*>(constant.data()), constant.bytes());
  module.inputs = code.inputs;
  module.outputs = code.outputs;
  module.on_calling_thread = code.on_calling_thread;
  const std::string bytes = encode(module);
  detail::replace_file(path, [&](detail::WriteAt write) { write(0, bytes); });
}

}  // namespace ramie
