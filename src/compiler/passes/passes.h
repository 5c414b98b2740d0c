#pragma once

#include "ir/program.h"

// The passes that rewrite a program before it is cut into kernels. compile.cc lists them in order. Each reaches into
// the programs of loops and branches.

namespace ramie::detail {

///   y = call(x) { a = sin x; return a }   becomes   y = sin x
/// and likewise for a function with a custom derivative, which has been used by now.
ProgramPtr inline_calls(const Program& program);

/// Merges equal nodes, and applies identities that hold for every value, NaN and signed zeros included:
///   x * 1   becomes   x
///   exp(broadcast(x))   becomes   broadcast(exp(x))
/// Afterwards no node that can be fused reads an empty array.
ProgramPtr simplify(const Program& program);

/// Takes a product that a scan adds up, as it does the gradient of a weight, out of the loop:
///   scan { total += matmul(a, b) }   becomes   scan { keep a, b }; total += matmul(all the a, all the b)
ProgramPtr gather_products(const Program& program);

/// Moves what is the same in every step of a scan before it:
///   scan(w) { matmul(x, transpose(w)) }   becomes   t = transpose(w); scan(t) { matmul(x, t) }
ProgramPtr hoist_invariants(const Program& program);

/// Writes the matrix products that a library would only slow down as code that fuses:
///   matmul(a[m,k], v[k,1])   becomes   reduce(broadcast(a) * broadcast(v))
ProgramPtr expand_small_products(const Program& program);

/// Cuts long reductions into blocks, which bounds rounding errors and gives the threads something to share:
///   reduce(x[1000000])   becomes   reduce(reduce(reshape(x, [250,4000])))
ProgramPtr block_reductions(const Program& program);

}  // namespace ramie::detail
