#include <cfenv>
#include <map>
#include <random>

#include "transforms.h"
#include "xla_ffi.h"

// Runs a compiled function as one custom call of XLA's, on XLA's buffers.

namespace ramie::python {
namespace {

struct XlaCode {
  detail::SharedCode code;
  std::size_t inputs, outputs;  ///< A call may have more buffers after these, such as tokens.
};
using XlaState = std::shared_ptr<const XlaCode>;

/// A module names its code by a number, which means nothing to another process. Each executable that XLA makes of the
/// module then owns a share of the code.
class Computation {
 public:
  Computation(nb::handle f, nb::handle like) {
    code_ = released([&, arguments = flatten(like), where = user_line()] {
      const Compiled handle = detail::JitCache().compile(Callback{f}, arguments, {false, true}, where);
      return std::make_shared<const XlaCode>(
          XlaCode{detail::SharedCode(handle), handle.input_types().size(), handle.output_types().size()});
    });
    const std::lock_guard lock(registry().mutex);
    registry().codes[id_ = ++registry().last_id] = code_;
  }
  ~Computation() {
    const std::lock_guard lock(registry().mutex);
    registry().codes.erase(id_);
  }
  Computation(const Computation&) = delete;
  Computation& operator=(const Computation&) = delete;

  std::int64_t id() const { return id_; }
  auto donors(const std::vector<bool>& donated) const { return code_->code.donors(donated); }

  static XlaState find(std::int64_t id) {
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().codes.find(id);
    if (found == registry().codes.end())
      throw Error("this computation was compiled by Ramie in another process; use jax.export to carry one over");
    return found->second;
  }

 private:
  struct Registry {
    std::mutex mutex;
    std::map<std::int64_t, XlaState> codes;
    std::int64_t last_id = std::int64_t{std::random_device()()} << 30;
  };
  static Registry& registry() {
    static auto* const all = new Registry;
    return *all;
  }

  XlaState code_;
  std::int64_t id_;
};

/// XLA's threads flush subnormal numbers to zero and the pool's do not, while a result must not depend on its thread.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() { fegetmode(&before_), fesetmode(FE_DFL_MODE); }
  ~DefaultFloatEnvironment() { fesetmode(&before_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  femode_t before_ = {};
};

xla::TypeId state_type = 0;

xla::Failure* describe(const xla::Api& api, xla::Metadata& metadata) {
  if (state_type == 0) {
    static constexpr std::string_view kName = "ramie";
    static constexpr xla::TypeInfo kInfo{.destroy = [](void* state) { delete static_cast<XlaState*>(state); }};
    xla::RegisterType request{.name = kName.data(), .name_size = kName.size(), .id = &state_type, .info = &kInfo};
    if (xla::Failure* failure = api.register_type(&request)) return failure;
  }
  metadata.version = {};
  metadata.traits = 0;
  metadata.state_type = state_type;
  return nullptr;
}

void execute(const XlaCode& code, const xla::Frame& frame) {
  detail::SmallVector<void*, 256> addresses;
  for (std::size_t i = 0; i < code.inputs; ++i) addresses.push_back(frame.operands.items[i]->data);
  for (std::size_t i = 0; i < code.outputs; ++i) addresses.push_back(frame.results.items[i]->data);
  const DefaultFloatEnvironment environment;
  code.code.run({addresses.data(), code.inputs}, {addresses.data() + code.inputs, code.outputs});
}

xla::Failure* handle_call(xla::Frame* frame) noexcept try {
  if (const xla::Extension* query = frame->header.extension; query && query->type == xla::Extension::kMetadata)
    return describe(*frame->api, *query->metadata);
  xla::State state{.context = frame->context, .type = &state_type};
  if (frame->stage == xla::Stage::instantiate) {
    state.state = new XlaState(Computation::find(*static_cast<const std::int64_t*>(frame->attributes.items[0]->value)));
    return frame->api->set_state(&state);  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): XLA owns it.
  }
  if (xla::Failure* failure = frame->api->get_state(&state)) return failure;
  execute(**static_cast<const XlaState*>(state.state), *frame);
  return nullptr;
} catch (const std::exception& error) {
  xla::CreateFailure failure{.message = error.what()};
  return frame->api->create_failure(&failure);
}

}  // namespace

void bind_xla(nb::module_& m) {
  nb::class_<Computation>(m, "XlaComputation")
      .def(nb::init<nb::handle, nb::handle>())
      .def_prop_ro("id", &Computation::id)
      .def("donors", &Computation::donors);
  m.def("xla_handler", [] { return nb::capsule(reinterpret_cast<void*>(handle_call)); });
  define(m, "threefry", detail::threefry);
  define(m, "behind_barrier", detail::behind_barrier);
}

}  // namespace ramie::python
