#!/usr/bin/env bash
# The main job, whole.
set -euo pipefail
if [[ -z ${RAMIE_SHARED:-} ]]; then
  echo "skipped: RAMIE_SHARED does not name a folder with data/tinyshakespeare.txt"
  exit 77
fi
"$1" --text "$RAMIE_SHARED/data/tinyshakespeare.txt" --steps 2000 |
  awk '{ print } /^validation loss/ { reached = $3 <= 1.92 } END { exit !reached }'
