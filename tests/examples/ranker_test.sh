#!/usr/bin/env bash
# A job that is resharded, killed twice, and resumed on other devices and processes, follows the plain one.
set -euo pipefail
run_locally=$1 ranker=$2 plain_ranker=$3
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

is_killed() { ! "$@" >>job.out; }
is_killed "$run_locally" shared -n 2 "$ranker" --checkpoint run --devices 2 --kill-at 130
is_killed "$ranker" --checkpoint run --devices 2 --kill-at 170
"$run_locally" tcp -n 3 "$ranker" --checkpoint run >>job.out
cat job.out
grep -q "moved [1-9][0-9]* bytes of weights and [1-9]" job.out
grep -q "resumed after step 120, on 2 devices" job.out
grep -q "resumed after step 160, on 3 devices" job.out

# Rounding may put one sample of the 96 on the other side of zero.
"$plain_ranker" >plain.out
awk 'function near(a, b, within) { if ((a - b) ^ 2 > within ^ 2) { print "step", $2 ":", a, "against", b; wrong = 1 } }
     NR == FNR { loss[$1] = $2; accuracy[$1] = $3; mean[$1] = $4; next }
     /^step/ { near($4, loss[$2], 1e-4); near($6, accuracy[$2], 0.011); near($9, mean[$2], 1e-4); lines++; last = $4 }
     END { exit wrong || lines != 22 || last > 0.6 }' plain.out job.out
