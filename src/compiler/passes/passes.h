#pragma once

#include "compiler/target.h"
#include "core/ir/program.h"

// The passes that rewrite a program before it is cut into kernels. compile.cc lists them in order. All but the last
// reach into the programs of loops and branches.

namespace ramie::detail {

///   y = call(x) { a = sin x; return a }   becomes   y = sin x
/// and likewise for a function with a custom derivative, which has been used by now, a checkpoint, and a device region.
/// A checkpoint that recomputes leaves a barrier on its operands.
ProgramPtr inline_calls(const Program& program);

/// Once the order is settled:
///   a, b = barrier(x, y); c = a * b   becomes   c = x * y
ProgramPtr remove_barriers(const Program& program);

/// Eliminates common subexpressions, and applies identities that hold for every value, NaN included, though the last
/// two round differently:
///   x * 1   becomes   x
///   exp(broadcast(x))   becomes   broadcast(exp(x))
///   minimum(iota(5), 9)   becomes   iota(5)
///   pow(x, 1.5)   becomes   x * sqrt(x)
///   x + scatter_add(zeros, i, u)   becomes   scatter_add(x, i, u)
/// Afterwards no node that can be fused reads an empty array.
ProgramPtr simplify(const Program& program);

/// Writes the Cholesky, LU and QR factorisations and the triangular solves of small matrices as code that fuses:
///   triangular_solve(a[2,2], b)   becomes   x0 = b[0] / a[0,0]; x1 = (b[1] - a[1,0] * x0) / a[1,1]
ProgramPtr expand_small_matrices(const Program& program, const Target& target);

/// Joins small reductions over devices, each of which costs a round of messages, and starts each as early as it can:
///   a = all_reduce(x); b = all_reduce(y)   becomes   c = all_reduce(concatenate(x, y)); a, b = slices of c
ProgramPtr bucket_reductions(const Program& program);

/// Where one scan stacks on the device, for another, what it makes of slices from the host, has the second make that:
///   ys = scan { sin(move(x)) }; scan(ys) { f(y) }   becomes   scan { f(sin(move(x))) }
ProgramPtr fetch_late(const Program& program);

/// Takes a product that a scan adds up, as it does the gradient of a weight, out of the loop:
///   scan { total += matmul(a, b) }   becomes   scan { keep a, b }; total += matmul(all the a, all the b)
ProgramPtr gather_products(const Program& program);

/// Loop-invariant code motion:
///   scan(w) { matmul(x, transpose(w)) }   becomes   t = transpose(w); scan(t) { matmul(x, t) }
/// A result that only passes a carry on, or stacks the slices of an operand, is that operand.
ProgramPtr hoist_invariants(const Program& program);

/// Does the hard work that needs no state for many steps at once, where one step would leave vectors mostly empty:
///   scan(keys) { x += normal(key) }   becomes   noise = normal(all the keys); scan(noise) { x += noise }
ProgramPtr batch_steps(const Program& program, const Target& target);

/// Writes small matrix products, and those with a vector, as code that fuses:
///   matmul(a[m,k], v[k,1])   becomes   reduce(broadcast(a), broadcast(v))
ProgramPtr expand_small_products(const Program& program);

/// Sums the factors of an outer product rather than the product itself:
///   reduce((a[i] * b[j])^2)   becomes   reduce(a^2) * reduce(b^2)
///   reduce(c[n] * a[n,i] * b[n,j], n)   becomes   matmul(transpose(c * a), b)
ProgramPtr factor_sums(const Program& program, const Target& target);

/// Packs the factors of a bfloat16 product two to a word, where one instruction multiplies and adds both:
///   matmul(convert(a[m,k]), convert(b[k,n]))   becomes   matmul{pairs}(a as [m,k/2], b as [k/2,n])
ProgramPtr pair_halves(const Program& program, const Target& target);

/// In a loop, reads a table before updating it, so that the update can be made in place:
///   next = scatter(table, i, u); y = gather(table, j)   becomes   y = gather(table, j); next = scatter(table, i, u)
ProgramPtr delay_updates(const Program& program);

/// Updates resources as late as it can, so that whatever may fail comes first:
///   a = update(t, g); h = f(u); b = update(u, h)   becomes   h = f(u); a = update(t, g); b = update(u, h)
ProgramPtr update_resources_last(const Program& program);

/// Fuses a product into a sum if nothing else sees it rounded:
///   a * b - c   becomes   multiply_add(a, b, -c)
/// Since this is decided before fusion repeats any work, a value has the same bits wherever it is computed. A program
/// that recomputes is left alone: its two copies of a product may have different uses.
ProgramPtr fuse_multiply_adds(const Program& program);

/// Tiling. It runs work whose rows are independent a block of rows at a time, so that what lies between its kernels
/// stays in a core's cache, and the threads meet only at its end:
///   y = softmax(matmul(x, w)); g = matmul(transpose(x), y)
/// becomes
///   scan over blocks of x, in runs { y = softmax(matmul(block, w)); total += matmul(transpose(block), y) }
ProgramPtr tile_rows(const Program& program, const Target& target);

/// Writes the Jacobians of a short batch element by element, without the terms that are always zero:
///   j[50,2] = eye(2)[0] * y[50] + eye(2)[1] * x[50]   becomes   scan over vectors of rows { j = stack(y, x) }
ProgramPtr unroll_jacobians(const Program& program, const Target& target);

/// Stores values whose last axes are short, through loops too, in an order that fills vectors:
///   reduce((x[i,1,3] - y[1,j,3])^2, 2)   becomes   reduce((x[i,3,1] - transpose(y)[1,3,j])^2, 1)
///   scan { state[1000,4] }   becomes   scan { state[4,1000] }
ProgramPtr move_long_axes_last(const Program& program, const Target& target);

/// Writes convolutions as sums over a view of the padded image, which get the register tiles of any product:
///   convolution(x[n,s,c], w[k,c,f])   becomes   reduce(broadcast(windows(x)[n,o,k,c]), broadcast(w in panels))
ProgramPtr expand_convolutions(const Program& program, const Target& target);

/// Writes all but the largest matrix products as sums, whose right factor is cut into panels as wide as a register
/// tile:
///   matmul(a[m,k], b[k,n])   becomes   reduce(broadcast(a), broadcast(materialize(b as [n/16,k,16])))
ProgramPtr pack_factors(const Program& program, const Target& target);

/// Cuts long reductions into blocks, which bounds rounding errors and gives the threads something to share:
///   reduce(x[1000000])   becomes   reduce(reduce(reshape(x, [250,4000])))
ProgramPtr block_reductions(const Program& program, const Target& target);

/// Adds many updates into few rows in float64, since a long float32 sum stalls:
///   scatter_add(x[10], i, u[100000])   becomes   convert(scatter_add(convert(x), i, convert(u)))
ProgramPtr widen_scatters(const Program& program, const Target& target);

/// Has kernels write the last `count` results, even those that are an input or an earlier result:
///   return x, x   becomes   return materialize(x), materialize(x)
/// It comes last, since `simplify` would merge them again.
ProgramPtr separate_results(const Program& program, size_t count);

}  // namespace ramie::detail
