# A thin front for the CMake presets. PRESET may be release, conda, clang, address or thread.
IN_CONDA := $(wildcard $(CONDA_PREFIX)/conda-meta/llvmdev-*)
PRESET ?= $(if $(IN_CONDA),conda,release)
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
PROGRAMS ?= 2000
BUILD := build/$(PRESET)
VENV := build/venv$(if $(IN_CONDA),-conda)
NEWEST := build/newest
PEERS := build/peers
LIBRARIES := build/libraries
TORCHREC := build/torchrec
PYTHON := PYTHONPATH=$(CURDIR)/$(BUILD)/python $(VENV)/bin/python
CXX_FILES = $(shell find include src apps python tests examples bench -name '*.h' -o -name '*.cc')
# Followed by groups of tools/packages.txt. The environment of environment.yml has all that it needs.
INSTALL := $(if $(IN_CONDA),@:,@tools/install_packages.sh)
COMPILE := cmake --build --preset $(PRESET) --parallel $(JOBS)

# Lets checkouts in different folders share compiled objects, those with precompiled headers too.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

.PHONY: build run test test-cxx test-newest-jax sanitize stress fuzz wheel test-wheel gpu-bundle bench lint format reference deps configure clean

build: configure
	$(COMPILE)

# It installs and builds only what the example needs.
run:
	$(INSTALL) library
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET) -DRAMIE_BUILD_TESTS=OFF -DRAMIE_EXAMPLES=ON
	$(COMPILE) --target char_lm
	$(BUILD)/examples/char_lm $(ARGS)

test: test-cxx test-newest-jax
	LD_LIBRARY_PATH=$(CURDIR)/$(BUILD)/tests/cuda_double/lib $(PYTHON) -m pytest --numprocesses $(JOBS)

test-cxx: build
	ctest --preset $(PRESET) --parallel $(JOBS)

# That JAX needs a newer Python, and so its own build of the bindings. The rest comes out of ccache.
test-newest-jax: build
	test -d $(NEWEST)-venv || $$(tools/new_python.sh) -m venv $(NEWEST)-venv
	$(NEWEST)-venv/bin/pip install --quiet --upgrade jax pytest pytest-xdist $$(grep -o '^nanobind[^ ]*' tools/requirements.txt)
	@test -d $(NEWEST)/python || cmake --preset $(PRESET) -B $(NEWEST) -DRAMIE_BUILD_TESTS=OFF -DRAMIE_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/$(NEWEST)-venv/bin/python
	cmake --build $(NEWEST) --parallel $(JOBS) --target _core
	PYTHONPATH=$(CURDIR)/$(NEWEST)/python $(NEWEST)-venv/bin/python -m pytest --numprocesses $(JOBS) tests/python/test_jax.py

sanitize:
	$(MAKE) test-cxx PRESET=address
	$(MAKE) test-cxx PRESET=thread

stress: build
	RAMIE_CACHE_DIR= $(BUILD)/tests/stress_test
	$(BUILD)/tests/embedding_test --gtest_brief=1 --gtest_filter='SharedTables.*' --gtest_repeat=20
	RAMIE_CACHE_DIR= RAMIE_TEST_PROGRAMS=$(PROGRAMS) $(BUILD)/tests/compiler_test --gtest_brief=1
	RAMIE_CACHE_DIR= RAMIE_TEST_PROGRAMS=$(PROGRAMS) $(BUILD)/tests/export_test --gtest_brief=1

