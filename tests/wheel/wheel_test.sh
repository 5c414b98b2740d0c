#!/usr/bin/env bash
# wheel_test.sh PYTHON WHEEL installs the wheel into a new environment beside JAX, PyTorch and Numba, and uses it.
set -euo pipefail
here=$(realpath "$(dirname "$0")") wheel=$(realpath "$2")
environment=$here/../../build/wheel/trial

[[ -d $environment ]] || "$1" -m venv "$environment"
"$environment/bin/pip" install --quiet pytest jax torch numba "$(grep ^pyarrow "$here/../../tools/requirements.txt")"
"$environment/bin/pip" install --quiet --force-reinstall --no-deps "$wheel"
PATH=$environment/bin:$PATH RAMIE_WHEEL=$wheel pytest "$here"
