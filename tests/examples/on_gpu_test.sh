#!/usr/bin/env bash
# The main job's first losses on a kind of GPU are the CPU's, and the pipelined example learns there.
set -euo pipefail
kind=$1 char_lm=$2 pipelined_training=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

"$pipelined_training" --device "$kind" >pipelined.out 2>&1 || true
cat pipelined.out
if grep -q "there is no $kind device" pipelined.out; then exit 77; fi
grep -q "step 2000  loss 0\.0[0-3]" pipelined.out

for _ in {1..100}; do echo "the quick brown fox jumps over the lazy dog"; done >text.txt
for device in cpu "$kind"; do
  "$char_lm" --layers 2 --heads 2 --width 32 --context 16 --sample 8 --text text.txt --steps 20 --every-step --device "$device" |
    grep -o "loss [0-9.]*" >"$device.out"
done
paste cpu.out "$kind.out" | awk '{ print; near += ($2 - $4) ^ 2 <= 1e-3 ^ 2 } END { exit near != 21 }'
