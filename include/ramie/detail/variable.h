#pragma once

#include <cstdint>
#include <string>

#include "ramie/array.h"
#include "ramie/detail/function_ref.h"
#include "ramie/detail/structure.h"

namespace ramie::detail {

/// Names one run of a user's function under a transform.
using CallId = std::uint64_t;
/// The innermost one of this thread, or 0.
CallId current_call();

/// What decides whether a write to a variable could be lost.
struct Origin {
  CallId born = current_call();  ///< Where this very object came to be.
  CallId made = current_call();  ///< Where it, or what it is a copy of, was first made. 0 if it came out of a tree.
};

const LabelPtr& param_label();
/// `value` as a variable holds it: never weak, so that a write does not change its type.
Array as_stored(const Array& value, const Array& before, SourceLocation where);
/// Throws if a write would give a `Param` another shape or dtype, as weights in another layout would.
void require_same_type(const Label& label, const Array& before, const Array& after, FunctionRef<std::string()> path,
                       SourceLocation where);
/// Throws if the variable may not be written now, and else notes the write. `path` is empty if it is not known.
void note_write(const Label& label, Origin origin, const Array& before, const Array& after,
                FunctionRef<std::string()> path, SourceLocation where);

/// An array that a module owns, and that a call of the module may replace. It may also be empty.
class Variable : public Array {
 public:
  Variable(const Variable& other) : Array(other) { take_rest(other); }
  Variable(Variable&& other) noexcept : Array(std::move(other)) { take_rest(other); }
  Variable& operator=(Variable other) & noexcept {
    take_rest(other);
    static_cast<Array&>(*this) = std::move(other);
    return *this;
  }
  ~Variable() = default;

  bool empty() const { return empty_; }
  nn::Role role() const { return label_->role; }
  const std::string& collection() const { return label_->collection; }
  bool frozen() const { return label_->frozen; }

  void operator+=(const Operand& x);
  void operator-=(const Operand& x);
  void operator*=(const Operand& x);
  void operator/=(const Operand& x);

  explicit Variable(LabelPtr label = param_label()) : label_(std::move(label)) {}
  Variable(LabelPtr label, const Operand& value)
      : Array(as_stored(value, {}, value.where)), label_(std::move(label)), empty_(false) {}

 protected:
  void write(const Operand& value, FunctionRef<std::string()> path = [] { return std::string(); });

 private:
  friend struct VariableAccess;

  void take_rest(const Variable& other) {
    label_ = other.label_;
    empty_ = other.empty_;
    origin_.made = other.origin_.made;
  }

  LabelPtr label_;
  bool empty_ = true;  ///< Not the same as having no value: it stays false when a call takes the array.
  Origin origin_;
};

/// What `Param` and `State` must not inherit.
struct VariableAccess {
  static const LabelPtr& label(const Variable& x) { return x.label_; }
  static void relabel(Variable& x, LabelPtr label) { x.label_ = std::move(label); }
  static void write(Variable& x, const Operand& value, FunctionRef<std::string()> path) { x.write(value, path); }

  /// Makes it what a tree held. No array makes it empty.
  static void restore(Variable& x, LabelPtr label, Array value) {
    x = Variable(std::move(label));
    x.origin_.made = 0;
    x.empty_ = !value.defined();
    static_cast<Array&>(x) = std::move(value);
  }
};

}  // namespace ramie::detail
