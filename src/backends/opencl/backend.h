#pragma once

#include <vector>

#include "runtime/backend.h"

namespace ramie::detail {
class CodeGenerator;
}

namespace ramie::detail::opencl {

/// One for each device of every driver, accelerators first. They are never destroyed. `host` compiles host regions.
std::vector<Backend*> make_backends(const CodeGenerator& host);

}  // namespace ramie::detail::opencl
