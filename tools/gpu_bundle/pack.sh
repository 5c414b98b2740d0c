#!/usr/bin/env bash
# pack.sh BUILD writes dist/ramie-gpu.tar.xz: the wheel, unpacked, with the tests and benchmarks that need a GPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$1 bundle=build/bundle/ramie-gpu

rm -rf "$bundle"
mkdir -p "$bundle"/{bin,bench,tests}
wheels=(--quiet --no-compile --only-binary :all: --python-version 3.12)
build/wheel/venv/bin/pip install "${wheels[@]}" --no-deps --target "$bundle/python" dist/ramie-*.whl
build/wheel/venv/bin/pip install "${wheels[@]}" --target "$bundle/spare" numpy ml_dtypes
find "$bundle/spare" -name tests -prune -exec rm -r {} +

for program in tests/{gpu,backward,transforms,compiler}_test examples/{char_lm,pipelined_training}; do
  strip "$build/$program" -o "$bundle/bin/${program#*/}"
done
# Those take the wheel's library, under the name that they were linked with.
ln -s libramie.so "$bundle/python/ramie/$(basename "$build"/src/libramie.so.?.?)"
cp "$(ldd "$build/tests/gpu_test" | grep -o '/\S*libfmt\S*')" "$bundle/python/ramie"

cp bench/{workloads,programs,run_dense,run_torch}.py "$bundle/bench"
cp tests/examples/on_gpu_test.sh tests/python/test_cuda.py "$bundle/tests"
cp --parents tests/cuda_double/controls.h "$bundle"
cp tools/gpu_bundle/run.py "$bundle"
XZ_OPT=${XZ_OPT:--T0} tar --create --xz --file dist/ramie-gpu.tar.xz --directory build/bundle ramie-gpu
du --human-readable dist/ramie-gpu.tar.xz
