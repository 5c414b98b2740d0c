#pragma once

#include "array/array_data.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// The program compiled for a back end. Programs that compute the same share one executable.
std::shared_ptr<const Executable> compiled(const ProgramPtr& program, Backend& backend);

/// Compiles the program if need be, and runs it on the captured values and the arguments. The results may take the
/// memory of an argument that is the only handle to it, but not if the call throws. The arguments marked in `donated`
/// are first made so, by ending all other handles.
Arrays execute(const ProgramPtr& program, const Arrays& captured, Arrays& arguments, const Mask& donated = {});

}  // namespace ramie::detail
