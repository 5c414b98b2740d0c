#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ramie/detail/access.h"
#include "ramie/detail/matrix.h"
#include "ramie/dtype.h"
#include "ramie/error.h"
#include "ramie/shape.h"

// C++20 reads `m[0, 1]` as `m[1]`. Write `m[{0, 1}]`.
#if defined(__clang__)
#pragma clang diagnostic error "-Wdeprecated-comma-subscript"
#else
#pragma GCC diagnostic error "-Wcomma-subscript"
#endif

namespace ramie {

class ArrayOrBuffer;
class Buffer;
class Device;
class Indices;
class Selection;

namespace detail {
struct ArrayData;
struct ArrayAccess;
template <class T>
concept ReadsAsArray = std::same_as<T, Buffer> || std::same_as<T, ArrayOrBuffer>;
}  // namespace detail

/// An immutable array of any rank and dtype. It is a handle: copying one copies no elements.
class Array {
 public:
  /// An array with no value yet. It can only be assigned to.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) = default;
  ~Array() = default;
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;
  Array& operator=(const Array&) && = delete;  // Arrays are immutable: for x[0] = 1, write x = x.at(0).set(1).

  /// A plain number. It is weakly typed: in `x * 0.1` it takes the dtype of `x`, and is rounded only then.
  template <class T>
    requires Number<T> || Complex<T>
  Array(T number) : Array(dtype_of<T>, &number) {}

  bool defined() const { return data_ != nullptr; }
  DType dtype() const;
  bool weak() const;
  const Shape& shape() const;
  /// The size of one axis, which may count from the end.
  std::int64_t shape(std::int64_t axis, SourceLocation where = {}) const;
  std::int64_t ndim() const { return std::ssize(shape()); }
  std::int64_t size() const;
  Device device(SourceLocation where = {}) const;
  /// "device", or "host" for the memory of the host beside that device.
  std::string_view memory_kind() const;

  /// The one element, converted to T. Like the other ways to read, it waits for the work that makes the array.
  template <Element T>
  T item(SourceLocation where = {}) const {
    T value;
    copy_to(dtype_of<T>, &value, 1, where);
    return value;
  }

  /// The elements in row-major order, converted to T.
  template <Element T>
  std::vector<T> to_vector(SourceLocation where = {}) const {
    if constexpr (std::same_as<T, bool>) {
      const auto flags = std::make_unique<bool[]>(size());
      copy_to(bool_, flags.get(), size(), where);
      return std::vector<bool>(flags.get(), flags.get() + size());
    } else {
      std::vector<T> values(size());
      copy_to(dtype_of<T>, values.data(), size(), where);
      return values;
    }
  }

  /// The elements themselves, valid while this array lives. T must be the element type.
  template <Element T>
  std::span<const T> span(SourceLocation where = {}) const& {
    return {static_cast<const T*>(export_data(dtype_of<T>, where)), static_cast<std::size_t>(size())};
  }
  template <Element T>
  std::span<const T> span() const&& = delete;

  /// The truth of the one element, as in `if (x > 0)`.
  explicit operator bool() const;
  /// For code that was written for doubles, as in `return depth > 0;`. It gives no other number.
  template <std::same_as<bool> Truth>
  operator Truth() const {
    return operator bool();
  }
  /// A copy as one of Eigen's matrices or quaternions, whose shape it must have.
  template <detail::EigenObject T>
  operator T() const {
    return detail::EigenLeaf<T>::from_array(*this);
  }

  /// NumPy's indexing: `x[0]`, `x[rows]`, `x[{ellipsis, Slice{.step = 2}}]`. Out of range, a plain number is an error,
  /// and an array is clamped.
  Array operator[](const Indices& indices) const;
  /// The same elements, to read or update: `x.at({0, columns}).add(1)`.
  Selection at(const Indices& indices) const;

  Array astype(DType dtype, SourceLocation where = {}) const;
  Array reshape(const Shape& shape, SourceLocation where = {}) const;

 private:
  friend struct detail::ArrayAccess;

  Array(DType number_dtype, const void* number);
  void copy_to(DType dtype, void* target, std::int64_t count, SourceLocation where) const;
  const void* export_data(DType dtype, SourceLocation where) const;

  std::shared_ptr<const detail::ArrayData> data_;
};

/// The parameter type of the operations: an array, a buffer or a number, with the line on which it was passed.
class Operand : public Array {
 public:
  Operand(Array array, SourceLocation line = {}) : Array(std::move(array)), where(line) {}
  template <class T>
    requires Number<T> || Complex<T>
  Operand(T number, SourceLocation line = {}) : Array(number), where(line) {}
  template <detail::ReadsAsArray T>
  Operand(const T& buffer, SourceLocation line = {}) : Array(buffer.operator Array()), where(line) {}

  SourceLocation where;
};

namespace detail {

using Arrays = SmallVector<Array, 4>;

struct HostData {
  DType dtype;
  const void* elements;
  std::size_t count;
};

/// With no shape, these give one axis.
Array copy_from_host(HostData data, const Shape* shape, SourceLocation where);
Array share_with_host(HostData data, std::shared_ptr<const void> owner, const Shape* shape, SourceLocation where);

template <Element T>
Array from_vector(std::vector<T> values, const Shape* shape, SourceLocation where) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return copy_from_host({bool_, bytes.data(), bytes.size()}, shape, where);
  } else {
    const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    return share_with_host({dtype_of<T>, owner->data(), owner->size()}, owner, shape, where);
  }
}

}  // namespace detail

/// An array of these elements, in row-major order, with their dtype. A vector that is moved in is not copied.
template <Element T>
Array array(std::vector<T> values, const Shape& shape, SourceLocation where = {}) {
  return detail::from_vector(std::move(values), &shape, where);
}
template <Element T>
Array array(std::vector<T> values) {
  return detail::from_vector(std::move(values), nullptr, {});
}
template <class T, std::size_t N>
Array array(std::span<T, N> values, const Shape& shape, SourceLocation where = {}) {
  return detail::copy_from_host({dtype_of<std::remove_const_t<T>>, values.data(), values.size()}, &shape, where);
}
template <class T, std::size_t N>
Array array(std::span<T, N> values) {
  return array(values, {std::ssize(values)});
}
template <Element T>
Array array(std::initializer_list<T> values, const Shape& shape, SourceLocation where = {}) {
  return array(std::span(values), shape, where);
}
template <Element T>
Array array(std::initializer_list<T> values) {
  return array(std::span(values));
}

/// An array that reads the caller's memory, which must stay alive and unchanged while this object does. If other arrays
/// or traces still share the elements when it ends, they get a copy.
class Borrowed : public Array {
 public:
  ~Borrowed();
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

 private:
  friend struct detail::Access;
  explicit Borrowed(const Array& loan) : Array(loan), loan_(loan) {}

  Array loan_;  ///< Still there if the array is moved from.
};

/// Keep the result as `auto`: an `Array` made from it outlives it, and so is a copy.
template <class T, std::size_t N>
Borrowed borrow(std::span<T, N> values, const Shape& shape, SourceLocation where = {}) {
  return detail::Access::make<Borrowed>(detail::share_with_host(
      {dtype_of<std::remove_const_t<T>>, values.data(), values.size()}, nullptr, &shape, where));
}

/// The type and the elements, as in `f32[3] [1, 2, 3]`. A traced array shows its type alone.
std::string to_string(const Array& x);
std::ostream& operator<<(std::ostream& out, const Array& x);

}  // namespace ramie
