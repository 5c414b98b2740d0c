#!/usr/bin/env bash
# A job in which one process goes wrong ends with a message, and does not hang.
set -euo pipefail
run_locally=$1 job=$2
unset RAMIE_THREADS

ends_with() {
  local status=0 output
  output=$(timeout 120 "$run_locally" tcp -n 2 "$job" "$1" 2>&1) || status=$?
  if [[ $status -eq 0 || $status -eq 124 || ! $output =~ $2 ]]; then
    echo "$1: expected a failure and \"$2\", but got $status and: $output"
    exit 1
  fi
}

ends_with killed "exited on signal 9|Socket closed"  # The launcher or the other process notices first.
ends_with throws "its own mistake"
ends_with mpi_fails "MPI failed"
ends_with ends "another process has ended"
ends_with differs "the processes are not running the same program"
RAMIE_COLLECTIVE_TIMEOUT=5 ends_with stopped "process 0 has waited 5 s for the others"

threads=$(RAMIE_CPU_DEVICES=2 "$job" none | cut -d ' ' -f 2)
"$run_locally" shared -n 2 "$job" none | grep -c "^threads $((threads > 1 ? threads / 2 : 1))$" | grep -q 2
RAMIE_THREADS=3 "$run_locally" shared -n 2 "$job" none | grep -c "^threads 3$" | grep -q 2
if [[ $threads -gt 1 ]]; then
  core=$(taskset -cp $$ | grep -oP ': \K\d+')
  "$run_locally" shared -n 2 taskset -c "$core" "$job" none 2>&1 | grep "to 1 of its $threads cores"
fi
