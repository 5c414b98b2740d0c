#pragma once

#include <string>
#include <vector>

#include "ramie/error.h"

// One program, run by several processes. docs/meshes.md says how to launch it.

namespace ramie {

/// 0 and 1, unless `distributed::initialize` has joined a job.
int process_index();
int process_count();

namespace distributed {

/// Joins the other processes if `mpirun` or `srun` started this one, and otherwise does nothing and needs no MPI. Call
/// it first: the devices of all processes are then in `devices()`, and those of one host share out its cores.
void initialize(SourceLocation where = {});

/// Returns when all processes have called it.
void barrier(SourceLocation where = {});

/// The bytes that each process gives, in the order of the processes.
std::vector<std::string> all_gather(std::string_view own, SourceLocation where = {});

}  // namespace distributed
}  // namespace ramie
