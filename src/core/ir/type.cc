#include "core/ir/type.h"

#include "core/base/error.h"
#include "core/ir/extension.h"

namespace ramie::detail {

Type packed(Type type) {
  if (type.dtype == complex128) type.shape.push_back(2);
  type.dtype = type.dtype == complex128                            ? float64
               : type.dtype == complex64 || type.dtype == prng_key ? uint64
                                                                   : type.dtype;
  return type;
}

Type unpacked(Type type, DType own) {
  if (own == complex128) type.shape.pop_back();
  type.dtype = own;
  return type;
}

Types all_in(MemoryKind memory, Types types) {
  for (Type& type : types) type.placement.memory = memory;
  return types;
}

std::string to_string(const Type& type) {
  std::string text = type.resource ? type.resource->to_string() : std::string(short_name(type.dtype));
  if (!type.resource || type.rank() > 0) text += to_string(type.shape);
  if (const MeshData* mesh = type.varying().mesh)
    text += fmt::format("{{{}}}", mesh->names_of(mesh->axes_in(type.varying())));
  return type.on_host() ? text + "@host" : text;
}

void fail_not_array(const Type& handle) {
  fail("{}", handle.resource->explain(Resource::Misuse::as_array, to_string(handle)));
}

void check_size(const Type& type) {
  // Zeros are skipped, so that no stride overflows even in an empty array.
  auto bytes = static_cast<double>(itemsize(type.dtype));
  for (const int64_t size : type.shape) {
    if (size < 0) fail("{} has a negative size", to_string(type));
    if (size > 0) bytes *= static_cast<double>(size);
  }
  if (bytes >= 0x1p62) fail<OutOfMemoryError>("{} is too large: it would take {:.3g} bytes", to_string(type), bytes);
}

}  // namespace ramie::detail
