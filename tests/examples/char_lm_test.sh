#!/usr/bin/env bash
# The example as a user meets it, on a tiny model.
set -euo pipefail
program=$1
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"

train() { "$program" --layers 1 --heads 2 --width 16 --context 8 --steps 300 --sample 40 "$@"; }
result() { train "$@" | sed -n '/^validation loss/,$p'; }
refuses() {
  local expected=$1 status=0
  shift
  train "$@" >/dev/null 2>message || status=$?
  if [[ $status -ne 1 ]] || ! grep -qF "$expected" message; then
    echo "expected status 1 and \"$expected\", but got $status and: $(cat message)"
    exit 1
  fi
}

for _ in {1..100}; do echo "naïve café, 日本語"; done >clean.txt
result --text clean.txt | tee clean.out
awk '/^validation loss/ { learned = $3 < 1 } END { exit !learned }' clean.out
iconv -f UTF-8 -t UTF-8 clean.out >/dev/null

{ printf '\xef\xbb\xbf'; sed 's/$/\r/' clean.txt; } >windows.txt
result --text windows.txt | diff - clean.out

iconv -f UTF-8 -t UTF-16 clean.txt >wide.txt
echo "too short" >short.txt
: >empty.txt
refuses "cannot read missing.txt: No such file or directory" --text missing.txt
refuses "it is a folder" --text .
refuses "cannot read wide.txt: it is not UTF-8 text" --text wide.txt
refuses "the text is too short: it has 10 characters, and needs 81" --text short.txt
refuses "the text is too short: it has 0 characters" --text empty.txt

train | grep -q "^validation loss"

# Within the warm-up the rate does not depend on the number of steps, so a run that is resumed ends as a whole one does.
train() { "$program" --layers 1 --width 16 --context 8 --sample 40 --text clean.txt "$@"; }
train --steps 60 --checkpoint whole.safetensors >/dev/null
train --steps 25 --checkpoint parts.safetensors >/dev/null
train --steps 60 --checkpoint parts.safetensors | grep -c "resumed after step 25"
cmp whole.safetensors parts.safetensors
refuses "was trained on other characters, or with other --heads" --heads 2 --checkpoint parts.safetensors
refuses "cannot load clean.txt: it is not a safetensors file" --checkpoint clean.txt
