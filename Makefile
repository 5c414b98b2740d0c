# A thin front for the CMake presets. PRESET may be release, clang or address.
PRESET ?= release
JOBS ?= $(shell nproc)
BUILD := build/$(PRESET)

# Lets checkouts in different folders share compiled objects.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := 1

.PHONY: build run test lint format bench deps configure clean

build: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS)

run: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target char_lm
	$(BUILD)/examples/char_lm $(ARGS)

test: build
	ctest --preset $(PRESET) --parallel $(JOBS)

bench: configure
	cmake --build --preset $(PRESET) --parallel $(JOBS) --target overheads
	$(BUILD)/bench/overheads

CXX_FILES = $(shell find include src tests examples bench -name '*.h' -o -name '*.cc')

lint: build
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	python3 tools/check_layers.py
	python3 tools/tidy.py $(BUILD) --jobs $(JOBS)

format: deps
	@clang-format-19 -i $(CXX_FILES)

deps:
	@tools/install_packages.sh

configure: deps
	@test -f $(BUILD)/build.ninja || cmake --preset $(PRESET)

clean:
	rm -rf build
