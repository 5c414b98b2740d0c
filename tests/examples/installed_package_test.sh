#!/usr/bin/env bash
# Builds a project outside the checkout against the installed package, and runs it.
set -euo pipefail
build=$1 example=$2 compiler=$3 flags=$4
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
cp -r "$example" "$scratch/project"
cmake -S "$scratch/project" -B "$scratch/build" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" \
  -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_FLAGS="$flags"
cmake --build "$scratch/build"
"$scratch/build/line_fit" | awk -F '[ ,]+' '{ print; fits = ($2 - 3) ^ 2 + ($4 - 1) ^ 2 < 1e-8 } END { exit !fits }'
