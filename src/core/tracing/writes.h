#pragma once

#include "core/tracing/slots.h"
#include "ramie/detail/variable.h"

namespace ramie::detail {

/// While it lives, it notes what the user's function writes to the variables that came from outside. The function has
/// only copies of those, so a write that it does not return is lost.
class WriteLog {
 public:
  explicit WriteLog(Tree arguments);
  ~WriteLog();
  WriteLog(const WriteLog&) = delete;
  WriteLog& operator=(const WriteLog&) = delete;

  CallId id() const { return id_; }

  void note(const Label& label, const Array& before, const Array& after);
  void require_returned(const Tree& result) const;
  /// Throws if two streams of one argument that were both drawn from have one key. `values` are the arguments' leaves.
  void require_distinct_streams(const Arrays& values) const;

 private:
  /// All the writes to one variable.
  struct Change {
    Label label;
    Array first, last;
  };

  bool is_returned(const Change& change, const Tree& result) const;
  /// The argument's variable that it began from, perhaps through copies and casts, or null.
  const Slot* source_of(const Change& change, const Slots& arguments) const;

  WriteLog* outer_;
  CallId id_;
  Tree arguments_;
  std::vector<Change> changes_;
};

/// Calls `f`, and throws if a write to a variable would be lost. `values`, if known, are what the tracers stand for.
Tree call_keeping_writes(Function f, Tree arguments, const Arrays& values = {});
/// For a trace that only inspects `f`, and so loses nothing.
Tree call_dropping_writes(Function f, Tree arguments);

}  // namespace ramie::detail
