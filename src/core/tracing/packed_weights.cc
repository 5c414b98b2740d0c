#include "core/tracing/packed_weights.h"

#include "compiler/compile.h"
#include "compiler/packings.h"
#include "core/tracing/callable.h"
#include "core/tracing/devices.h"
#include "runtime/cpu/backend.h"

namespace ramie::detail {

struct PackedForm {
  PackedForm(ProgramPtr made_by, Array packed, std::shared_ptr<const PackedForm> others)
      : packing(std::move(made_by)), value(std::move(packed)), next(std::move(others)) {
    total_bytes += type_of(value).bytes();
  }
  ~PackedForm() { total_bytes -= ArrayAccess::handle(value)->type.bytes(); }
  PackedForm(const PackedForm&) = delete;
  PackedForm& operator=(const PackedForm&) = delete;

  static inline std::atomic<size_t> total_bytes = 0;
  ProgramPtr packing;
  Array value;
  std::shared_ptr<const PackedForm> next;
};

namespace {

constexpr unsigned kCallsBeforeKeeping = 2;  // A batch is seldom used more often.

struct PrepackedExecutable {
  std::shared_ptr<const Executable> executable;
  std::vector<Packing> packings;
};

/// Memory that others can write may change under a packed form.
bool is_steady(const Array& x) {
  if (data_of(x).shards.empty()) return false;
  Storage& storage = *storage_of(x);
  if (storage.is_donated() || storage.is_buffer() || storage.memory()->borrowed() || storage.device().is_accelerator())
    return false;
  if (storage.packed_uses >= kCallsBeforeKeeping) return true;
  ++storage.packed_uses;
  return false;
}

/// Undefined if there is no room.
Array packed_form(const Array& x, const ProgramPtr& packing) {
  static std::mutex mutex;
  Storage& storage = *storage_of(x);
  std::unique_lock lock(mutex);
  for (const PackedForm* form = storage.packed.get(); form; form = form->next.get()) {
    if (SameProgram()(form->packing, packing)) return form->value;
  }
  lock.unlock();
  if (PackedForm::total_bytes + packing->output_types()[0].bytes() > cpu::backend().capacity() / 4) return {};
  Arrays arguments = {x};
  Array value = Callable(packing)({}, arguments)[0];
  lock.lock();
  storage.packed = std::make_shared<PackedForm>(packing, value, storage.packed);
  return value;
}

}  // namespace

PackedCall with_packed_weights(const std::shared_ptr<const Executable>& plain, const Arrays& captured,
                               const Arrays& arguments) {
  const auto input = [&](size_t i) -> const Array& {
    return i < captured.size() ? captured[i] : arguments[i - captured.size()];
  };
  Mask steady = plain->packed_inputs;
  for (size_t i = 0; i < steady.size(); ++i) steady[i] = steady[i] && is_steady(input(i));
  while (any(steady)) {
    const auto variant =
        plain->optimized->derived(fmt::format("packed {} {}", plain->machine.threads, to_string(steady)), [&] {
          const Target target(plain->machine);
          auto [rest, packings] = without_packings(*plain->optimized, steady);
          return std::make_shared<const PrepackedExecutable>(
              PrepackedExecutable{with_code(lower(*rest, target), target), std::move(packings)});
        });
    PackedCall call{variant->executable};
    const Mask before = steady;
    for (const auto& [i, packing] : variant->packings) {
      call.packed.push_back(packed_form(input(i), packing));
      steady[i] = steady[i] && call.packed.back().defined();
    }
    if (steady == before) return call;
  }
  return {plain};
}

}  // namespace ramie::detail
