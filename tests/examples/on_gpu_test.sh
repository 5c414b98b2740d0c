#!/usr/bin/env bash
# The first losses of the main job and of `ramie train` on a kind of GPU are the CPU's, and the pipelined example learns there.
set -euo pipefail
kind=$1 char_lm=$2 pipelined_training=$3 ramie=${4:-}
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

[[ $ramie ]] || exit 0
"$ramie" sample --rows 600 >clicks.csv
for device in cpu "$kind"; do
  "$ramie" train clicks.csv --label clicked --time time --epochs 1 --batch 128 --width 4 --device "$device" --out "$device"
  "$ramie" predict "$device" clicks.csv | tail -n +2 >"$device.csv"
done
paste cpu.csv "$kind.csv" | awk '{ near += ($1 - $2) ^ 2 <= (1e-3 * $1) ^ 2 } END { print near; exit near != 600 }'
