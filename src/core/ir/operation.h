#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/ir/extension.h"
#include "core/ir/primitive.h"
#include "ramie/detail/hash.h"
#include "ramie/detail/interop.h"
#include "ramie/tree.h"

namespace ramie {
struct CustomOp;
}

namespace ramie::detail {

class Program;
struct PolicyState;
using ProgramPtr = std::shared_ptr<const Program>;

#define RAMIE_ATTRIBUTES(Name, ...) \
  RAMIE_FIELDS(__VA_ARGS__);        \
  friend bool operator==(const Name&, const Name&) = default

/// The static parameters of the primitives.
namespace attr {

// multiply_add(a, b, c) is a * b + c, rounded once where the processor can. materialize(x) is x, stored row-major.
// multiply_pairs(a, b) reads the halves of each float32 as two bfloat16s, and adds their two products.

// imag(z) and make_complex(x, y) take a complex number apart and put it together. Its real part is a convert.

/// tag(x) is x, with a name that a checkpoint's policy can ask for.
struct Tag {
  std::string name;
  RAMIE_ATTRIBUTES(Tag, name);
};

/// budget(x, y) is x, which is the result y of a checkpoint with a budget, or its tangent, or its cotangent.
struct Budget {
  size_t bytes;
  bool backward = false;  ///< x is the cotangent.
  RAMIE_ATTRIBUTES(Budget, bytes, backward);
};

/// move(x) is x in another kind of memory. compute_on(operands...) runs its program in a place. On the host its
/// operands and results are in host memory, while its program is written as if for the device, and has no move or
/// compute_on. No other first-order operation than move takes host memory.
struct Place {
  MemoryKind place;
  RAMIE_ATTRIBUTES(Place, place);
};

/// checkpoint(operands...) runs its program, of whose intermediates reverse mode keeps what the policy allows.
struct Checkpoint {
  std::shared_ptr<const PolicyState> policy = {};  ///< Null allows nothing.
  /// It repeats earlier work, with which it must not be merged, and must not start before all its operands exist.
  bool recomputes = false;
  RAMIE_ATTRIBUTES(Checkpoint, policy, recomputes);
};

/// constant: a value of rank 0.
struct Constant {
  Scalar value;
  bool weak = false;
  RAMIE_ATTRIBUTES(Constant, value, weak);
};

/// iota: 0, 1, ..., size - 1.
struct Iota {
  DType dtype;
  int64_t size;
  bool counts_basis = false;  ///< Of a Jacobian. Zeros that come of it are terms that are absent, even beside a NaN.
  RAMIE_ATTRIBUTES(Iota, dtype, size, counts_basis);
};

/// convert, and bitcast between dtypes of one width.
struct Cast {
  DType dtype;
  bool weak = false;
  RAMIE_ATTRIBUTES(Cast, dtype, weak);
};

/// reshape, and broadcast by NumPy's rule.
struct NewShape {
  Shape shape;
  RAMIE_ATTRIBUTES(NewShape, shape);
};

/// transpose, by a permutation, and reverse.
struct Axes {
  Shape axes;
  RAMIE_ATTRIBUTES(Axes, axes);
};

/// slice: `shape` elements along each axis, from `start`, by a positive `step`.
struct Slice {
  Shape start, shape, step;
  RAMIE_ATTRIBUTES(Slice, start, shape, step);
};

/// windows(x) has the two axes [count, taps] in place of one. They show x at start + i * stride + tap * dilation.
struct Windows {
  int64_t axis, start, count, taps, stride, dilation;
  RAMIE_ATTRIBUTES(Windows, axis, start, count, taps, stride, dilation);
};

/// pad, with zeros.
struct Pad {
  Shape low, high;
  RAMIE_ATTRIBUTES(Pad, low, high);
};

struct Concatenate {
  int64_t axis;
  RAMIE_ATTRIBUTES(Concatenate, axis);
};

/// gather(x[B, P, M, R], indices[B, N]) gives [B, P, N, R], where M is `axis`, B the first `batch` axes, and P, N and R
/// are any number of axes. An index outside [0, M) gives zeros.
struct Gather {
  int64_t axis;
  int64_t batch = 0;
  RAMIE_ATTRIBUTES(Gather, axis, batch);
};

/// scatter(x, indices, updates) combines the updates, in order, into the places that gather would read, and drops
/// those outside. The combiner is add, multiply, maximum, minimum, or select to overwrite.
struct Scatter {
  int64_t axis;
  int64_t batch;
  Primitive combiner;
  RAMIE_ATTRIBUTES(Scatter, axis, batch, combiner);
};

/// reduce, by add, multiply, maximum or minimum. The axes ascend. The compiler writes a matrix product as a sum
/// with two operands, whose products are the terms.
struct Reduce {
  Primitive combiner;
  Shape axes;
  bool pairs = false;  ///< The products are those of multiply_pairs.
  RAMIE_ATTRIBUTES(Reduce, combiner, axes, pairs);
};

struct Cumulative {
  Primitive combiner;
  int64_t axis;
  bool reverse = false;
  RAMIE_ATTRIBUTES(Cumulative, combiner, axis, reverse);
};

/// argsort: the first `count` positions of a stable sort along the last axis. NaN is the largest value.
struct Argsort {
  DType dtype;
  int64_t count;
  bool descending;
  RAMIE_ATTRIBUTES(Argsort, dtype, count, descending);
};

/// matmul([B, M, K], [B, K, N]), where B is any number of axes, has no attributes unless the compiler has made its
/// products those of multiply_pairs, or has given it half factors and the `Cast` that widens them.
struct Pairs {
  friend bool operator==(Pairs, Pairs) = default;
};

/// A convolution ties an image [N, S..., C], a kernel [K..., C / groups, F] and an output [N, O..., F]. The primitive
/// takes two of them, in that order, and gives the third, so its transposes are the same primitive.
struct Convolution {
  enum Role : unsigned char { image, kernel, output };
  Role result;
  Shape shape;  ///< Of the result.
  std::vector<int64_t> strides, low, high, dilation;
  int64_t groups;
  RAMIE_ATTRIBUTES(Convolution, result, shape, strides, low, high, dilation, groups);
};

/// factorize(a[B, M, N]) gives [B, X]: for each matrix the elements of its factors, one factor after another.
/// `factor_shapes` lists them. cholesky and eigh read the lower triangle alone. Above the diagonal of cholesky's factor
/// and below that of qr's R there may be anything.
struct Factorize {
  enum Kind : unsigned char { cholesky, lu, qr, eigh, svd, column_order, eig, schur, hessenberg };
  Kind kind;
  bool complete = false;     ///< The orthogonal factors are square, or eig has the left vectors too.
  bool values_only = false;  ///< For eigh, svd and eig.
  RAMIE_ATTRIBUTES(Factorize, kind, complete, values_only);
};

/// triangular_solve(a[B, N, N], b[B, N, K]) is x such that one triangle of a, or its transpose, times x is b.
struct Triangular {
  bool lower, transposed, unit_diagonal;
  RAMIE_ATTRIBUTES(Triangular, lower, transposed, unit_diagonal);
};

/// fft(x) sums x[n] exp(-2 pi i k n / N) over each of the axes, or with the other sign if it is `inverse`, and scales
/// that. If it is `real`, the signal is real and `length` long on the last of them, where the spectrum has only its
/// first half.
struct Fft {
  Shape axes;
  bool inverse, real;
  int64_t length;
  double scale;
  RAMIE_ATTRIBUTES(Fft, axes, inverse, real, length, scale);
};

/// vary(x) is x, as a value that may differ along more axes.
struct Vary {
  Peers along;
  RAMIE_ATTRIBUTES(Vary, along);
};

/// to_local(x) is each device's block of x, and to_global(block) is the array that those make up.
struct Blocks {
  const ShardingData* sharding;
  RAMIE_ATTRIBUTES(Blocks, sharding);
};

/// across_batch(x, index) stacks, or sums, x over the elements of the named vmap whose axis_index is `index`. It lasts
/// only until that vmap batches it.
struct AcrossBatch {
  int64_t size;
  bool sums;
  RAMIE_ATTRIBUTES(AcrossBatch, size, sums);
};

/// With n peers, and the first axis for them:
///   axis_index() is the device's int32 place among its peers. Its type does not say that it varies: a cast follows.
///   all_reduce(x) combines their x by add, maximum or minimum. With select it takes the first's, trusting that
///   all are equal, so that they share its cotangent.
///   all_gather(x) stacks their x, and reduce_scatter(x[n, ...]) gives each its slice of the sum.
///   all_to_all(x[n, ...]) stacks the slice that each has for this one.
///   permute(x) is the x of peer `sources[i]` on peer i, or zeros if that is negative.
///   ragged_all_to_all(x, offsets, sizes, result's offsets, result's sizes) sends runs of rows, equally many to each
///   peer, into zeros of `rows` rows. Runs that overlap there are added or, if the combiner is select, an error.
struct Collective {
  Peers peers;
  Primitive combiner = Primitive::add;
  Shape sources = {};
  int64_t rows = 0;
  RAMIE_ATTRIBUTES(Collective, peers, combiner, sources, rows);
};

struct Extension {
  std::shared_ptr<const detail::Extension> op;
  friend bool operator==(const Extension& a, const Extension& b) {
    return a.op->resource == b.op->resource && std::string_view(a.op->name) == b.op->name &&
           a.op->attributes == b.op->attributes;
  }
};

/// print(values...) and check(condition, values...). The values go between the pieces.
struct Message {
  using Printer = std::function<void(const std::vector<HostView>&)>;
  std::vector<std::string> pieces = {};
  bool index_error = false;
  std::shared_ptr<const Printer> printer = {};  ///< If there is one, it does the printing.
  bool once = false;                            ///< It is the same on all devices, so a process's first prints it.
  RAMIE_ATTRIBUTES(Message, pieces, index_error, printer, once);
};

/// callback(operands...) runs the user's own code, which has no effect but its results. io_callback may have.
struct Callback {
  std::shared_ptr<const CustomOp> op;
  std::vector<DType> dtypes;  ///< Of the results.
  std::vector<Shape> shapes;
  RAMIE_ATTRIBUTES(Callback, op, dtypes, shapes);
};

// call(operands...) runs its one program. cond(index, operands...) runs the program at the clamped int32 index.

/// scan(constants..., carries..., xs...) gives (carries..., ys...); its program does so for one slice of xs and ys.
struct Scan {
  size_t constants, carries;
  int64_t length;
  bool reverse;
  /// If not zero, the steps are cut into this many runs, which threads share. Each run has carries of its own, so
  /// outside the body those have one more axis. Only the compiler makes such a scan.
  int64_t runs = 0;
  RAMIE_ATTRIBUTES(Scan, constants, carries, length, reverse, runs);
};

/// while_loop(constants..., carries...) has a condition and a body that both take all the operands. If `max_steps` is
/// not negative, the condition is known to fail after that many.
struct While {
  size_t constants;
  int64_t max_steps;
  RAMIE_ATTRIBUTES(While, constants, max_steps);
};

/// custom_jvp(captured..., arguments...) runs its first program. The second, if it was traced, takes the operands and
/// then the tangents of the arguments, and gives the results and then their tangents.
struct CustomJvp {
  size_t captured;
  RAMIE_ATTRIBUTES(CustomJvp, captured);
};

// linear_solve(captured..., b) has three programs that take its operands and give a vector and then any other arrays:
// the solution of A x = b, the product A b, and the solution with the transpose of A.

/// custom_linear(residuals..., tangents...) is a linear map known only by its transpose: a program from the residuals
/// and the cotangents of the results to the cotangents of the tangents.
struct CustomLinear {
  size_t residuals;
  RAMIE_ATTRIBUTES(CustomLinear, residuals);
};

}  // namespace attr

#undef RAMIE_ATTRIBUTES

using Attributes =
    std::variant<std::monostate, attr::Constant, attr::Iota, attr::Cast, attr::NewShape, attr::Axes, attr::Slice,
                 attr::Pad, attr::Concatenate, attr::Gather, attr::Scatter, attr::Reduce, attr::Cumulative,
                 attr::Argsort, attr::Pairs, attr::Convolution, attr::Message, attr::Scan, attr::While, attr::CustomJvp,
                 attr::CustomLinear, attr::Tag, attr::Budget, attr::Place, attr::Checkpoint, attr::Vary, attr::Blocks,
                 attr::AcrossBatch, attr::Collective, attr::Extension, attr::Factorize, attr::Triangular,
                 attr::Callback, attr::Fft, attr::Windows>;

/// A primitive with everything about it that is fixed before it runs.
struct Operation {
  Primitive primitive;
  Attributes attributes = {};
  std::vector<ProgramPtr> programs = {};
  /// For an operation that a library runs, if any of its operands and results have been `packed`: their own dtypes.
  std::vector<DType> packs = {};

