#pragma once

#include <cstddef>
#include <cstdint>

// The layout of the part of XLA's foreign function interface that Ramie uses, so that the package builds without
// jaxlib. A test compares it with jaxlib's own header.

namespace ramie::xla {

/// Every record begins so.
struct Header {
  std::size_t size;
  const struct Extension* extension = nullptr;
};

struct Version {
  Header header = {sizeof(Version)};
  int major = 0, minor = 3;
};

using TypeId = std::int64_t;

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
  TypeId state_type;
};

/// In a call's frame, it asks for the handler's metadata instead.
struct Extension {
  static constexpr int kMetadata = 1;
  std::size_t size;
  int type;
  const Extension* next;
  Metadata* metadata;
};

struct Failure;
struct Context;

struct CreateFailure {
  Header header = {offsetof(CreateFailure, code) + sizeof(int)};
  const char* message;
  int code = 13;  ///< INTERNAL, as for an exception in a callback.
};

struct TypeInfo {
  Header header = {sizeof(TypeInfo)};
  void (*destroy)(void*);
};

struct RegisterType {
  Header header = {sizeof(RegisterType)};
  const char* name;
  std::size_t name_size;
  TypeId* id;
  const TypeInfo* info;
};

enum class Stage : int { instantiate = 0, execute = 3 };  // NOLINT(performance-enum-size): that is XLA's.

/// For setting and for getting.
struct State {
  Header header = {sizeof(State)};
  Context* context;
  Stage stage = Stage::instantiate;
  TypeId* type;
  void* state = nullptr;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Failure* (*create_failure)(CreateFailure*);
  void* unused[4];  // NOLINT(*-avoid-c-arrays)
  Failure* (*register_type)(RegisterType*);
  void* also_unused;
  Failure* (*set_state)(State*);
  Failure* (*get_state)(State*);
};

struct Buffer {
  Header header;
  int dtype;
  void* data;
};

struct Buffers {
  Header header;
  std::int64_t count;
  const int* kinds;
  Buffer* const* items;
};

struct Scalar {
  int dtype;
  const void* value;
};

struct Attributes {
  Header header;
  std::int64_t count;
  const int* kinds;
  const void* names;
  const Scalar* const* items;
};

struct Frame {
  Header header;
  const Api* api;
  Context* context;
  Stage stage;
  Buffers operands, results;
  Attributes attributes;
};

}  // namespace ramie::xla
