#include "runtime/collectives/processes.h"

#include <dlfcn.h>
#include <unistd.h>

#include <map>
#include <numeric>

#include "core/base/error.h"
#include "core/base/settings.h"
#include "runtime/collectives/timeout.h"
#include "runtime/plug_ins.h"

namespace ramie::detail {
namespace {

/// Never destroyed: MPI may be gone by then.
struct Membership {
  Network* network = nullptr;
  std::unique_ptr<ProcessGroup> all;
  std::map<std::pair<std::vector<int>, size_t>, std::unique_ptr<ProcessGroup>> links;
  pid_t pid = getpid();
};

std::atomic<Membership*> membership = nullptr;
std::mutex one_at_a_time;

/// The variable in which a launcher gives the number of processes: Open MPI's, MPICH's or srun's, if there is one.
const char* size_variable() {
  constexpr std::array kNames = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  const auto* found = std::ranges::find_if(kNames, std::getenv);
  return found == kNames.end() ? nullptr : *found;
}

int launched_processes() { return size_variable() ? std::atoi(std::getenv(size_variable())) : 1; }

bool has_launcher() {
  return launched_processes() > 1 ||
         std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"}, std::getenv);
}

Network* load_network() {
  std::string_view reason;
  Network* network = plug_in<NetworkPlugIn>("mpi", RTLD_GLOBAL).join(reason);  // MPI's own components need its symbols.
  if (!network) fail("{}", reason);
  if (network->process_count() == 1 && launched_processes() > 1) {
    fail(
        "{} says that the launcher started {} processes, but to MPI each is alone: the launcher is not that of the MPI "
        "which Ramie was built with. Use that one's mpirun, or srun --mpi=pmix; for separate jobs, unset the variable",
        size_variable(), launched_processes());
  }
  return network;
}

/// Every call begins so, as does the end of a process.
std::optional<size_t> compare_intents(bool is_ending, std::uint64_t what) {
  return Comparison(*membership.load()->all, {is_ending, what}).first_difference();
}

/// After a failure it does not wait, and the launcher ends the job. Otherwise it answers the calls of the others, so
/// that those fail rather than hang, until they have all ended too.
void leave_at_exit(int status, void* /*unused*/) {
  if (status != 0 || membership.load()->pid != getpid()) return;
  while (compare_intents(true, 0)) continue;
  membership.load()->network->leave();
}

std::string text_of(const std::exception_ptr& failure) try {
  std::rethrow_exception(failure);
} catch (const std::exception& error) {
  return error.what();
} catch (...) {
  return "an exception was thrown";
}

}  // namespace

bool join_processes() {
  const std::lock_guard lock(one_at_a_time);
  if (membership || !has_launcher()) return false;
  auto state = std::make_unique<Membership>();
  const CollectiveTimeout patience;
  state->network = load_network();
  std::vector<int> everyone(state->network->process_count());
  std::iota(everyone.begin(), everyone.end(), 0);
  state->all = state->network->link(everyone);
  if (state->network->is_ours_to_leave()) on_exit(leave_at_exit, nullptr);
  membership = state.release();
  return true;
}

int process_index() { return membership ? membership.load()->network->process_index() : 0; }
int process_count() { return membership ? membership.load()->network->process_count() : 1; }
int global_id(DeviceId id) {
  return id.is_accelerator() ? id.device : static_cast<int>(id.process * settings().cpu_devices + id.device);
}

Comparison::Comparison(ProcessGroup& link, const Digests& own) : link_(link) {
  for (const std::uint64_t word : own) words_.insert(words_.end(), {word, ~word});
  link.start_maximum(words_);
}

std::optional<size_t> Comparison::first_difference() {
  await(link_);
  for (size_t i = 0; i < words_.size(); i += 2) {
    if (words_[i] != ~words_[i + 1]) return i / 2;
  }
  return {};
}

CollectiveCall::CollectiveCall(std::uint64_t what) : turn_(one_at_a_time) {
  if (membership.load()->pid != getpid()) fail("a forked process cannot take part in its parent's job");
  const CollectiveTimeout patience;
  const std::optional<size_t> difference = compare_intents(false, what);
  if (difference == 0) fail("another process has ended, but this call needs them all");
  if (difference) {
    fail(
        "the processes are not running the same program: all must make the same calls on sharded arrays, reading and "
        "saving them too, in the same order and with the same shapes");
  }
}

std::optional<size_t> CollectiveCall::first_difference(const Digests& own) const {
  const CollectiveTimeout patience;
  return own.empty() ? std::nullopt : Comparison(*membership.load()->all, own).first_difference();
}

std::vector<std::string> CollectiveCall::gather(std::string_view own) const {
  const CollectiveTimeout patience;
  ProcessGroup& all = *membership.load()->all;
  std::vector<int> sizes(process_count());
  sizes[process_index()] = static_cast<int>(own.size());
  all.gather(sizes.data(), sizeof(int), std::vector(sizes.size(), 1));
  std::vector<size_t> starts = {0};
  for (const int size : sizes) starts.push_back(starts.back() + size);
  std::string text(starts.back(), '\0');
  own.copy(text.data() + starts[process_index()], own.size());
  all.gather(text.data(), 1, sizes);
  std::vector<std::string> each;
  for (size_t i = 0; i < sizes.size(); ++i) each.push_back(text.substr(starts[i], sizes[i]));
  return each;
}

ProcessGroup& CollectiveCall::link(const std::vector<int>& processes, size_t number) const {
  const CollectiveTimeout patience;
  std::unique_ptr<ProcessGroup>& link = membership.load()->links[{processes, number}];
  if (!link) link = membership.load()->network->link(processes);
  return *link;
}

std::optional<std::string> CollectiveCall::failure_of_another(const std::exception_ptr& failure,
                                                              bool consequence) const {
  const std::uint64_t gravity = !failure ? 0 : consequence ? 1 : 2;
  const auto count = static_cast<std::uint64_t>(process_count());
  std::uint64_t gravest = gravity * count + (count - 1 - process_index());
  {
    const CollectiveTimeout patience;
    membership.load()->all->start_maximum({&gravest, 1});
    await(*membership.load()->all);
  }
  if (gravest < count) return {};
  const size_t first = count - 1 - gravest % count;
  const std::vector<std::string> texts = gather(failure ? text_of(failure) : "");
  return gravity == gravest / count ? std::nullopt
                                    : std::optional(fmt::format("in process {}: {}", first, texts[first]));
}

}  // namespace ramie::detail
