#include "plugins/cuda/commands.h"

#include "core/base/error.h"

namespace ramie::detail::cuda {
namespace {

constexpr size_t kMostNodes = 4096;

struct Gathered {
  Commands* owner = nullptr;
  int queue_id = 0;
  std::vector<Command> commands;
};
thread_local Gathered gathered;

}  // namespace

SmallVector<void*, 32> Command::pointers() const {
  SmallVector<void*, 32> all;
  for (const std::uint64_t& argument : arguments) all.push_back(const_cast<std::uint64_t*>(&argument));
  return all;
}

/// It keeps the callees alive, so that the addresses in its key name no others.
class Commands::Graph {
 public:
  Graph(const Context& context, int queue_id, std::vector<Command> commands)
      : context_(context), queue_id_(queue_id), commands_(std::move(commands)) {}
  ~Graph() {
    context_.release([&] { drop(); });
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  void launch(const std::vector<Command>& commands) {
    const std::lock_guard lock(mutex_);
    try {
      if (!executable_ || !update(commands)) build(commands);
    } catch (...) {
      drop();
      throw;
    }
    check(driver().cuGraphLaunch(executable_, context_.stream(queue_id_)), "a launch");
  }

 private:
  using Recorded = std::unique_ptr<CUgraph_st, decltype([](CUgraph graph) { driver().cuGraphDestroy(graph); })>;

  static CUresult with_parameters(const Command& command, const auto& use) {
    SmallVector<void*, 32> pointers = command.pointers();
    const CUDA_KERNEL_NODE_PARAMS parameters{
        command.callee->function, command.groups, 1, 1, command.callee->threads, 1, 1, 0, pointers.data()};
    return use(&parameters);
  }

  Recorded record(const Command& command) const {
    CUstream stream = context_.recorder(queue_id_);
    static std::mutex recording;  // Graphs of one queue share that stream.
    const std::lock_guard lock(recording);
    check(driver().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "recording a graph");
    std::exception_ptr failure;
    try {
      command.callee->start(command, stream, queue_id_);
    } catch (...) {
      failure = std::current_exception();
    }
    CUgraph graph = nullptr;
    const CUresult status = driver().cuStreamEndCapture(stream, &graph);
    Recorded recorded(graph);
    if (failure) std::rethrow_exception(failure);
    check(status, "recording a graph");
    return recorded;
  }

  void build(const std::vector<Command>& commands) {
    drop();
    check(driver().cuGraphCreate(&graph_, 0), "making a graph");
    for (const Command& command : commands) {
      CUgraphNode node = nullptr;
      const CUgraphNode* last = nodes_.empty() ? nullptr : &nodes_.back();
      const auto add = [&](const auto* parameters) {
        return driver().cuGraphAddKernelNode(&node, graph_, last, last != nullptr, parameters);
      };
      check(command.callee->function
                ? with_parameters(command, add)
                : driver().cuGraphAddChildGraphNode(&node, graph_, last, last != nullptr, record(command).get()),
            "making a graph");
      nodes_.push_back(node);
    }
    check(driver().cuGraphInstantiateWithFlags(&executable_, graph_, 0), "making a graph");
    commands_ = commands;
  }

  /// Launches that are under way keep their arguments. It fails if a library now does other work.
  bool update(const std::vector<Command>& commands) {
    for (size_t i = 0; i < commands.size(); ++i) {
      if (commands[i] == commands_[i]) continue;
      const auto set = [&](const auto* parameters) {
        return driver().cuGraphExecKernelNodeSetParams(executable_, nodes_[i], parameters);
      };
      const CUresult status = commands[i].callee->function ? with_parameters(commands[i], set)
                                                           : driver().cuGraphExecChildGraphNodeSetParams(
                                                                 executable_, nodes_[i], record(commands[i]).get());
      if (status != CUDA_SUCCESS) return false;
      commands_[i] = commands[i];
    }
    return true;
  }

  void drop() {
    if (executable_) driver().cuGraphExecDestroy(std::exchange(executable_, nullptr));
    if (graph_) driver().cuGraphDestroy(std::exchange(graph_, nullptr));
    nodes_.clear();
  }

  const Context& context_;
  int queue_id_;
  std::mutex mutex_;
  std::vector<Command> commands_;
  CUgraph graph_ = nullptr;
  CUgraphExec executable_ = nullptr;
  std::vector<CUgraphNode> nodes_;
};

size_t Commands::Hash::operator()(const Key& key) const {
  size_t hash = key.first;
  for (const Callee* callee : key.second) hash = hash_combine(hash, std::hash<const Callee*>()(callee));
  return hash;
}

void Commands::add(Command command, int queue_id) {
  if (gathered.owner != this || gathered.queue_id != queue_id || gathered.commands.size() == kMostNodes) flush();
  gathered.owner = this;
  gathered.queue_id = queue_id;
  gathered.commands.push_back(std::move(command));
}

void Commands::flush() {
  if (!gathered.commands.empty()) gathered.owner->start(std::exchange(gathered.commands, {}), gathered.queue_id);
}

void Commands::start(const std::vector<Command>& commands, int queue_id) {
  const Context::Current current(context_);
  if (commands.size() > 1) {
    Key key{queue_id, {}};
    for (const Command& command : commands) key.second.push_back(command.callee.get());
    if (const std::optional<std::shared_ptr<Graph>> graph = graphs_.find(key)) return (*graph)->launch(commands);
    graphs_.insert(key, std::make_shared<Graph>(context_, queue_id, commands));
  }
  for (const Command& command : commands) command.callee->start(command, context_.stream(queue_id), queue_id);
}

}  // namespace ramie::detail::cuda
