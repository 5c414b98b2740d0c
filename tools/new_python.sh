#!/usr/bin/env bash
# Prints the path of a Python of 3.12 or later, which the stable ABI and the newest JAX need. Where the system's is
# older, it installs one from conda-forge into build/python.
set -euo pipefail
own=$(realpath -m "$(dirname "$0")/../build/python")

if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
  command -v python3
  exit
fi
if [[ ! -x $own/bin/python ]]; then
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if [[ -z $conda ]]; then
    echo "This needs python3 to be 3.12 or later, or else micromamba, mamba or conda to install one." >&2
    exit 1
  fi
  "$conda" create --yes --quiet --prefix "$own" --override-channels --channel conda-forge python=3.13 >&2
fi
echo "$own/bin/python"
