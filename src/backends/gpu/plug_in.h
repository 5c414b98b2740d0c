#pragma once

#include <vector>

#include "runtime/backend.h"

namespace ramie::detail {

class CodeGenerator;

/// What stands beside an accelerator: it compiles host regions, and has ordinary memory.
struct Host {
  const CodeGenerator& generator;
  Allocator& memory;
};

/// The entry of each accelerator's plug-in. It adds a back end for each device, which is never destroyed.
extern "C" void ramie_backends(Host host, std::vector<Backend*>& found);

}  // namespace ramie::detail
