# Each target sets up what it needs in $(VENV). The dependency lists are in pyproject.toml.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
RUST_SOURCES := Cargo.toml Cargo.lock $(wildcard rust/*/Cargo.toml) $(shell find rust/*/src -name '*.rs')

# Zig links against an old glibc, which makes a Linux wheel portable.
ifeq ($(shell uname),Linux)
PORTABLE := --zig --compatibility manylinux2014
endif

.PHONY: help build demo test test-neon peers lint docs bench bench-page bench-kernels wheel check-wheel check-install

help: ## List the targets
	@awk -F ':.*## ' 'NF == 2 { printf "make %-14s %s\n", $$1, $$2 }' Makefile

build: $(VENV)/built ## Build voxtrace and install it, editable, in the virtual environment

demo: build ## Run both published methods and a whole case on the bundled recordings
	$(BIN)/voxtrace demo --papers

test: build $(VENV)/group-test ## Run the Rust and Python tests; ARGS go to pytest
	cargo test --locked --quiet -p voxtrace-core
	$(BIN)/pytest $(ARGS)

test-neon: ## Run the Rust tests for AArch64 under QEMU (see docs/install.md)
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
	cargo test --locked --lib -p voxtrace-core --target aarch64-unknown-linux-gnu

peers: $(VENV)/group-peers ## Install the Python libraries that tests and benchmarks compare with

lint: build $(VENV)/group-lint ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	cargo fmt --check
	PYO3_PYTHON="$(abspath $(BIN))/python" cargo clippy --locked --quiet --workspace --all-targets -- -D warnings

docs: build ## Generate the API and command references and the third-party notices
	$(BIN)/python -m tools.reference
	$(BIN)/python -m tools.notices

bench: build peers $(VENV)/group-bench ## Time everything beside its peers, on AUDIO if given; ARGS go to the runner
	$(BIN)/python -m benches.run $(if $(AUDIO),--audio "$(AUDIO)") $(ARGS)

bench-page: build peers $(VENV)/group-bench ## Time the rows of docs/speed.md, and rewrite them and the README's
	$(BIN)/python -m benches.run --page

bench-kernels: ## Time the core's FFT and matrix product beside Rust libraries, then again on AVX2
	cargo run --locked --quiet --release -p voxtrace-comparison --features avx512
	VOXTRACE_SIMD=avx2 cargo run --locked --quiet --release -p voxtrace-comparison

wheel: $(VENV)/group-wheel ## Build the source distribution and a portable wheel in dist/
	rm -f dist/voxtrace-*
	$(BIN)/maturin sdist --out dist
	PATH="$(abspath $(BIN)):$$PATH" maturin build --locked --release --strip $(PORTABLE) --out dist

check-wheel: wheel ## Install the wheel outside the checkout, without Rust, and run the demo
	$(BIN)/python tools/try_install.py wheel

check-install: wheel ## The same for the sdist, a git URL, the oldest dependencies and OTHER_PYTHON
	$(BIN)/python tools/try_install.py wheel sdist git oldest
	$(if $(OTHER_PYTHON),"$(OTHER_PYTHON)" tools/try_install.py wheel)

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("voxtrace needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	@touch $@

$(VENV)/built: $(VENV)/created pyproject.toml $(RUST_SOURCES)
	@echo "Building voxtrace. The first build takes a few minutes."
	$(BIN)/pip install --quiet --editable '.[dask,neural]'
	@touch $@

$(VENV)/group-%: $(VENV)/created pyproject.toml
	$(BIN)/pip install --quiet --group $*
	@touch $@
