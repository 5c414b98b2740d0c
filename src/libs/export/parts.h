#pragma once

#include <deque>

#include "compiler/cpu/standalone.h"
#include "core/tracing/trace.h"
#include "ramie/export.h"

namespace ramie::detail {

struct ExportedFunction {
  struct Field {
    std::string name;
    Type type;
    std::string path;
  };

  std::string name;
  std::vector<Field> inputs, outputs;
  Lowered lowered;
  Arrays constants;  ///< The first inputs of its plan.
  std::map<const Step*, int> checks = {};
};

struct LibraryParts {
  ExportOptions options;  ///< Its name is an identifier.
  SourceLocation where;
  Target target;
  std::deque<ExportedFunction> functions = {};
  std::vector<std::string> messages = {};  ///< For each status.
};

/// The field of the inputs that points to the file of weights.
inline constexpr const char* kWeightsField = "weights_file";

/// `weights_bytes` is the size of that file, if there is one.
std::string c_header(const LibraryParts& library, size_t weights_bytes);

/// A static library of one object file, which defines those symbols.
std::string archive_of(std::string_view object, const std::vector<std::string>& symbols);

}  // namespace ramie::detail
