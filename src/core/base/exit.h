#pragma once

// Ramie may be called while the process exits: by another thread, or from the destructor of a global. So none of its
// statics, nor LLVM's, is ever destroyed. Those of other libraries are, and this keeps us out of them by then.

namespace ramie::detail {

/// Whether the main thread has begun to exit.
bool is_exiting();

/// Holds up the exit while it lives, for a call into another library.
class LibraryCall {
 public:
  LibraryCall();
  ~LibraryCall();
  LibraryCall(const LibraryCall&) = delete;
  LibraryCall& operator=(const LibraryCall&) = delete;

  /// False if it is too late, and that library's statics may be gone.
  bool is_safe() const { return is_safe_; }

 private:
  bool is_safe_;
};

}  // namespace ramie::detail
