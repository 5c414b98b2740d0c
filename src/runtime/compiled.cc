#include "runtime/compiled.h"

#include <fstream>
#include <sstream>

#include "core/base/error.h"
#include "ramie/detail/access.h"
#include "runtime/module.h"

namespace ramie {
namespace detail {
namespace {

size_t bytes_of(const auto& view) { return view.size() * itemsize(view.dtype()); }

bool is_strided(const auto& view) { return view.strides() && !view.strides()->is_row_major(); }

/// Calls `copy(element, place)` with the offsets of each element in the view, and in row-major order.
void for_each_element(const auto& view, const auto& copy) {
  const auto [rows, columns, row_step, column_step] = *view.strides();
  const auto size = static_cast<int64_t>(itemsize(view.dtype()));
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) copy((i * row_step + j * column_step) * size, (i * columns + j) * size, size);
  }
}

/// A view that is strided is worked on in a copy, and so meets no other.
bool overlap(const auto& a, const auto& b) {
  if (is_strided(a) || is_strided(b)) return false;
  const auto first = reinterpret_cast<std::uintptr_t>(a.data());
  const auto second = reinterpret_cast<std::uintptr_t>(b.data());
  return first < second + bytes_of(b) && second < first + bytes_of(a);
}

template <class ViewType>
void require_types(std::span<const ViewType> views, const std::vector<Type>& types, const char* role) {
  if (views.size() != types.size()) fail("there must be {} {}s, not {}", types.size(), role, views.size());
  for (size_t i = 0; i < views.size(); ++i) {
    const ViewType& view = views[i];
    const auto& strides = view.strides();
    const std::array<int64_t, 2> sides = {strides ? strides->rows : 0, strides ? strides->columns : 0};
    const Sizes own = sides[0] > 1 && sides[1] > 1 ? Sizes(sides) : view.shape();
    if (view.dtype() != types[i].dtype || static_cast<int64_t>(view.size()) != types[i].size() ||
        !(own.empty() || std::ranges::equal(own, types[i].shape)) || (is_strided(view) && types[i].rank() > 2)) {
      const Shape shape = own.empty() ? Shape{static_cast<int64_t>(view.size())} : joined({own});
      fail("{} {} must be {}, not {}", role, i, to_string(types[i]), to_string(Type{view.dtype(), shape}));
    }
    if (reinterpret_cast<std::uintptr_t>(view.data()) % itemsize(real_dtype(view.dtype())) != 0)
      fail("{} {} is not aligned", role, i);
  }
}

std::vector<ConstView> views_of(const std::vector<Type>& types) {
  std::vector<ConstView> views;
  for (const Type& type : types) views.emplace_back(type.dtype, type.shape, nullptr);
  return views;
}

}  // namespace

void require_dtype_of_view(DType held, DType wanted) {
  if (held != wanted) fail("the elements are {}, not {}", name_of(held), name_of(wanted));
}

void CompiledState::Code::add_constant(const void* data, size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(data), bytes,
              constants.emplace_back(default_device().pool(), bytes).data());
}

CompiledState::CompiledState(std::shared_ptr<const Code> shared) : code(std::move(shared)) {
  if (!code->may_allocate) reserve_memory();
}

void CompiledState::reserve_memory() {
  const Plan& plan = code->executable->plan;
  for (const Lease& constant : code->constants) arguments_.push_back(constant.data());
  arguments_.resize(plan.argument_bytes.size());
  for (const Type& type : code->outputs) spares_.push_back(touched(type.bytes()));
  for (const Type& type : code->inputs) {
    constexpr size_t kMostTouched = 1 << 20;  // A larger one may be weights, whose copy is never used.
    const size_t bytes = type.rank() == 1 || type.rank() == 2 ? type.bytes() : 0;
    copies_.push_back(bytes <= kMostTouched ? touched(bytes) : memory_.emplace_back(device_.pool(), bytes).data());
  }
  arenas_ = {touched(plan.arena_bytes), touched(plan.host_arena_bytes)};
  if (!code->on_calling_thread) parallel_tasks(available_threads(), [](int64_t /*i*/) {});  // It starts them.
}

