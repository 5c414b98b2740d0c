# A thin front for the CMake presets. PRESET may be release, clang, address or thread.
PRESET ?= release
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
PROGRAMS ?= 2000
BUILD := build/$(PRESET)
VENV := build/venv
PEERS := build/peers
TORCHREC := build/torchrec
WITH_RAMIE := PYTHONPATH=$(CURDIR)/$(BUILD)/python
PYTHON := $(WITH_RAMIE) $(VENV)/bin/python
CXX_FILES = $(shell find include src apps python tests examples bench -name '*.h' -o -name '*.cc')

# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: build run test test-cxx sanitize stress fuzz lint format surface reference bench deps configure clean

build: configure $(VENV)/ready
	@test -d $(BUILD)/python || cmake --preset $(PRESET) -DRAMIE_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python
	cmake --build --preset $(PRESET) --parallel $(JOBS)

run: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target char_lm
	$(BUILD)/examples/char_lm $(ARGS)

test: build test-cxx
	$(PYTHON) -m pytest --numprocesses $(JOBS)

test-cxx: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS)
	ctest --preset $(PRESET) --parallel $(JOBS)

sanitize:
	$(MAKE) test-cxx PRESET=address
	$(MAKE) test-cxx PRESET=thread

stress: build
	RAMIE_CACHE_DIR= $(BUILD)/tests/stress_test
	RAMIE_CACHE_DIR= RAMIE_TEST_PROGRAMS=$(PROGRAMS) $(BUILD)/tests/compiler_test --gtest_brief=1

# Only the readers are instrumented. The seeds are the fixtures, and what is found beyond them is kept in the build folder.
fuzz: build
	clang++-19 -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Iinclude -Isrc \
	  tests/io/fuzz_readers.cc src/io/*.cc -o $(BUILD)/fuzz_readers \
	  -L$(BUILD)/src -Wl,-rpath,$(CURDIR)/$(BUILD)/src -lramie -lfmt -lxxhash
	mkdir -p $(BUILD)/corpus
	$(BUILD)/fuzz_readers -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(BUILD)/ $(BUILD)/corpus tests/fixtures

# FBGEMM's library loads only into the PyTorch that it was built for, and TorchRec would pull in its CUDA build.
$(TORCHREC)/ready:
	python3 -m venv $(TORCHREC)
	$(TORCHREC)/bin/pip install --quiet 'torch==2.14.*' 'fbgemm-gpu-cpu==1.9.*' tensordict torchmetrics==1.0.3 tqdm pyre-extensions
	$(TORCHREC)/bin/pip install --quiet --no-deps 'torchrec==1.9.*'
	touch $@

bench: build $(TORCHREC)/ready
	test -d $(PEERS) || python3 -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --upgrade jax flax torch
	$(BUILD)/bench/microbenchmarks
	$(WITH_RAMIE) $(PEERS)/bin/python bench/python_overheads.py
	$(WITH_RAMIE) $(PEERS)/bin/python bench/backward_ops.py
	$(WITH_RAMIE) $(PEERS)/bin/python bench/compile_time.py
	$(WITH_RAMIE) $(PEERS)/bin/python bench/remat.py
	$(WITH_RAMIE) $(PEERS)/bin/python bench/modules.py
	$(WITH_RAMIE) $(PEERS)/bin/python bench/meshes.py $(BUILD)/bench/all_reduce
	$(WITH_RAMIE) $(PEERS)/bin/python bench/embeddings.py $(TORCHREC)/bin/python
	$(WITH_RAMIE) $(PEERS)/bin/python bench/linalg.py
	$(BUILD)/bench/real_time
	$(PYTHON) bench/opencl.py $(BUILD)/examples/char_lm
	$(PYTHON) bench/tabular.py $(BUILD)
	$(WITH_RAMIE) $(PEERS)/bin/python bench/dense.py --json $(BUILD)/dense.json $(ARGS)
	test ! -f $(BUILD)/dense.json || $(WITH_RAMIE) $(PEERS)/bin/python bench/chart.py $(BUILD)/dense.json $(BUILD)/speedups.svg

lint: build
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(PYTHON) tools/check_layers.py
	$(PYTHON) tools/check_names.py
	$(PYTHON) tools/surface.py $(BUILD)
	$(PYTHON) tools/tidy.py $(BUILD) --jobs $(JOBS)

format: $(VENV)/ready
	@clang-format-19 -i $(CXX_FILES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format

surface: build
	$(PYTHON) tools/surface.py $(BUILD) --record

reference: build
	$(PYTHON) -m pdoc --output-directory build/reference/python ramie
	doxygen tools/Doxyfile

deps:
	@tools/install_packages.sh

configure: deps
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

$(VENV)/ready: tools/requirements.txt | deps
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@

clean:
	rm -rf build

.NOTPARALLEL:
