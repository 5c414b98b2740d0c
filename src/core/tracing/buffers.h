#pragma once

#include "core/tracing/trace.h"
#include "ramie/buffer.h"

// A buffer's cell is an array on its storage or, for one that was passed to a function being traced, a tracer.

namespace ramie::detail {

struct BufferAccess {
  static const Array& cell(const Buffer& buffer) { return buffer.cell_; }
  static Buffer wrap(Array cell) { return Buffer(std::move(cell)); }

  /// The array, or the buffer's cell.
  static const Array& held(const ArrayOrBuffer& x) { return x.held_; }
  static bool is_number(const ArrayOrBuffer& x) { return x.kind_ == ArrayOrBuffer::Kind::number; }
};

/// The buffer's elements at this point: a copy, or a tracer.
Array read_buffer(const Array& cell);
/// `value` has the buffer's type.
void write_buffer(const Array& cell, const Array& value);

/// While it lives, it turns what the current trace does to buffers into values: each buffer is one more input, a read
/// gives the last value written, and the last of all is one more result. So no transform or pass meets a buffer.
class BufferLog {
 public:
  struct Use {
    Array cell;
    Array input;
    Array written = {};
    bool reads_input = false;
  };

  /// The buffers that the function is passed.
  explicit BufferLog(const Arrays& cells);
  ~BufferLog();
  BufferLog(const BufferLog&) = delete;
  BufferLog& operator=(const BufferLog&) = delete;

  /// Those, and then the ones that it captures. Where two are the same buffer, only the first is used.
  const std::vector<Use>& uses() const { return uses_; }

 private:
  friend Array read_buffer(const Array& cell);
  friend void write_buffer(const Array& cell, const Array& value);

  void add(const Array& cell) { uses_.push_back({cell, trace_.inputs({type_of(cell)})[0]}); }
  Use& use_of(const Array& cell);

  Trace& trace_ = *Trace::current();
  BufferLog* outer_;
  size_t passed_;
  std::vector<Use> uses_;
};

}  // namespace ramie::detail
