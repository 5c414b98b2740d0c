#!/usr/bin/env bash
# The examples give the same losses on one device, on several, and in several processes.
set -euo pipefail
run_locally=$1 char_lm=$2 tensor_parallel=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

for _ in {1..100}; do echo "the quick brown fox jumps over the lazy dog"; done >text.txt
options=(--layers 1 --heads 2 --width 16 --context 8 --sample 0 --text text.txt)
loss() { "$@" "${options[@]}" | awk '/^validation loss/ { print $3 }'; }
near() {
  echo "$1 against $2"
  awk -v a="$1" -v b="$2" 'BEGIN { exit !(a > 0 && (a - b) ^ 2 <= 1.01e-4 ^ 2) }'
}

alone=$(loss "$char_lm" --steps 80)
near "$alone" "$(loss "$char_lm" --steps 80 --devices 4)"
"$run_locally" shared -n 2 "$char_lm" "${options[@]}" --steps 30 --devices 2 --checkpoint run.safetensors
near "$alone" "$(loss "$run_locally" tcp -n 3 "$char_lm" --steps 80 --checkpoint run.safetensors)"
{ "$char_lm" "${options[@]}" --devices 5 2>&1 || true; } | grep -- "--batch must be a multiple of 5"

"$tensor_parallel" | tee alone.out
grep -q "a device holds 73729 of 294913 numbers" alone.out
awk '/^step 300/ { learned = $4 < 0.25 } END { exit !learned }' alone.out
"$run_locally" shared -n 2 "$tensor_parallel" | diff - alone.out
