#!/usr/bin/env bash
# build_wheel.sh PYTHON writes into dist/ a wheel that holds every library that it needs, but for MPI and Arrow.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/wheel

[[ -d $work/venv ]] || "$1" -m venv "$work/venv"
export PATH=$work/venv/bin:$PATH
pip install --quiet --requirement tools/wheel_requirements.txt
openblas=$(python -c 'import scipy_openblas32; print(scipy_openblas32.get_lib_dir())')

# The licences of what the wheel holds go with it.
mkdir -p "$work/notices"
cp "$openblas"/../../scipy_openblas32-*.dist-info/licenses/LICENSE.txt "$work/notices/openblas.txt"
for package in llvm-19-dev libdnnl-dev ocl-icd-opencl-dev libgomp1 libfmt-dev libxxhash-dev libzstd-dev \
  nlohmann-json3-dev libcli11-dev; do
  cp "/usr/share/doc/$package/copyright" "$work/notices/${package%-dev}.txt"
done
pip download --quiet --no-deps --no-binary ducc0 --requirement tools/ducc_requirements.txt --dest "$work"
tar --extract --file "$work"/ducc0-*.tar.gz --directory "$work"
ducc=$(echo "$work"/ducc0-*/)
# DUCC's LICENSE is the GPL, but the files that Ramie compiles are offered under this one too.
sed '/POSSIBILITY OF SUCH DAMAGE/q' "$ducc/src/ducc0/fft/fft.h" > "$work/notices/ducc.txt"

rm -f "$work"/ramie-*.whl dist/ramie-*.whl
PKG_CONFIG_PATH=$openblas/pkgconfig pip wheel --no-deps --no-build-isolation --wheel-dir "$work" . \
  --config-settings build-dir="$work/cmake" \
  --config-settings cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache \
  --config-settings cmake.define.DUCC_SOURCE_DIR="$ducc" \
  --config-settings cmake.define.RAMIE_NOTICES="$work/notices"
# A job must use the MPI of its launcher, and Arrow is an extra.
auditwheel repair --exclude 'libmpi.so*' --exclude 'libarrow.so*' --exclude 'libparquet.so*' --wheel-dir dist "$work"/ramie-*.whl
du --human-readable dist/ramie-*.whl
