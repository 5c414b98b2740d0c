#include "ramie/array.h"

#include <ostream>

#include "core/eager/kernels.h"
#include "core/ir/type_rules.h"
#include "core/tracing/array_data.h"
#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/path.h"
#include "core/tracing/sharded.h"
#include "core/tracing/trace.h"
#include "ramie/detail/interop.h"
#include "ramie/device.h"
#include "runtime/format.h"

namespace ramie {
namespace detail {
namespace {

Type host_type(HostData data, const Shape* shape) {
  Type type{data.dtype, shape ? *shape : Shape{static_cast<int64_t>(data.count)}};
  check_size(type);
  if (type.size() != static_cast<int64_t>(data.count)) fail("{} elements do not fill {}", data.count, to_string(type));
  return type;
}

DType weak_dtype_for(Scalar number) {
  if (number.dtype == bool_) return bool_;
  if (is_inexact(number.dtype)) return is_complex(number.dtype) ? default_complex() : default_float();
  return number.fits(default_int()) ? default_int() : number.fits(int64) ? int64 : uint64;
}

}  // namespace

Types types_of(const Arrays& arrays) {
  Types types;
  types.reserve(arrays.size());
  for (const Array& x : arrays) types.push_back(type_of(x));
  return types;
}

Array make_stored(Type&& type, StoragePtr storage) {
  auto data = make_recycled<ArrayData>(std::move(type));
  data->shards.push_back(std::move(storage));
  return ArrayAccess::wrap(std::move(data));
}

Array make_literal(Scalar exact, DType dtype, bool weak) {
  auto data = make_recycled<ArrayData>(Type{dtype, {}, weak});
  const Scalar element = exact.cast(dtype);
  data->literal = {element, weak ? exact : element};
  return ArrayAccess::wrap(std::move(data));
}

void require_untraced(const Array& x) {
  if (is_tracer(x)) {
    fail<TracerError>(
        "a matrix of plain numbers cannot hold a traced {}; make Array its scalar, as in "
        "Eigen::Vector3<Array>, or template the struct or the function on its scalar",
        type_name(x));
  }
}

Array make_placeholder(Type type) {
  check_size(type);
  return ArrayAccess::wrap(make_recycled<ArrayData>(std::move(type)));
}

Elements read(const Array& x) {
  if (type_of(x).resource) fail_not_array(type_of(x));
  Array value = assembled(Trace::value_of(x));
  const ArrayData& data = data_of(value);
  if (data.literal) return {std::move(value), {const_cast<std::uint64_t*>(&data.literal->element.bits), &data.type}};
  Storage::Pin pin(*storage_of(value));
  const std::byte* elements = storage_of(value)->read();
  return {std::move(value), {const_cast<std::byte*>(elements), &data.type}, std::move(pin)};
}

const void* export_elements(const Array& x, SourceLocation where) {
  const Scope scope("read", where);
  const Elements elements = read(assembled_to_last(Trace::value_of(x)));
  for (const StoragePtr& shard : data_of(elements.value).shards) shard->mark_exported();
  return elements.tensor.data;
}

const void* export_device_elements(const Array& x, SourceLocation where) {
  const Scope scope("read", where);
  if (type_of(x).resource) fail_not_array(type_of(x));
  const StoragePtr& storage = storage_of(x);
  storage->wait();
  storage->mark_exported();
  return storage->memory()->data();
}

Array share_with_device(const HostView& view, std::shared_ptr<const void> owner, std::uintptr_t stream,
                        SourceLocation where) {
  const Scope scope("array", where);
  Type type{view.dtype, view.shape};
  check_size(type);
  for (const Device device : devices("cuda", where)) {
    if (type.size() == 0)
      return detail::device_put(copy_from_host({view.dtype, nullptr, 0}, &view.shape, where), device, where);
    if (!state_of(device).backend().adopts(view.elements, stream)) continue;
    const auto storage = std::make_shared<Storage>(
        state_of(device), std::make_shared<Lease>(view.elements, type.bytes(), std::move(owner)));
    storage->committed = true;
    return make_stored(std::move(type), storage);
  }
  fail("this array's memory is on none of the CUDA devices");
}

Array copy_from_host(HostData data, const Shape* shape, SourceLocation where) {
  const Scope scope("array", where);
  Type type = host_type(data, shape);
  StoragePtr storage = Storage::allocate(default_device(), type.bytes());
  std::copy_n(static_cast<const std::byte*>(data.elements), type.bytes(), storage->memory()->data());
  if (type.dtype == bool_) normalize_bools({storage->memory()->data(), type.bytes()});
  return make_stored(std::move(type), std::move(storage));
}

Array share_with_host(HostData data, std::shared_ptr<const void> owner, const Shape* shape, SourceLocation where) {
  if (data.count == 0) return copy_from_host(data, shape, where);
  const Scope scope("array", where);
  Type type = host_type(data, shape);
  auto memory = std::make_shared<Lease>(data.elements, type.bytes(), std::move(owner));
  return make_stored(std::move(type), std::make_shared<Storage>(default_device(), std::move(memory)));
}

}  // namespace detail

using namespace detail;

Array::Array(DType number_dtype, const void* number) {
  const Scalar exact = Scalar::load(number_dtype, number);
  *this = make_literal(exact, weak_dtype_for(exact), number_dtype != bool_);
}

DType Array::dtype() const { return type_of(*this).dtype; }
bool Array::weak() const { return type_of(*this).weak; }
std::string_view Array::memory_kind() const { return name_of(type_of(*this).placement.memory); }
const Shape& Array::shape() const { return type_of(*this).shape; }
int64_t Array::size() const { return type_of(*this).size(); }

int64_t Array::shape(int64_t axis, SourceLocation where) const {
  const Scope scope("shape", where);
  return shape()[normalize_axis(axis, ndim())];
}

Device Array::device(SourceLocation where) const {
  const Scope scope("device", where);
  const Array value = Trace::value_of(*this);
  if (is_sharded(value)) fail("{} is on a mesh, not on one device; ask for its sharding", type_name(value));
  return device_of(data_of(value).literal ? default_device() : storage_of(value)->device().place(MemoryKind::device));
}

void Array::copy_to(DType dtype, void* target, int64_t count, SourceLocation where) const {
  const Scope scope(count == 1 ? "item" : "to_vector", where);
  if (size() != count) fail("needs an array of one element, not {}", type_name(*this));
  if (this->dtype() == prng_key) fail("keys are no numbers; random::key_data gives their words");
  if (is_complex(this->dtype()) && !is_complex(dtype) && dtype != bool_)
    fail("{} would lose its imaginary part as {}; take real or abs", type_name(*this), name_of(dtype));
  if (is_complex(this->dtype()) || is_complex(dtype)) {
    const Array value = read(*this).value;
    const Elements own = read(Trace::untraced([&] { return convert(value, {dtype, false}); }));
    return void(std::copy_n(own.tensor.as<std::byte>(), own.tensor.type->bytes(), static_cast<std::byte*>(target)));
  }
  const Elements elements = read(*this);
  const Type converted{dtype, shape()};
  cpu::run_eagerly({Primitive::convert}, Tensors{elements.tensor, {target, &converted}});
}

const void* Array::export_data(DType dtype, SourceLocation where) const {
  const Scope scope("span", where);
  if (dtype != this->dtype()) fail("cannot view {} as {}; to_vector converts", type_name(*this), name_of(dtype));
  return export_elements(*this, where);
}

Array::operator bool() const {
  // A conversion has no line of its own, but the comparison that made a tracer is nearly always on the same one.
  const Scope scope("bool", Trace::origin_of(*this));
  if (size() != 1) fail("the truth of {} is ambiguous; use any or all", type_name(*this));
  const std::optional<bool> chosen = Path::decide(*this);
  return chosen ? *chosen : item<bool>();
}

Borrowed::~Borrowed() {
  static_cast<Array&>(*this) = {};
  const StoragePtr& storage = storage_of(loan_);
  if (ArrayAccess::handle(loan_).use_count() > 1 || storage.use_count() > 1) storage->end_loan();
}

std::string to_string(const Array& x) {
  if (!x.defined()) return "an array with no value";
  std::string type = type_name(x);
  if (type_of(x).resource) return type;
  if (!Trace::has_value(x)) return (is_tracer(x) ? "traced " : "placeholder ") + type;
  return type + " " + format_elements(read(x).tensor, type.size() + 1);
}

std::ostream& operator<<(std::ostream& out, const Array& x) { return out << to_string(x); }
std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }
std::ostream& detail::operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

/// For the debuggers' printers. It computes nothing, so a traced array shows its type alone.
extern "C" const char* ramie_describe(const Array* x) noexcept {
  thread_local std::string text;
  try {
    text = x->defined() && is_tracer(*x) ? "traced " + type_name(*x) : to_string(*x);
  } catch (const std::exception& error) {
    text = error.what();
  }
  return text.c_str();
}

}  // namespace ramie
