#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ramie/detail/function_ref.h"

// The layouts of Arrow's C data interface, under the guards that its specification asks for.

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE
struct ArrowSchema {
  const char *format, *name, *metadata;
  std::int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE
struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
#endif

namespace ramie::detail {

/// One of those three, which is released with this.
template <class T>
struct OwnedArrow : T {
  OwnedArrow() : T() {}
  OwnedArrow(const OwnedArrow&) = delete;
  OwnedArrow& operator=(const OwnedArrow&) = delete;
  ~OwnedArrow() {
    if (this->release) this->release(this);
  }
};

/// A file that Arrow's own library reads. What is wrong with it is an `ArrowFile::Fault`.
class ArrowFile {
 public:
  enum class Kind : unsigned char { parquet, ipc_file, ipc_stream };
  struct Fault : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  using TakeBatch = FunctionRef<void(const ArrowSchema&, const ArrowArray&)>;

  virtual ~ArrowFile() = default;
  virtual void export_schema(ArrowSchema* schema) = 0;
  /// The rows of each of Parquet's row groups. The other kinds are one group, of -1 rows.
  virtual std::vector<std::int64_t> groups() = 0;
  /// Some columns of a group, which ascend, a batch at a time.
  virtual void read(int group, std::span<const int> columns, TakeBatch take) = 0;
};

/// The interface of the plug-in `arrow`, which throws `Error` if it cannot be loaded.
using OpenArrowFile = std::unique_ptr<ArrowFile> (*)(const std::string& path, ArrowFile::Kind kind);
OpenArrowFile arrow_plug_in();

}  // namespace ramie::detail
