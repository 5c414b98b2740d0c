#pragma once

#include "runtime/backend.h"

namespace ramie::detail::cpu {

/// The back end that all CPU devices share.
Backend& backend();

}  // namespace ramie::detail::cpu
