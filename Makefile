# Everything runs in a local virtual environment, which is set up on first use.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FUZZ_SECONDS ?= 1200

KERNELS := $(shell find include -type f)
PACKAGE := $(wildcard $(addprefix pyx/stridewise/*., py pyi pyx pxd pxi))
C_FILES := $(KERNELS) $(wildcard tests/c/*) benchmarks/limits.c
INSTALLED := $(VENV)/.installed

.PHONY: demo test test-large fuzz bench scaling lint format clean test-strict test-clang test-serial \
	test-sanitized fuzz-sanitized test-kernels test-aarch64 test-old-x86

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q "setuptools>=77" "Cython>=3.1" "numpy>=2.0"
	touch $@

$(INSTALLED): $(VENV)/.tools setup.py $(KERNELS) $(PACKAGE)
	$(BIN)/pip install -q --no-build-isolation ".[test]"
	touch $@

$(VENV)/.%-extra: $(INSTALLED)
	$(BIN)/pip install -q --no-build-isolation ".[$*]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/python -m benchmarks.demo

test: $(INSTALLED)
	$(BIN)/pytest -q

test-large: $(INSTALLED)
	$(BIN)/pytest -q -m large

fuzz: $(INSTALLED)
	$(BIN)/python -m tests.fuzz --seconds $(FUZZ_SECONDS) $(addprefix --seed=,$(FUZZ_SEED))

scaling: $(INSTALLED)
	$(BIN)/python -m benchmarks.scaling $(ARGS)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks.run $(ARGS)

lint: $(VENV)/.lint-extra
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter %.pyx %.pxd %.pxi, $(PACKAGE))
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: $(VENV)/.lint-extra
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(C_FILES)

clean:
	rm -rf build dist wheelhouse $(VENV) pyx/*.egg-info pyx/stridewise/*.so

# Other builds of the package, each in a folder of its own and with warnings as errors.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
build/strict/.built: SETTINGS = CFLAGS=-Werror
build/clang/.built: SETTINGS = CFLAGS=-Werror CC=clang
build/serial/.built: SETTINGS = CFLAGS=-Werror STRIDEWISE_OPENMP=0
build/sanitized/.built: SETTINGS = CFLAGS="-g -g1 $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" CC=gcc
# Python keeps memory until it exits, which is no leak; failed allocations are part of the tests.
SANITIZED = PYTHONPATH=build/sanitized/lib LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1

build/%/.built: setup.py $(KERNELS) $(PACKAGE) | $(INSTALLED)
	STRIDEWISE_OPENMP=1 $(SETTINGS) $(BIN)/python setup.py -q build --force -t build/$*/temp --build-lib build/$*/lib
	touch $@

test-strict test-clang test-serial: test-%: build/%/.built
	PYTHONPATH=build/$*/lib $(BIN)/pytest -q

test-sanitized: build/sanitized/.built
	$(SANITIZED) $(BIN)/pytest -q --capture=sys

fuzz-sanitized: build/sanitized/.built
	$(SANITIZED) STRIDEWISE_CACHE_MB=0 $(BIN)/python -m tests.fuzz --seconds $(FUZZ_SECONDS) $(addprefix --seed=,$(FUZZ_SEED))

CHECK_FLAGS := -O2 -Wall -Werror -fopenmp -Iinclude -Wl,--wrap=malloc tests/c/*.c

test-kernels: build/strict/.built
	$(CC) $(CHECK_FLAGS) $$(find build/strict/temp/*/include -name '*.o') -lm -o build/check
	build/check

# These two need qemu-user, and the first gcc-aarch64-linux-gnu.
test-aarch64:
	mkdir -p build
	aarch64-linux-gnu-gcc $(CHECK_FLAGS) -O3 -ffp-contract=off -fwrapv -fno-strict-aliasing \
		-fno-math-errno -DSW_ISA=baseline $(filter %.c, $(KERNELS)) -lm -o build/check-aarch64
	qemu-aarch64 -L /usr/aarch64-linux-gnu build/check-aarch64

test-old-x86: test-kernels
	qemu-x86_64 -cpu qemu64 build/check
	qemu-x86_64 -cpu SandyBridge $(BIN)/python -m tests.fuzz --seed 0 --trials 40
