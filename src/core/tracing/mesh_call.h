#pragma once

#include "core/base/recent.h"
#include "core/tracing/array_data.h"
#include "runtime/collectives/processes.h"
#include "runtime/executable.h"

namespace ramie::detail {

struct MeshExecutable;

/// Runs one program on meshes. It is partitioned and compiled for each way in which its arguments lie.
///
/// The devices are those of the largest mesh that it names, or else those of an argument. Every result is on them. An
/// argument that is on other devices is gathered, and one that is on no mesh is read by all where it is, or
/// copied to each accelerator.
class MeshCalls {
 public:
  std::shared_ptr<const Executable> executable_for(const ProgramPtr& program, const Arrays& captured,
                                                   const Arrays& arguments);
  /// The results may take the memory of an argument that is the only handle to it.
  Arrays call(const ProgramPtr& program, const Arrays& captured, const Arrays& arguments, bool& has_started);

 private:
  std::shared_ptr<const MeshExecutable> find(const ProgramPtr& program, std::span<const Array* const> inputs);

  Recent<MeshExecutable> known_;
};

/// Throws in all processes unless these arrays, which each holds for itself, are the same in all.
void require_same_everywhere(const CollectiveCall& joint, const Digests& digests, const Types& types);
std::uint64_t digest_of_elements(const Array& x);
std::uint64_t digest_of_mesh(const MeshData& mesh);

}  // namespace ramie::detail
