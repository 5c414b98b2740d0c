#include "core/tracing/buffers.h"

#include "core/tracing/devices.h"
#include "core/tracing/dispatch.h"
#include "core/tracing/places.h"
#include "core/tracing/sharded.h"
#include "runtime/job.h"

namespace ramie {
namespace detail {
namespace {

thread_local BufferLog* innermost_buffer_log = nullptr;

}  // namespace

BufferLog::BufferLog(const Arrays& cells) : outer_(innermost_buffer_log), passed_(cells.size()) {
  for (const Array& cell : cells) add(cell);
  innermost_buffer_log = this;
}

BufferLog::~BufferLog() { innermost_buffer_log = outer_; }

BufferLog::Use& BufferLog::use_of(const Array& cell) {
  const auto find = [&](size_t first, Array Use::* field, const Array& wanted) {
    return std::find_if(uses_.begin() + static_cast<int64_t>(first), uses_.end(),
                        [&](const Use& use) { return is_same(use.*field, wanted); });
  };
  if (const auto passed = find(0, &Use::input, cell); passed != uses_.end()) return *find(0, &Use::cell, passed->cell);
  if (find(passed_, &Use::cell, cell) == uses_.end()) add(cell);
  return *find(0, &Use::cell, cell);
}

Array read_buffer(const Array& cell) {
  if (!innermost_buffer_log) return make_stored(Type(type_of(cell)), Site({&cell, 1}).copy_of(cell));
  BufferLog::Use& use = innermost_buffer_log->use_of(cell);
  if (use.written.defined()) return use.written;
  use.reads_input = true;
  return use.input;
}

void write_buffer(const Array& cell, const Array& value) {
  if (innermost_buffer_log && &innermost_buffer_log->trace_ == Trace::current()) {
    const Array on_device = moved(value, MemoryKind::device);
    innermost_buffer_log->use_of(cell).written = on_device;
  } else if (Trace::current()) {
    fail("of the transforms only jit can write a buffer; return the value, and write it outside the others");
  } else {
    const Array whole = assembled(value);
    copy(*Site({&whole, 1}).in(type_of(whole).placement.memory).fetch(whole), *storage_of(cell));
  }
}

}  // namespace detail

using namespace detail;

Buffer::Buffer(const Shape& shape, DType dtype, std::optional<Device> device, SourceLocation where) {
  const Scope scope("Buffer", where);
  if (Trace::current()) fail("a traced function cannot make a buffer; pass one in, or capture one");
  Type type{dtype, shape};
  check_size(type);
  StoragePtr storage = Storage::allocate_buffer(device ? state_of(*device) : default_device(), type.bytes());
  cell_ = make_stored(std::move(type), std::move(storage));
}

bool Buffer::is(const Buffer& other) const { return is_same(cell_, other.cell_); }

void Buffer::write(const Operand& value) const {
  const Scope scope("write", value.where);
  const auto& literal = data_of(value).literal;
  const bool fills = value.weak() && value.ndim() == 0;
  if (!fills && value.shape() != shape()) fail("{} does not fit a buffer of {}", type_name(value), type_name(cell_));
  const bool is_number = literal && value.weak();
  const bool fits = is_complex(dtype()) || (is_floating(dtype()) && !is_complex(value.dtype())) ||
                    (promote({value.dtype(), is_number}, {dtype(), false}).dtype == dtype() &&
                     (!is_number || literal->exact.fits(dtype())));
  if (!fits)
    fail("{} does not fit a buffer of {}", is_number ? literal->exact.to_string() : type_name(value), type_name(cell_));
  const Array converted =
      value.dtype() == dtype() && !Trace::current() ? Array(value) : convert(value, {dtype(), false});
  write_buffer(
      cell_, value.shape() == shape() ? converted : bind({Primitive::broadcast, attr::NewShape{shape()}}, {converted}));
}

Buffer::operator Array() const {
  const Scope scope("Buffer", kNowhere);
  return read_buffer(cell_);
}

Array Buffer::read(SourceLocation where) const {
  const Scope scope("read", where);
  if (innermost_buffer_log) fail<TracerError>("a buffer has no value while jit traces; use it as an operand");
  StoragePtr target = Site({&cell_, 1}).allocate(type_of(cell_).bytes());
  const auto settled = storage_of(cell_)->settle();
  DeviceState& device = target->device();
  device.backend().copy(target->memory()->data(), storage_of(cell_)->memory()->data(), type_of(cell_).bytes(),
                        device.transfer_queue().id());
  device.backend().wait(Backend::Awaited::everything, device.transfer_queue().id());
  return make_stored(Type(type_of(cell_)), std::move(target));
}

void block_until_ready(const Buffer& buffer, SourceLocation where) {
  const Scope scope("block_until_ready", where);
  if (!Trace::current()) storage_of(BufferAccess::cell(buffer))->settle();
}

ArrayOrBuffer::ArrayOrBuffer(const Buffer& buffer) : held_(BufferAccess::cell(buffer)), kind_(Kind::buffer) {}

std::optional<Buffer> ArrayOrBuffer::buffer() const {
  return kind_ == Kind::buffer ? std::optional(BufferAccess::wrap(held_)) : std::nullopt;
}

ArrayOrBuffer::operator Array() const { return kind_ == Kind::buffer ? Array(BufferAccess::wrap(held_)) : held_; }

}  // namespace ramie
