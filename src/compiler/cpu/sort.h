#pragma once

#include "compiler/loops/walks.h"

namespace ramie::detail::cpu {

/// An argsort as one walk, in which each item sorts some rows in turn.
loops::StatementPtr sort_walk(const Task& task, loops::Values& values);

}  // namespace ramie::detail::cpu
