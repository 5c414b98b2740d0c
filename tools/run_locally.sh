#!/usr/bin/env bash
# run_locally.sh shared|tcp ARGUMENTS... is mpirun on this host alone, over shared memory or over TCP on loopback.
set -euo pipefail

# Open MPI listens on every interface, so where it is permitted the job gets a network of its own.
own_network=(unshare --net)
[[ $EUID -eq 0 ]] || own_network+=(--map-root-user)
if [[ -z ${RAMIE_OWN_NETWORK:-} ]] && "${own_network[@]}" ip link set lo up 2>/dev/null; then
  RAMIE_OWN_NETWORK=$1 exec "${own_network[@]}" bash -c 'ip link set lo up && exec "$@"' - "$0" "$@"
fi

transports=$([[ $1 == tcp ]] && echo tcp || echo vader)
shift
export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
# Open MPI leaks from plug-ins that it has unloaded by the end, so no suppression can name them.
export ASAN_OPTIONS=detect_leaks=0:${ASAN_OPTIONS:-}
exec mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl "$transports,self" \
  --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo "$@"
