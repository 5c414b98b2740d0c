#include <fmt/ranges.h>

#include "libs/export/parts.h"

// Nothing of the user's reaches the header but identifiers, and escaped paths in comments.

namespace ramie::detail {
namespace {

using Fields = std::vector<ExportedFunction::Field>;

std::string in_capitals(std::string name) {
  for (char& c : name) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

/// The C type of a dtype's parts: halves are their bits, and complex numbers and keys come as pairs.
DType stored_as(DType dtype) {
  if (dtype == prng_key) return uint32;
  return is_half(dtype) ? uint16 : dtype == bool_ ? uint8 : real_dtype(dtype);
}

std::string c_type(DType dtype) {
  return dtype == float32 ? "float" : dtype == float64 ? "double" : fmt::format("{}_t", name_of(dtype));
}

/// It tells apart keys whose identifiers do not, and cannot end a comment or hold a trigraph.
std::string in_comment(const std::string& path) {
  constexpr size_t kLongest = 200;
  std::string text;
  for (const char c : fmt::format("{:?}", path.substr(0, kLongest)))
    text += c == '*' || c == '?' ? fmt::format("\\x{:x}", static_cast<int>(c)) : std::string(1, c);
  return text;
}

std::string struct_of(const std::string& function, const Fields& fields, bool are_inputs, bool has_weights) {
  std::string members, sizes;
  for (const auto& [name, type, path] : fields) {
    const DType part = stored_as(type.dtype);
    members += fmt::format("  {}{}* {}; /* {}{} */\n", are_inputs ? "const " : "", c_type(part), name,
                           to_string(Type{type.dtype, type.shape}), path.empty() ? "" : " at " + in_comment(path));
    sizes += fmt::format("#define {}_{}_SIZE_{} {}\n", in_capitals(function), are_inputs ? "INPUT" : "OUTPUT", name,
                         type.bytes() / itemsize(part));
  }
  if (has_weights) members += fmt::format("  const void* {}; /* all its bytes, aligned to 16 */\n", kWeightsField);
  return fmt::format("typedef struct {0}_{1} {{\n{2}}} {0}_{1};\n{3}", function, are_inputs ? "inputs" : "outputs",
                     members.empty() ? "  char none;\n" : members, sizes);
}

std::string declarations_of(const ExportedFunction& function, const LibraryParts& library, bool has_weights) {
  const std::string parameters =
      fmt::format("const {0}_inputs* inputs, const {0}_outputs* outputs, void* workspace", function.name);
  std::string text =
      fmt::format("{}\n{}\n#define {}_WORKSPACE_BYTES {}\nint {}({});\n",
                  struct_of(function.name, function.inputs, true, has_weights),
                  struct_of(function.name, function.outputs, false, false), in_capitals(function.name),
                  cpu::WorkspaceLayout(function.lowered.executable.plan).bytes, function.name, parameters);
  if (library.options.threads > 1)
    text += fmt::format("int {}_parallel({},\n    {}_parallel_for parallel_for, void* pool);\n", function.name,
                        parameters, library.options.name);
  return text;
}

}  // namespace

std::string c_header(const LibraryParts& library, size_t weights_bytes) {
  const std::string& name = library.options.name;
  std::vector<std::string> parts;
  if (weights_bytes > 0)
    parts.push_back(
        fmt::format("#define {}_WEIGHTS_BYTES {} /* of {}.safetensors */\n", in_capitals(name), weights_bytes, name));
  if (library.options.threads > 1) {
    parts.push_back(fmt::format(
        "/* It calls task(context, i) for each i below count, on any threads, and returns when all have ended. */\n"
        "typedef void (*{}_parallel_for)(void* pool, int count, void (*task)(void* context, int i), void* context);\n",
        name));
  }
  for (const ExportedFunction& function : library.functions)
    parts.push_back(declarations_of(function, library, weights_bytes > 0));
  return fmt::format(R"(/* Made by Ramie for {1}. Link with -l{0} -lm.
 *
 * Arrays are row-major. An output may be the memory of an input, but not of another output. Calls that overlap need a
 * workspace each. A call returns 0, or a code that {0}_error puts in words.
 */
#ifndef RAMIE_EXPORTED_{0}_H
#define RAMIE_EXPORTED_{0}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{2}
const char* {0}_error(int code);

#ifdef __cplusplus
}}
#endif

#endif
)",
                     name, library.target.name(), fmt::join(parts, "\n"));
}

}  // namespace ramie::detail
