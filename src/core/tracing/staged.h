#pragma once

#include "core/tracing/callable.h"
#include "core/tracing/named_axes.h"
#include "core/tracing/trace.h"
#include "ramie/detail/interop.h"

namespace ramie::detail {

/// Takes the cells of the buffers among the static values, and leaves a mark for each that is equal to any other.
Arrays take_buffers(Structure& arguments);

/// A user's function, traced once to be called many times, with the whole of the key that it was made for.
class Staged {
 public:
  /// `buffers` came out of the arguments. If `has_targets`, the results can go into buffers that each call names.
  Staged(Function f, const Tree& given, const Arrays& buffers, bool has_targets = false);

  /// Whether it is good for these, in a structure that the caller has compared.
  bool serves(const Arrays& leaves, const Arrays& buffers) const;
  /// A trace that captured tracers is good only while their own trace lasts.
  bool lasts() const;
  /// Throws unless a new trace of the function is the same.
  void require_fresh(Function f, const Tree& given, const Arrays& buffers) const;
  /// Why an earlier trace does not serve for this one's arguments.
  std::string describe_change(const Staged& before) const;

  /// Runs it or, under a trace, records a call. See `Callable` for the last two. More leaves may be appended.
  Arrays operator()(Arrays& leaves, const Arrays& buffers, const Mask& donated = {}, const Arrays& targets = {}) const;

  const Structure& arguments() const { return arguments_; }
  const Types& types() const { return types_; }
  const Structure& result() const { return traced_.result; }
  const Closure& closure() const { return traced_.closure; }
  bool uses_buffers() const { return !read_.empty(); }
  const Program& program() const { return *traced_.closure.program; }
  std::shared_ptr<const Executable> executable_for(const Arrays& leaves) const {
    return callable_.executable_for(traced_.closure.captured, leaves);
  }

 private:
  Traced trace(Function f, const Arrays& values, const Arrays& buffers);

  Structure arguments_;
  Types types_;
  bool enable_x64_;
  std::int64_t default_mesh_ = default_mesh_id();
  int derivative_order_ = Trace::derivative_order();
  bool in_region_ = Trace::in_region();
  std::string named_axes_{NamedAxes::key()};
  bool has_targets_;

  Types buffer_types_;
  Arrays captured_buffers_;
  /// For the buffers passed and then those captured: the first that is the same, and what is done to each.
  Shape aliases_;
  Mask read_, written_;

  Traced traced_;
  Callable callable_;
};

}  // namespace ramie::detail