void CompiledState::run(std::span<const ConstView> inputs, std::span<const View> outputs) {
  require_types(inputs, code->inputs, "input");
  require_types(outputs, code->outputs, "output");
  if (is_busy_.exchange(true, std::memory_order_acquire)) fail("it is running already; give each thread a copy");
  const struct Done {
    std::atomic<bool>& is_busy;
    ~Done() { is_busy.store(false, std::memory_order_release); }
  } done{is_busy_};

  if (memory_.empty()) reserve_memory();
  const Executable& executable = *code->executable;
  for (size_t i = 0; i < inputs.size(); ++i) {
    auto* given = static_cast<std::byte*>(const_cast<void*>(inputs[i].data()));
    arguments_[code->constants.size() + i] = is_strided(inputs[i]) ? copies_[i] : given;
    if (!is_strided(inputs[i])) continue;
    for_each_element(inputs[i], [&](int64_t element, int64_t place, size_t size) {
      std::memcpy(copies_[i] + place, given + element, size);
    });
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto meets = [&](const auto& other) { return overlap(outputs[i], other); };
    if (std::ranges::any_of(outputs.first(i), meets)) fail("output {} overlaps an earlier one", i);
    arguments_[executable.results[i]] =
        is_strided(outputs[i]) || std::ranges::any_of(inputs, meets) ? spares_[i] : outputs[i].data();
  }
  const auto work = [&] { executable.run_in(device_, arguments_.data(), arenas_[0], arenas_[1]); };
  code->on_calling_thread ? alone_.run(1, work) : work();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto copy = [&](int64_t element, int64_t place, size_t size) {
      std::memcpy(static_cast<std::byte*>(outputs[i].data()) + element, spares_[i] + place, size);
    };
    if (is_strided(outputs[i]))
      for_each_element(outputs[i], copy);
    else if (arguments_[executable.results[i]] == spares_[i])
      copy(0, 0, bytes_of(outputs[i]));
  }
}

SharedCode::SharedCode(const Compiled& handle) : state_(std::make_shared<CompiledState>(handle.state_->code)) {}

std::vector<std::optional<size_t>> SharedCode::donors(const std::vector<bool>& donated) const {
  const CompiledState::Code& code = *state_->code;
  const Plan& plan = code.executable->plan;
  std::vector<bool> is_free(code.constants.size());
  is_free.insert(is_free.end(), donated.begin(), donated.end());
  std::vector<std::optional<size_t>> chosen(code.outputs.size());
  for (size_t i = 0; i < chosen.size(); ++i) {
    for (const size_t donor : plan.donors[code.executable->results[i] - plan.inputs]) {
      if (!is_free[donor]) continue;
      const size_t input = donor - code.constants.size();
      if (code.inputs[input].dtype != code.outputs[i].dtype || code.inputs[input].shape != code.outputs[i].shape)
        continue;
      is_free[donor] = false;
      chosen[i] = input;
      break;
    }
  }
  return chosen;
}

void SharedCode::run(std::span<void* const> inputs, std::span<void* const> outputs) const {
  const CompiledState::Code& code = *state_->code;
  const Executable& executable = *code.executable;
  SmallVector<void*, kMostBuffersOnStack> arguments;
  for (const Lease& constant : code.constants) arguments.push_back(constant.data());
  for (void* input : inputs) arguments.push_back(input);
  arguments.resize(executable.plan.argument_bytes.size());
  for (size_t i = 0; i < outputs.size(); ++i) arguments[executable.results[i]] = outputs[i];
  executable.run(default_device(), arguments.data(), 0);
}

}  // namespace detail

using namespace detail;

Compiled::Compiled(std::unique_ptr<CompiledState> state) : state_(std::move(state)) {}
Compiled::Compiled(const Compiled& other) : state_(std::make_unique<CompiledState>(other.state_->code)) {}
Compiled::Compiled(Compiled&& other) noexcept = default;
Compiled::~Compiled() = default;

Compiled& Compiled::operator=(Compiled other) noexcept {
  state_.swap(other.state_);
  return *this;
}

void Compiled::operator()(std::span<const ConstView> inputs, std::span<const View> outputs, SourceLocation where) {
  const Scope scope("a compiled call", where);
  state_->run(inputs, outputs);
}

std::vector<ConstView> Compiled::input_types() const { return views_of(state_->code->inputs); }
std::vector<ConstView> Compiled::output_types() const { return views_of(state_->code->outputs); }

Compiled load_exported(const std::filesystem::path& path, SourceLocation where) {
  const std::string name = fmt::format("loading {:?}", path.string());
  const Scope scope(name.c_str(), where);
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("{}", std::system_category().message(errno));
  const Module module = decode_module((std::ostringstream() << file.rdbuf()).view());
  auto code = std::make_shared<CompiledState::Code>();
  code->executable = std::make_shared<Executable>(module.load());
  for (const std::string& constant : module.constants) code->add_constant(constant.data(), constant.size());
  code->inputs = module.inputs;
  code->outputs = module.outputs;
  code->on_calling_thread = module.on_calling_thread;
  return Access::make<Compiled>(std::make_unique<CompiledState>(std::move(code)));
}

}  // namespace ramie
