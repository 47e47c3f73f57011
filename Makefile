# Everything runs in a local virtual environment, which is set up on first use.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FUZZ_SECONDS ?= 1200

KERNELS := $(shell find include -type f)
PACKAGE := $(wildcard $(addprefix pyx/stridewise/*., py pyi pyx pxd pxi))
C_FILES := $(KERNELS) $(wildcard tests/c/*) benchmarks/limits.c
INSTALLED := $(VENV)/.installed

# Names the requirements in one table of pyproject.toml, so that pip need not build us to find them.
requirements = $$($(BIN)/python -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))$(1))')
extra = $(call requirements,["project"]["optional-dependencies"]["$(1)"])

.PHONY: demo test test-large fuzz bench scaling lint format clean test-strict test-clang \
	test-serial test-sanitized fuzz-sanitized test-kernels test-tsan test-old-x86 test-aarch64 \
	compile-macos test-ecosystem

$(VENV)/.tools: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q $(call requirements,["build-system"]["requires"])
	touch $@

$(VENV)/.%-extra: $(VENV)/.tools
	$(BIN)/pip install -q $(call extra,$*)
	touch $@

$(INSTALLED): $(VENV)/.tools setup.py $(KERNELS) $(PACKAGE)
	$(BIN)/pip install -q --no-build-isolation ".[test]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/python -m benchmarks.demo

test: $(INSTALLED)
	$(BIN)/pytest -q $(ARGS)

test-large: $(INSTALLED)
	$(BIN)/pytest -q -m large

# This makes environments of its own, and needs Python 3.11 and micromamba.
test-ecosystem:
	bash .ci/ecosystem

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

.SECONDARY:

clean:
	rm -rf build dist wheelhouse $(VENV) pyx/*.egg-info pyx/stridewise/*.so

# Other builds of the package, each in a folder of its own and with warnings as errors.
# Users pass such flags, which turn on a part of an instruction set.
USER_FLAGS = $(if $(filter x86_64,$(shell uname -m)),-mavx2)
# With the checks that are left out here, and with inline ones, the loops take ten times as long
# to compile.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-sanitize=alignment,null,pointer-overflow,object-size -fno-sanitize-address-use-after-scope \
	--param=asan-instrumentation-with-call-threshold=0
build/strict/.built: SETTINGS = CFLAGS=-Werror
build/clang/.built: SETTINGS = CFLAGS="-Werror -O0 $(USER_FLAGS)" CC=clang
build/serial/.built: SETTINGS = CFLAGS="-Werror -O0" STRIDEWISE_OPENMP=0
build/sanitized/.built: SETTINGS = CFLAGS="-O0 -g -g1 $(SANITIZERS)" LDFLAGS="$(SANITIZERS)" CC=gcc
# Python keeps memory until it exits, which is no leak; failed allocations are part of the tests.
# Paddle mixes up the kinds of C++ delete as it exits, and we have no C++.
SANITIZED = PYTHONPATH=$(CURDIR)/build/sanitized/lib LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:alloc_dealloc_mismatch=0

build/%/.built: setup.py $(KERNELS) $(PACKAGE) | $(VENV)/.test-extra
	rm -rf $(@D)/temp $(@D)/lib
	STRIDEWISE_OPENMP=1 $(SETTINGS) $(BIN)/python setup.py -q build --force -t build/$*/temp --build-lib build/$*/lib
	touch $@

test-strict test-clang test-serial: test-%: build/%/.built
	PYTHONPATH=$(CURDIR)/build/$*/lib $(BIN)/pytest -q $(ARGS)

test-sanitized: build/sanitized/.built
	$(SANITIZED) $(BIN)/pytest -q --capture=sys $(ARGS)

fuzz-sanitized: build/sanitized/.built
	$(SANITIZED) STRIDEWISE_CACHE_MB=0 $(BIN)/python -m tests.fuzz --seconds $(FUZZ_SECONDS) $(addprefix --seed=,$(FUZZ_SEED))

# The kernels alone, and the C checks that are linked with them.
build/kernels/% build/tsan/%: COMPILER = $(CC)
build/tsan/%: FLAGS = -g -g1 -fsanitize=thread
CHECK = $(COMPILER) $(FLAGS) -O2 -Wall -Werror -fopenmp -Iinclude -Wl,--wrap=malloc tests/c/*.c \
	$$(find $(@D)/temp/*/include -name '*.o') -lm -o $@

build/%/.compiled: setup.py $(KERNELS) | $(VENV)/.tools
	rm -rf $(@D)/temp
	STRIDEWISE_OPENMP=1 CC="$(COMPILER)" CFLAGS="$(strip -Werror $(FLAGS))" \
		$(BIN)/python setup.py -q build_ext --kernels-only -t $(@D)/temp
	touch $@

build/%/check: build/%/.compiled $(wildcard tests/c/*)
	$(CHECK)

test-kernels: build/kernels/check
	$<

# GCC's ThreadSanitizer cannot start where the system spreads addresses widely, hence setarch.
test-tsan: build/tsan/check
	setarch -R $< 24

# This needs qemu-user.
test-old-x86: build/kernels/check $(INSTALLED)
	qemu-x86_64 -cpu qemu64 $< 40
	qemu-x86_64 -cpu SandyBridge $(BIN)/python -m tests.fuzz --seed 0 --trials 15

# Zig has the headers of macOS. LLVM's omp.h, from libomp-dev, is the same on every system.
build/macos/%: COMPILER = $(BIN)/python -m ziglang cc -target aarch64-macos
build/macos/%: FLAGS = -Ibuild/macos/openmp
build/macos/.compiled: build/macos/openmp/omp.h

build/macos/openmp/omp.h: $(VENV)/.tools
	$(BIN)/pip install -q "ziglang==0.17.*"
	install -D -m 644 "$$(clang -print-file-name=include/omp.h)" $@

compile-macos: build/macos/.compiled

# The package is cross-compiled, and tested on an emulated Python for aarch64. This needs
# qemu-user, gcc-aarch64-linux-gnu and micromamba.
ARM := $(abspath build/aarch64/python)
build/aarch64/%: COMPILER = aarch64-linux-gnu-gcc
build/aarch64/.built: SETTINGS = CC=$(COMPILER) LDSHARED="$(COMPILER) -shared" \
	CFLAGS="-Werror -O0 -I$(ARM)/include/python3.11" SETUPTOOLS_EXT_SUFFIX=.so
build/aarch64/.built: | $(ARM)/bin/emulated

$(ARM)/bin/emulated: tests/emulated-python | $(VENV)/.tools
	micromamba create -y -q -p $(ARM) --platform linux-aarch64 -c conda-forge python=3.11
	$(BIN)/pip install -q --target $(ARM)/lib/python3.11/site-packages --only-binary :all: \
		--python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
		numpy $(call extra,test)
	install $< $@

build/aarch64/check: build/aarch64/.built $(wildcard tests/c/*)
	$(CHECK)

test-aarch64: build/aarch64/check
	qemu-aarch64 -L /usr/aarch64-linux-gnu $< 40
	PYTHONPATH=$(CURDIR)/build/aarch64/lib $(ARM)/bin/emulated -m pytest -q $(ARGS)