# Only the readers are instrumented. The seeds are the fixtures, and what is found beyond them is kept in the build folder.
fuzz: build
	$(INSTALL) clang
	clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Isrc \
	  tests/io/fuzz_readers.cc src/libs/io/*.cc src/runtime/module_format.cc -o $(BUILD)/fuzz_readers \
	  -L$(BUILD)/src -Wl,-rpath,$(CURDIR)/$(BUILD)/src -lramie -lfmt -lxxhash -lz
	mkdir -p $(BUILD)/corpus
	$(BUILD)/fuzz_readers -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/ $(BUILD)/corpus tests/fixtures

wheel: deps
	tools/build_wheel.sh $$(tools/new_python.sh)

test-wheel: wheel
	tests/wheel/wheel_test.sh $$(tools/new_python.sh) dist/ramie-*.whl

gpu-bundle: build wheel
	tools/gpu_bundle/pack.sh $(BUILD)

# FBGEMM's library loads only into the PyTorch that it was built for, and TorchRec would pull in its CUDA build.
$(TORCHREC)/ready:
	python3 -m venv $(TORCHREC)
	$(TORCHREC)/bin/pip install --quiet 'torch==2.14.*' 'fbgemm-gpu-cpu==1.9.*' tensordict torchmetrics==1.0.3 tqdm pyre-extensions
	$(TORCHREC)/bin/pip install --quiet --no-deps 'torchrec==1.9.*'
	touch $@

# The newest JAX that all of these run on.
$(LIBRARIES)/ready:
	$$(tools/new_python.sh) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/pip install --quiet 'jax==0.11.*' blackjax diffrax equinox flax numpyro optax gymnasium matplotlib seaborn
	$(LIBRARIES)/bin/pip install --quiet --no-deps gymnax
	touch $@

# From Python it is the wheel that is timed, beside the newest peers.
bench: build wheel $(TORCHREC)/ready $(LIBRARIES)/ready
	test -d $(PEERS) || $$(tools/new_python.sh) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --upgrade jax flax torch huggingface_hub onnx onnxruntime casadi implicit pandas \
	  $$(grep ^pyarrow tools/requirements.txt)
	$(PEERS)/bin/pip install --quiet --force-reinstall --no-deps dist/ramie-*.whl
	$(PEERS)/bin/python bench/dense.py --json $(BUILD)/dense.json $(ARGS)
	$(PEERS)/bin/python bench/chart.py $(BUILD)/dense.json $(BUILD)/speedups.svg
	$(LIBRARIES)/bin/pip install --quiet --force-reinstall --no-deps dist/ramie-*.whl
	PYTHONPATH=bench $(LIBRARIES)/bin/python -m corpus libraries
	PYTHONPATH=bench $(PEERS)/bin/python -m corpus tuned
	PYTHONPATH=bench $(PEERS)/bin/python -m corpus aside
	$(PEERS)/bin/python bench/sweeps.py
	$(PEERS)/bin/python bench/pretrained.py
	$(PEERS)/bin/python bench/exported.py $(BUILD)/examples
	$(PEERS)/bin/python bench/python_overheads.py
	$(PEERS)/bin/python bench/linalg.py
	$(PEERS)/bin/python bench/numerics.py
	$(PEERS)/bin/python bench/compile_time.py
	$(PEERS)/bin/python bench/growth.py
	$(PEERS)/bin/python bench/modules.py
	$(PEERS)/bin/python bench/meshes.py $(BUILD)/bench/all_reduce
	$(PEERS)/bin/python bench/remat.py
	$(PEERS)/bin/python bench/backward_ops.py
	$(PEERS)/bin/python bench/embeddings.py $(TORCHREC)/bin/python
	$(PEERS)/bin/python bench/opencl.py $(BUILD)/examples/char_lm
	$(PEERS)/bin/python bench/large_tables.py $(BUILD)
	$(PEERS)/bin/python bench/tabular.py $(BUILD)
	$(PEERS)/bin/python bench/recommenders.py
	$(BUILD)/bench/microbenchmarks
	$(BUILD)/bench/real_time
	$(PEERS)/bin/python bench/control.py
	$(INSTALL) bench
	cmake --preset $(PRESET) -DRAMIE_CERES=ON
	$(COMPILE) --target least_squares
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BUILD)/bench/least_squares

lint: build
	$(INSTALL) lint
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	cp $(BUILD)/python/ramie/_core.pyi python/ramie
	$(VENV)/bin/mypy
	$(PYTHON) tools/check_layers.py
	$(PYTHON) tools/check_names.py
	$(PYTHON) tools/tidy.py $(BUILD) --jobs $(JOBS)

format: $(VENV)/ready
	$(INSTALL) lint
	@clang-format-19 -i $(CXX_FILES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format

reference: build
	$(INSTALL) reference
	$(PYTHON) -m pdoc --output-directory build/reference/python ramie
	doxygen tools/Doxyfile

# What `pip install .` and a project of your own need.
deps:
	$(INSTALL) library plug-ins python

configure: $(VENV)/ready
	$(INSTALL) library plug-ins tests $(if $(filter clang,$(PRESET)),clang)
	@test -d $(BUILD)/python || \
	  cmake --preset $(PRESET) -DRAMIE_BUILD_TESTS=ON -DRAMIE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python

$(VENV)/ready: tools/requirements.txt
	$(INSTALL) python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@

clean:
	rm -rf build dist

.NOTPARALLEL:
