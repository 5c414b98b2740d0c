#pragma once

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

}  // namespace distributed
}  // namespace ramie
