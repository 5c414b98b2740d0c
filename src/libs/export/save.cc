#include "compiler/compile.h"
#include "compiler/cpu/generate.h"
#include "libs/export/parts.h"
#include "libs/io/safetensors.h"
#include "runtime/module.h"

namespace ramie::detail {
namespace {

constexpr size_t kMostEmbeddedBytes = size_t{3} << 29;  // Code reaches 2 GB.

void write_whole(const std::filesystem::path& file, std::string_view bytes) {
  replace_file(file, [&](WriteAt write) { write(0, bytes); });
}

/// The constants of all the functions, each once.
struct SharedConstants {
  size_t number_of(const Array& x) {
    const auto [entry, is_new] = numbers.try_emplace(ArrayAccess::handle(x).get(), all.size());
    if (is_new) all.push_back(read(x));
    return entry->second;
  }

  std::map<const ArrayData*, size_t> numbers;
  std::vector<Elements> all;
};

/// Gives the file's size.
size_t save_weights(const std::filesystem::path& path, const SharedConstants& constants, cpu::Standalone& library) {
  NamedArrays arrays;
  for (const Elements& each : constants.all) {
    const std::string_view bytes = bytes_of(each);
    const bool is_plain = !is_complex(each.value.dtype()) && each.value.dtype() != prng_key;
    arrays[std::to_string(arrays.size())] =
        is_plain ? each.value
                 : array(std::span(reinterpret_cast<const std::uint64_t*>(bytes.data()), bytes.size() / 8));
  }
  io::save(path, arrays);
  const SafetensorsFile saved(path);
  size_t data_bytes = 0;
  for (const auto& [name, entry] : saved.entries()) data_bytes = std::max(data_bytes, entry.end);
  library.weights_header = saved.file().text(0, saved.file().size() - data_bytes);
  for (size_t i = 0; i < constants.all.size(); ++i)
    library.constants[i].offset = library.weights_header.size() + saved.entries().at(std::to_string(i)).begin;
  return saved.file().size();
}

std::string module_of(const ExportedFunction& function, const Target& target) {
  Module module = Module::of(*with_code(function.lowered, target));
  for (const Array& x : function.constants) module.constants.emplace_back(bytes_of(read(x)));
  for (const auto& field : function.inputs) module.inputs.push_back(field.type);
  for (const auto& field : function.outputs) module.outputs.push_back(field.type);
  module.on_calling_thread = target.threads == 1;
  return encode(module);
}

}  // namespace
}  // namespace ramie::detail

namespace ramie {

std::filesystem::path Library::save() const {
  using namespace detail;
  const Scope scope("export", parts_->where);
  const ExportOptions& options = parts_->options;
  cpu::Standalone library{.error_name = options.name + "_error", .messages = parts_->messages};
  std::vector<std::string> symbols = {library.error_name};
  SharedConstants constants;
  for (const ExportedFunction& function : parts_->functions) {
    auto& entry =
        library.entries.emplace_back(cpu::Standalone::Entry{function.name, "", &function.lowered, {}, function.checks});
    symbols.push_back(entry.name);
    if (options.threads > 1) symbols.push_back(entry.parallel_name = function.name + "_parallel");
    for (const Array& x : function.constants) entry.constants.push_back(constants.number_of(x));
  }
  size_t total = 0;
  for (const Elements& each : constants.all)
    total += library.constants.emplace_back(cpu::Standalone::Constant{bytes_of(each)}).bytes.size();
  if (options.embed_weights && total > kMostEmbeddedBytes)
    fail("the weights have {} bytes, and at most {} can be embedded; turn embed_weights off", total,
         kMostEmbeddedBytes);

  std::error_code failure;
  if (!options.directory.empty()) std::filesystem::create_directories(options.directory, failure);
  if (failure) fail<io::FileError>("cannot make {}: {}", options.directory.string(), failure.message());
  const auto path = [&](const std::string& file) { return options.directory / file; };
  const size_t weights_bytes =
      options.embed_weights ? 0 : save_weights(path(options.name + ".safetensors"), constants, library);
  const std::string object = cpu::code_generator().compile(library, parts_->target);
  for (const ExportedFunction& function : parts_->functions)
    write_whole(path(function.name + ".ramie"), module_of(function, parts_->target));
  write_whole(path("lib" + options.name + ".a"), archive_of(object, symbols));
  write_whole(path(options.name + ".h"), c_header(*parts_, weights_bytes));
  return path(options.name + ".h");
}

}  // namespace ramie
