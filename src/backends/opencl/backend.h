#pragma once

#include <vector>

#include "runtime/backend.h"

namespace ramie::detail {
class CodeGenerator;
}

namespace ramie::detail::opencl {

/// The plug-in's entry. It adds a back end for each device of every driver, accelerators first, which is never
/// destroyed. `host` compiles host regions.
extern "C" void ramie_opencl_backends(const CodeGenerator& host, std::vector<Backend*>& found);

}  // namespace ramie::detail::opencl
