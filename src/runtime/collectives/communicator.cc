#include "runtime/collectives/communicator.h"

#include <map>

#include "core/base/device_threads.h"
#include "core/base/error.h"
#include "runtime/collectives/collectives.h"
#include "runtime/recorder.h"

namespace ramie::detail {
namespace {

void find_peers(const Program& program, std::vector<Peers>& found) {
  for (const Node& node : program.nodes()) {
    for (const ProgramPtr& inner : node.op.programs) find_peers(*inner, found);
    if (is_higher_order(node.op.primitive) || !node.op.communicates()) continue;
    const Peers peers = node.op.extension() ? node.op.extension()->peers.value() : node.op.as<attr::Collective>().peers;
    if (std::ranges::count(found, peers) == 0) found.push_back(peers);
  }
}

}  // namespace

Groups groups_in(const Program& program, const MeshData& mesh) {
  std::vector<Peers> all;
  find_peers(program, all);
  Groups groups;
  for (const Peers& peers : all) {
    for (int64_t position = 0; position < mesh.size(); ++position) {
      if (Shape group = peers.of(position); group[0] == position && std::ranges::count(groups, group) == 0)
        groups.push_back(std::move(group));
    }
  }
  return groups;
}

Communicator::Communicator(const MeshData& mesh, const Groups& groups, const CollectiveCall* joint)
    : mesh_(mesh), joint_(joint), status_(mesh.own.size()) {
  std::map<std::vector<int>, size_t> links;  // Groups with the same processes may work at once, so each has its own.
  for (const Shape& positions : groups) {
    if (std::ranges::find_first_of(positions, mesh.own) == positions.end()) continue;
    std::vector<DeviceId> members;
    for (const int64_t position : positions) members.push_back(mesh.device_ids[position]);
    const std::vector<int> processes = processes_of(members);
    groups_.push_back({positions,
                       mesh.is_of_accelerators() ? accelerator_transport(std::move(members), status_)
                       : processes.size() == 1
                           ? shared_memory_transport(std::move(members), status_)
                           : network_transport(members, status_, joint->link(processes, links[processes]++)),
                       processes.size() > 1});
  }
}

void Communicator::run(bool in_turn, FunctionRef<void(size_t, Rank&)> work) {
  const auto as_device = [&, name = Scope::current_name(), where = Scope::current_location()](int64_t own) {
    const Scope scope(name, where);
    Rank rank(*this, mesh_.own[own]);
    try {
      work(own, rank);
    } catch (...) {
      rank.give_up(std::current_exception());
    }
    status_.finish();
    for (const Group& group : groups_) {
      if (contains(group.positions, mesh_.own[own])) group.transport->close();
    }
  };
  if (in_turn && groups_.empty())
    for (int64_t own = 0; own < std::ssize(mesh_.own); ++own) as_device(own);
  else
    run_together(std::ssize(mesh_.own), as_device);
  groups_.clear();
  if (joint_) joint_->end(status_.failure(), status_.is_consequence());
  if (status_.failure()) std::rethrow_exception(status_.failure());
}

std::pair<const Communicator::Group*, size_t> Rank::membership(const Peers& peers) const {
  const Shape positions = peers.of(position_);
  const auto group = std::ranges::find_if(communicator_.groups_,
                                          [&](const Communicator::Group& each) { return each.positions == positions; });
  return {std::to_address(group), std::ranges::find(positions, position_) - positions.begin()};
}

void Rank::carry(const Peers& peers, const Request& request) {
  wait();
  const auto [group, member] = membership(peers);
  group->transport->run(member, request);
}

void Rank::run(const Step::Library& call, const Tensors& tensors, DeviceState& device, int queue_id) {
  const Peers& peers = call.op.as<attr::Collective>().peers;
  if (call.op.primitive == Primitive::axis_index) {
    const Shape positions = peers.of(position_);
    const auto index = static_cast<std::int32_t>(std::ranges::find(positions, position_) - positions.begin());
    device.backend().copy(tensors[0].data, &index, sizeof index, queue_id);
    return device.backend().wait(Backend::Awaited::transfers, queue_id);
  }
  const std::pair place = membership(peers);
  const Communicator::Group& group = *place.first;
  const auto take_part = [&call, tensors, member = place.second, &device, &group](int id) {
    const Scope scope(call.op.name(), call.where, Scope::Kind::replay);
    const std::uint64_t tag =
        hash_combine(hash_combine(call.op.hash(), tensors[0].type->size()), static_cast<size_t>(tensors[0].dtype()));
    launch(call.op.name(), device.memory(), id, [&] {
      run_collective(call.op, tensors, member, device, id, [&](Request request) {
        std::tie(request.tag, request.device, request.queue_id) = std::tuple{tag, &device, id};
        group.transport->run(member, request);
      });
    });
  };
  // Within a process a reduction is work for the same cores, so there is nothing to overlap.
  if (!call.in_background || !group.spans_processes) return wait(), take_part(queue_id);
  Queue& queue = device.transfer_queue();
  in_background_.push_back(queue.submit({.run = [take_part, &queue, &communicator = communicator_] {
    try {
      take_part(queue.id());
    } catch (...) {
      communicator.status_.fail(std::current_exception());
      throw;
    }
  }}));
}

void Rank::wait() {
  for (const EventPtr& event : in_background_) event->synchronize();
  in_background_.clear();
}

void Rank::give_up(std::exception_ptr failure) {
  communicator_.status_.fail(std::move(failure));
  const Uninterrupted until_done;
  for (const EventPtr& event : std::exchange(in_background_, {})) event->wait();
}

}  // namespace ramie::detail
