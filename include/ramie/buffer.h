#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ramie/device.h"

namespace ramie {

namespace detail {
struct BufferAccess;
}

/// Mutable memory at a fixed address. It is a handle: copies are the same buffer. Reads and writes take effect in the
/// order in which they were issued, on whichever queues.
///
/// It serves wherever an array does. Jitted functions and backward ops read it where it lies, at each call; anything
/// else works on a copy, so no array ever changes.
class Buffer {
 public:
  /// It starts as zeros.
  Buffer(const Shape& shape, DType dtype, std::optional<Device> device = {}, SourceLocation where = {});

  const Shape& shape() const { return cell_.shape(); }
  DType dtype() const { return cell_.dtype(); }
  Device device(SourceLocation where = {}) const { return cell_.device(where); }
  /// Whether the two are the same buffer.
  bool is(const Buffer& other) const;

  /// Queues a write of an array of this shape, or of one number to every element. Floats are rounded to the dtype. In a
  /// jitted function the write happens at each call.
  void write(const Operand& value) const;
  /// The same from the caller's memory, which is free again when this returns.
  template <std::ranges::contiguous_range Range>
  void write(const Range& values, SourceLocation where = {}) const {
    write({borrow(std::span(values), shape(), where), where});
  }

  /// Queues a copy of the elements.
  operator Array() const;
  /// Waits for the writes issued so far, and gives a copy. It uses no queue.
  Array read(SourceLocation where = {}) const;

 private:
  friend struct detail::BufferAccess;
  explicit Buffer(Array cell) : cell_(std::move(cell)) {}

  Array cell_;  ///< Never given out, since its elements change.
};

/// Waits for the writes issued so far, and throws if the last failed.
void block_until_ready(const Buffer& buffer, SourceLocation where = {});

/// Either of the two, or a plain number, with nothing copied.
class ArrayOrBuffer {
 public:
  ArrayOrBuffer(Array array) : held_(std::move(array)), kind_(Kind::array) {}
  ArrayOrBuffer(const Buffer& buffer);
  template <Number T>
  ArrayOrBuffer(T number) : held_(number), kind_(Kind::number) {}

  const Shape& shape() const { return held_.shape(); }
  DType dtype() const { return held_.dtype(); }
  /// The buffer, if it is one.
  std::optional<Buffer> buffer() const;
  /// The array, or a copy of the buffer.
  operator Array() const;

 private:
  friend struct detail::BufferAccess;
  enum class Kind : unsigned char { array, buffer, number };

  Array held_;
  Kind kind_;
};

}  // namespace ramie
