#pragma once

#include <atomic>
#include <map>
#include <unordered_map>

#include "core/tracing/array_data.h"
#include "ramie/detail/function.h"

namespace ramie::detail {

/// A program with the values that it captured, which are its first inputs.
struct Closure {
  ProgramPtr program;
  Arrays captured;
};

/// The user's function of arrays, as a program in which what it captured can be differentiated.
Closure close_over(FunctionRef<Arrays(const Arrays&)> f, const Types& types);

/// Makes the programs take the same captured values: all that any of them has.
Arrays share_captures(std::span<Closure* const> closures);

/// What a tracer knows of its trace, also after that has ended.
struct TraceRecord {
  const char* name;
  SourceLocation where;
  std::atomic<bool> live = true;
};

/// While it lives, every operation of this thread is recorded in it rather than run.
class Trace {
 public:
  enum class Purpose : unsigned char {
    staging,      ///< Its tracers have no values.
    region,       ///< The same, for the body of `compute_on`.
    library,      ///< The same, for a program that Ramie derives.
    batching,     ///< The same, for `vmap`. What depends on no tracer may still be run.
    derivative,   ///< To be differentiated once more than the enclosing trace.
    custom_body,  ///< A function with a derivative of its own.
    custom_rule,  ///< That derivative, which uses up one order.
  };

  explicit Trace(Purpose purpose = Purpose::staging);
  ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  /// The innermost trace of this thread, or null.
  static Trace* current();
  /// How many times what is now recorded will be differentiated.
  static int derivative_order() { return current() ? current()->order_ : 0; }

  /// Whether what is now computed has values, as it has outside all traces and under a derivative alone.
  static bool has_values() { return !current() || current()->has_values_; }
  /// Whether what is now recorded is in a placed region, where all kinds of memory mix.
  static bool in_region() { return current() && current()->in_region_; }

  /// The device of the arguments that the outermost trace was called with, or null if none was put on one.
  static const DeviceState* device();

  /// Tracers for the program's inputs. `values`, if given, are what they stand for.
  Arrays inputs(const Types& types, const Arrays& values = {});
  Arrays record(const Operation& op, std::span<const Array> operands);
  Closure finish(const Arrays& outputs);

  /// `x` as an array with elements. Outside all staging a tracer has a value, which is computed when first asked for.
  static Array value_of(const Array& x);
  static bool has_value(const Array& x);
  /// Whether an enclosing transform may take a derivative through `x`.
  static bool has_derivative(const Array& x);
  /// `work()`, whose operations run whatever is being traced.
  static Array untraced(FunctionRef<Array()> work);
  /// Whether `x` is a tracer of the current trace.
  static bool is_own(const Array& x) { return current() && owner_of(x) == current(); }
  /// Whether the current trace used its tracer `source` for any of the results.
  static bool is_computed_from(const Arrays& results, const Array& source);
  /// The line that made a tracer of a live trace.
  static SourceLocation origin_of(const Array& x);
  [[noreturn]] static void fail_outside_trace(const Array& tracer);

 private:
  /// The trace of this thread that a tracer belongs to, or null.
  static Trace* owner_of(const Array& x);
  Array tracer(Var var) const;
  Var var_of(const Array& x);
  Var cast(Var var, Varying axes);
  Arrays add(const Operation& op, Vars vars, std::span<const Array> operands);
  Array evaluate(Var var);

  Trace* outer_;
  std::shared_ptr<TraceRecord> record_;
  int depth_;
  int order_;
  bool has_values_;
  bool runs_constants_;
  bool in_region_;
  const DeviceState* device_ = nullptr;
  ProgramBuilder builder_;
  Vars arguments_;
  Vars captured_vars_;
  Arrays captured_;
  std::unordered_map<const ArrayData*, Var> captured_index_;
  std::unordered_map<Var, Array> values_;
  std::map<std::pair<Var, MeshAxes>, Var> casts_;
};

/// The program of one of Ramie's own functions, which captures nothing.
ProgramPtr trace_program(const Types& inputs, FunctionRef<Arrays(const Arrays&)> f);

/// Calls the user's function, so that errors in it name the user's lines, and no write to a variable is lost.
Tree call_user(Function f, Tree arguments, const Arrays& values = {});

struct Traced {
  Closure closure;
  Structure result;
};

/// Traces the user's function on arguments of these types.
Traced trace_function(Function f, const Structure& arguments, const Types& types,
                      Trace::Purpose purpose = Trace::Purpose::staging, const Arrays& values = {});

}  // namespace ramie::detail
