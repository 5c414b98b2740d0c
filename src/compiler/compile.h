#pragma once

#include "compiler/code_generator.h"

namespace ramie::detail {

std::shared_ptr<const Executable> compile(const Program& program, size_t separate, int64_t threads,
                                          const CodeGenerator& generator);

}  // namespace ramie::detail
