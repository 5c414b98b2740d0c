#!/usr/bin/env bash
# runtime_alone_test.sh SAVER RUNNER RUNTIME FLAGS: a small program runs what another has compiled.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" "$work/step.ramie" >"$work/expected"
[[ $(sort -u "$work/expected" | wc -l) == 3 ]]
# In a folder of their own, the two find no plug-in.
cp "$2" "$work/runner"
cp "$3" "$work/$(objdump -p "$3" | awk '$1 == "SONAME" {print $2}')"
export LD_LIBRARY_PATH=$work
"$work/runner" "$work/step.ramie" | diff "$work/expected" -
ldd "$work/runner" >"$work/libraries"
grep -q "$work/libramie_runtime" "$work/libraries"
[[ $(grep -ciE 'llvm|dnnl|opencl|libramie\.' "$work/libraries") == 0 ]]

head -c 1000 "$work/step.ramie" >"$work/cut.ramie"
[[ $("$work/runner" "$work/cut.ramie") == *"it is damaged"* ]]

strip "$work/runner" "$work"/libramie_runtime*
bytes=$(cat "$work/runner" "$work"/libramie_runtime* | wc -c)
echo "$bytes bytes"
[[ $4 == *-fsanitize* || $bytes -lt 1000000 ]]
