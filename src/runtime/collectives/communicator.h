#pragma once

#include "runtime/collectives/processes.h"
#include "runtime/collectives/transport.h"
#include "runtime/executable.h"

namespace ramie::detail {

/// The groups of positions among which a program's collectives run, in an order that all processes share.
using Groups = std::vector<Shape>;
Groups groups_in(const Program& program, const MeshData& mesh);

class Rank;

/// The devices of a mesh, during one call of a program that `partition` made.
class Communicator {
 public:
  /// If a group spans processes, there must be a joint call.
  Communicator(const MeshData& mesh, const Groups& groups, const CollectiveCall* joint);

  /// Calls `work` for each of this process's devices: all at once or, if they never wait for each other, perhaps
  /// `in_turn`. Then it throws the first failure of any device, here or in another process of the joint call.
  void run(bool in_turn, FunctionRef<void(size_t own, Rank&)> work);

 private:
  friend class Rank;

  struct Group {
    const Shape& positions;
    std::unique_ptr<Transport> transport;
    bool spans_processes;
  };

  const MeshData& mesh_;
  const CollectiveCall* joint_;
  RankStatus status_;
  std::vector<Group> groups_;  ///< Those with a member here.
};

/// One device's way to the others.
class Rank {
 public:
  Rank(Communicator& communicator, int64_t position) : communicator_(communicator), position_(position) {}

  int64_t position() const { return position_; }
  bool is_first_of_process() const { return position_ == communicator_.mesh_.own[0]; }

  /// Runs an operation that needs the communicator. Between processes, one that may go on in the background does.
  void run(const Step::Library& call, const Tensors& tensors, DeviceState& device, int queue_id);
  /// One request, after those in the background.
  void carry(const Peers& peers, const Request& request);
  /// Waits for those in the background.
  void wait();
  /// Lets the others go, and returns when nothing uses this device's memory any more.
  void give_up(std::exception_ptr failure);

 private:
  /// Its group, and its place there.
  std::pair<const Communicator::Group*, size_t> membership(const Peers& peers) const;

  Communicator& communicator_;
  int64_t position_;
  std::vector<EventPtr> in_background_;
};

}  // namespace ramie::detail
