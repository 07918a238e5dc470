# Needs only Python 3.11 or later. All that it installs goes into .venv/ and .tools/.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
BENCHMARKS ?= $(patsubst tests/benchmarks/bench_%.py,%,$(wildcard tests/benchmarks/bench_*.py))

# Tests and benchmarks start many processes, and each would otherwise compile the sources anew.
unexport PYTHONDONTWRITEBYTECODE

# Benchmarks that change the firmware's constants must not find a compiled build.
export SWARMTRACK_COMPILED = 0

.PHONY: demo test toolchain lint format bench soak clean

demo: .venv/run-installed
	$(BIN)/swarmtrack emulate walk --out runs/demo

test: .venv/test-installed
	$(MAKE) --no-print-directory --jobs 2 toolchain lint
	$(BIN)/pytest --quiet --numprocesses auto --dist worksteal

toolchain: .venv/test-installed
	$(BIN)/python -m tests.toolchain

lint: .venv/test-installed .tools/stubs/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-logo --cache-dir .tools/import-linter
	$(BIN)/mypy
	$(BIN)/mypy --config-file tests/micropython-mypy.ini

format: .venv/test-installed
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

bench: .venv/bench-installed
	@failed=; for name in $(BENCHMARKS); do \
		printf '\n== %s\n' $$name; $(BIN)/python -m tests.benchmarks.bench_$$name || failed="$$failed $$name"; \
	done; test -z "$$failed" || { echo "Failed:$$failed"; exit 1; }

soak: .venv/test-installed
	$(if $(SOAK),,$(BIN)/pytest --quiet --numprocesses auto -m soak)
	$(BIN)/python -m tests.soak $(SOAK)

clean:
	rm -rf .venv .tools .mypy_cache .pytest_cache .ruff_cache .hypothesis dist

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/run-installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/test-installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[dask,fast,test]'
	@touch $@

.venv/bench-installed: .venv/test-installed
	$(INSTALL) --editable '.[bench]'
	@touch $@

# Kept out of .venv, where they would hide CPython's own modules from the type checker.
.tools/stubs/installed: | $(BIN)/uv
	$(INSTALL) --target .tools/stubs micropython-esp32-stubs
	@touch $@
