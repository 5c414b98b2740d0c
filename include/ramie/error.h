#pragma once

#include <stdexcept>

namespace ramie {

/// A line of the user's program. As a defaulted parameter, it is the line of the call.
struct SourceLocation {
  const char* file;
  int line;

  constexpr SourceLocation(const char* file_name = __builtin_FILE(), int line_number = __builtin_LINE())
      : file(file_name), line(line_number) {}
};

/// A mistake in how Ramie was called. The message gives the line, the operation and the transforms around it.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An index or an axis is out of range.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// An integer does not fit in its dtype.
class OverflowError : public Error {
 public:
  using Error::Error;
};

/// A traced value was read, or was used outside its trace.
class TracerError : public Error {
 public:
  using Error::Error;
};

/// An operation made a NaN, and the setting `debug_nans` is on.
class NanError : public Error {
 public:
  using Error::Error;
};

/// An array is too large to allocate.
class OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// One of Ramie's own invariants is broken: a bug to report, not the caller's fault.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace ramie
