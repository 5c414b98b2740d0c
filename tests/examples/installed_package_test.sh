#!/usr/bin/env bash
# Builds projects outside the checkout against the installed package, and runs them.
set -euo pipefail
build=$1 examples=$2 compiler=$3 flags=$4
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
for project in line_fit cart_pole; do
  cp -r "$examples/$project" "$scratch"
  cmake -S "$scratch/$project" -B "$scratch/$project/build" -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix" \
    -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_FLAGS="$flags"
  cmake --build "$scratch/$project/build"
done
"$scratch/line_fit/build/line_fit" | awk -F '[ ,]+' '{ print; fits = ($2 - 3) ^ 2 + ($4 - 1) ^ 2 < 1e-8 } END { exit !fits }'
"$scratch/cart_pole/build/train" | awk '{ print; last = $4 } NR == 1 { first = $4 } END { exit !(NR == 7 && last < first / 10) }'
