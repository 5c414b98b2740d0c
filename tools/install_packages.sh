#!/usr/bin/env bash
# install_packages.sh GROUP... installs what is missing of those groups of packages.txt.
set -euo pipefail

mapfile -t packages < <(awk -F '[][]' -v groups=" $* " '/^\[/ { wanted = index(groups, " " $2 " ") } wanted && /^[a-z]/' \
  "$(dirname "$0")/packages.txt")

if ! command -v apt-get >/dev/null; then
  echo "This system has no apt-get. Use environment.yml, or install its equivalents of: ${packages[*]}"
  exit 0
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
[[ ${#missing[@]} -gt 0 ]] || exit 0

echo "Installing ${missing[*]} (environment.yml is the way without root)"
as_root=()
[[ $EUID -eq 0 ]] || as_root=(sudo)
"${as_root[@]}" apt-get update --quiet
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends "${missing[@]}"
