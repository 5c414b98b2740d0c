#pragma once

#include "compiler/passes/rewriter.h"
#include "compiler/target.h"

namespace ramie::detail {

/// The columns of a product's right factor that one register tile takes.
int64_t panel_width(int64_t columns, int64_t itemsize, const Target& target);

/// b[batch..., k, n] as [batch..., panels, k, width], in memory.
Var in_panels(Rewriter& r, Var b, int64_t width);

}  // namespace ramie::detail