  template <class Attr>
  const Attr& as() const {
    return std::get<Attr>(attributes);
  }
  /// Null unless it is a library's.
  const Extension* extension() const {
    return primitive == Primitive::extension ? as<attr::Extension>().op.get() : nullptr;
  }
  const char* name() const { return extension() ? extension()->name : name_of(primitive); }
  const Program& program(size_t i = 0) const { return *programs[i]; }
  /// The programs that running it may run, which leaves out custom derivatives.
  std::span<const ProgramPtr> executed_programs() const;
  /// Whether it is that primitive, or may run it.
  bool uses(Primitive wanted) const;
  bool has_effects() const;
  bool communicates() const;
  bool updates_resources() const;
  /// Whether it must keep its place among the others that do, on every machine.
  bool is_ordered() const { return has_effects() || communicates() || uses(Primitive::extension); }
  /// The largest mesh that it names, or null.
  const MeshData* mesh() const;
  size_t hash() const;
  /// `axis=1, reverse=true`. A flag that is not set is left out.
  std::string attributes_to_string() const;

  /// Whether the two compute the same. A custom derivative is no part of that.
  friend bool operator==(const Operation& a, const Operation& b);
};

/// For a matrix of that size:
///   cholesky  L
///   lu        L and U in one, LAPACK's pivots counted from 0, and the permutation of the rows
///   qr        Q, R
///   eigh      the values, the vectors
///   svd       the values, U, the adjoint of V
///   column_order  the order in which QR with pivoting takes the columns
///   eig       the values, the right vectors, and perhaps the left ones
///   schur     T, Z
///   hessenberg  H, Q
/// All have the matrix's dtype, which for eig is complex.
std::vector<Shape> factor_shapes(const attr::Factorize& how, int64_t rows, int64_t columns);

/// The value that a reduction by `combiner` starts from.
Scalar identity_of(Primitive combiner, DType dtype);

}  // namespace ramie::detail
