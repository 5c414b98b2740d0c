#include "runtime/collectives/network.h"
#include "runtime/plug_ins.h"

#include <mpi.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "ramie/error.h"

// A library of its own, so that nothing else needs MPI and a site can build it against its own.

namespace ramie::detail {
namespace {

/// MPI's own handler ends the job, but a program that started MPI, as mpi4py does, may have its errors returned.
void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error("MPI failed: " + std::string(text.data(), length));
}

/// Signed sums wrap as unsigned ones do.
MPI_Datatype type_for(DType dtype) {
  if (is_floating(dtype)) return dtype == float32 ? MPI_FLOAT : MPI_DOUBLE;
  return itemsize(dtype) == 4 ? MPI_UINT32_T : MPI_UINT64_T;
}

std::vector<int> each(std::span<const Extent> extents, std::size_t Extent::* field) {
  std::vector<int> values;
  for (const Extent& extent : extents) values.push_back(static_cast<int>(extent.*field));
  return values;
}

class MpiGroup final : public ProcessGroup {
 public:
  explicit MpiGroup(std::span<const int> processes) {
    MPI_Group all{};
    MPI_Group chosen{};
    check(MPI_Comm_group(MPI_COMM_WORLD, &all));
    check(MPI_Group_incl(all, static_cast<int>(processes.size()), processes.data(), &chosen));
    check(MPI_Comm_create_group(MPI_COMM_WORLD, chosen, 0, &communicator_));
    check(MPI_Group_free(&chosen));
    check(MPI_Group_free(&all));
  }

  void sum(const void* source, void* target, std::size_t count, DType dtype) override {
    for (std::size_t done = 0; done < count; done += kMostInMessage) {
      const std::size_t offset = done * itemsize(dtype);
      check(MPI_Allreduce(source == target ? MPI_IN_PLACE : static_cast<const char*>(source) + offset,
                          static_cast<char*>(target) + offset, static_cast<int>(std::min(count - done, kMostInMessage)),
                          type_for(dtype), MPI_SUM, communicator_));
    }
  }

  void sum_and_scatter(const void* source, void* target, std::span<const int> counts, DType dtype) override {
    check(MPI_Reduce_scatter(source, target, counts.data(), type_for(dtype), MPI_SUM, communicator_));
  }

  void gather(void* blocks, std::size_t block_bytes, std::span<const int> counts) override {
    std::vector<int> starts = {0};
    for (const int count : counts) starts.push_back(starts.back() + count);
    MPI_Datatype block{};
    check(MPI_Type_contiguous(static_cast<int>(block_bytes), MPI_BYTE, &block));
    check(MPI_Type_commit(&block));
    check(
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, blocks, counts.data(), starts.data(), block, communicator_));
    check(MPI_Type_free(&block));
  }

  void exchange(const void* source, std::span<const Extent> sends, void* target,
                std::span<const Extent> receives) override {
    check(MPI_Alltoallv(source, each(sends, &Extent::bytes).data(), each(sends, &Extent::offset).data(), MPI_BYTE,
                        target, each(receives, &Extent::bytes).data(), each(receives, &Extent::offset).data(), MPI_BYTE,
                        communicator_));
  }

  void start_maximum(std::span<std::uint64_t> words) override {
    check(MPI_Iallreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()), MPI_UINT64_T, MPI_MAX,
                         communicator_, &request_));
  }

  bool is_done() override {
    int done = 0;
    check(MPI_Test(&request_, &done, MPI_STATUS_IGNORE));
    return done != 0;
  }

 private:
  MPI_Comm communicator_{};
  MPI_Request request_{};
};

class MpiNetwork final : public Network {
 public:
  explicit MpiNetwork(bool owns_mpi) : owns_mpi_(owns_mpi) {
    check(MPI_Comm_rank(MPI_COMM_WORLD, &index_));
    check(MPI_Comm_size(MPI_COMM_WORLD, &count_));
  }

  int process_index() const override { return index_; }
  int process_count() const override { return count_; }
  std::unique_ptr<ProcessGroup> link(std::span<const int> processes) override {
    return std::make_unique<MpiGroup>(processes);
  }
  bool is_ours_to_leave() const override { return owns_mpi_; }
  void leave() override { MPI_Finalize(); }

 private:
  bool owns_mpi_;
  int index_ = 0, count_ = 1;
};

Network* join(std::string_view& reason) {
  int was_started = 0;
  int level = 0;
  check(MPI_Initialized(&was_started));
  check(was_started ? MPI_Query_thread(&level) : MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level));
  reason = "MPI does not grant MPI_THREAD_MULTIPLE";
  return level == MPI_THREAD_MULTIPLE ? new MpiNetwork(!was_started) : nullptr;
}

}  // namespace

void* ramie_plug_in() {
  static NetworkPlugIn entry{join};
  return &entry;
}

}  // namespace ramie::detail
