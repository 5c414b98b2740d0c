#pragma once

#include <string_view>

#include "runtime/machine_code.h"

namespace ramie::detail::cpu {

/// Links one ELF object for x86-64 or AArch64, whose functions are named "f0", "f1" and so on.
MachineCode link(std::string_view object);

}  // namespace ramie::detail::cpu
