#include "runtime/team/team.h"

#include <map>

#include "base/crew.h"
#include "base/error.h"
#include "runtime/recorder.h"
#include "runtime/team/collectives.h"

namespace ramie::detail {
namespace {

void find_peers(const Program& program, std::vector<Peers>& found) {
  for (const Node& node : program.nodes()) {
    for (const ProgramPtr& inner : node.op.programs) find_peers(*inner, found);
    if (is_higher_order(node.op.primitive) || !node.op.communicates()) continue;
    const Peers peers = is_on_tables(node.op.primitive) ? node.op.as<attr::OnTables>().tables->peers()
                                                        : node.op.as<attr::Collective>().peers;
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

Team::Team(const MeshData& mesh, const Groups& groups, const JointCall* joint)
    : mesh_(mesh), joint_(joint), attendance_(mesh.own.size()) {
  std::map<std::vector<int>, size_t> links;  // Groups with the same processes may work at once, so each has its own.
  for (const Shape& positions : groups) {
    if (std::ranges::find_first_of(positions, mesh.own) == positions.end()) continue;
    std::vector<Seat> members;
    for (const int64_t position : positions) members.push_back(mesh.seats[position]);
    const std::vector<int> processes = processes_of(members);
    groups_.push_back({positions,
                       mesh.is_of_accelerators() ? accelerator_transport(std::move(members), attendance_)
                       : processes.size() == 1
                           ? shared_memory_transport(std::move(members), attendance_)
                           : network_transport(members, attendance_, joint->link(processes, links[processes]++)),
                       processes.size() > 1});
  }
}

void Team::run(bool in_turn, FunctionRef<void(size_t, Teammate&)> work) {
  const auto as_device = [&, name = Scope::current_name(), where = Scope::current_location()](int64_t own) {
    const Scope scope(name, where);
    Teammate mate(*this, mesh_.own[own]);
    try {
      work(own, mate);
    } catch (...) {
      mate.give_up(std::current_exception());
    }
    attendance_.finish();
    for (const Group& group : groups_) {
      if (contains(group.positions, mesh_.own[own])) group.transport->close();
    }
  };
  if (in_turn && groups_.empty())
    for (int64_t own = 0; own < std::ssize(mesh_.own); ++own) as_device(own);
  else
    run_together(std::ssize(mesh_.own), as_device);
  groups_.clear();
  if (joint_) joint_->end(attendance_.failure(), attendance_.is_consequence());
  if (attendance_.failure()) std::rethrow_exception(attendance_.failure());
}

std::pair<const Team::Group*, size_t> Teammate::membership(const Peers& peers) const {
  const Shape positions = peers.of(position_);
  const auto group =
      std::ranges::find_if(team_.groups_, [&](const Team::Group& each) { return each.positions == positions; });
  return {std::to_address(group), std::ranges::find(positions, position_) - positions.begin()};
}

void Teammate::carry(const Peers& peers, const Request& request) {
  wait();
  const auto [group, member] = membership(peers);
  group->transport->run(member, request);
}

void Teammate::run(const Step::Library& call, const Tensors& tensors, DeviceState& device, int queue_id) {
  const Peers& peers = call.op.as<attr::Collective>().peers;
  if (call.op.primitive == Primitive::axis_index) {
    const Shape positions = peers.of(position_);
    const auto index = static_cast<std::int32_t>(std::ranges::find(positions, position_) - positions.begin());
    device.backend().copy(tensors[0].data, &index, sizeof index, queue_id);
    return device.backend().wait(Backend::Awaited::transfers, queue_id);
  }
  const std::pair place = membership(peers);
  const Team::Group& group = *place.first;
  const auto take_part = [&call, tensors, member = place.second, &device, &group](int id) {
    const Scope scope(name_of(call.op.primitive), call.where, Scope::Kind::replay);
    const std::uint64_t tag =
        hash_combine(hash_combine(call.op.hash(), tensors[0].type->size()), static_cast<size_t>(tensors[0].dtype()));
    launch({&call.op.primitive, 1}, device.memory(), id, [&] {
      run_collective(call.op, tensors, member, device, id, [&](Request request) {
        std::tie(request.tag, request.device, request.queue_id) = std::tuple{tag, &device, id};
        group.transport->run(member, request);
      });
    });
  };
  // Within a process a reduction is work for the same cores, so there is nothing to overlap.
  if (!call.in_background || !group.spans_processes) return wait(), take_part(queue_id);
  Queue& queue = device.transfer_queue();
  in_background_.push_back(queue.submit({.run = [take_part, &queue, &team = team_] {
    try {
      take_part(queue.id());
    } catch (...) {
      team.attendance_.fail(std::current_exception());
      throw;
    }
  }}));
}

void Teammate::wait() {
  for (const EventPtr& event : in_background_) event->synchronize();
  in_background_.clear();
}

void Teammate::give_up(std::exception_ptr failure) {
  team_.attendance_.fail(std::move(failure));
  const Uninterrupted until_done;
  for (const EventPtr& event : std::exchange(in_background_, {})) event->wait();
}

}  // namespace ramie::detail
