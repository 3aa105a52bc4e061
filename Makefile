PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet
PYTEST = $(BIN)/pytest -n auto --dist worksteal --database both
RESOLVE = $(BIN)/uv pip compile --quiet --python-version 3.11
UPGRADE = --upgrade
PLATFORMS = x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-apple-darwin aarch64-apple-darwin \
	x86_64-pc-windows-msvc

.PHONY: demo test test-ci test-all lint docs lock

demo: $(VENV)/.app
	$(BIN)/prefbest demo $(ARGS)

test: $(VENV)/.dev
	$(PYTEST) --tier first $(ARGS)

test-ci:
	$(MAKE) test-all ARGS="--tier first --tier second $(ARGS)"

test-all: $(VENV)/.dev
	@$(BIN)/python -m tests.support.chromium
	$(PYTEST) $(ARGS)

docs: $(VENV)/.dev
	$(BIN)/mkdocs build --strict

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DATABASE_URL=sqlite://:memory: $(BIN)/prefbest makemigrations --check --dry-run

# Renews the versions in the Docker image, and checks that each platform has a wheel for each.
# To keep the versions that still fit pyproject.toml, run `make lock UPGRADE=`.
lock: $(VENV)/.dev
	$(RESOLVE) pyproject.toml --extra parquet --universal --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock $(UPGRADE)
	for platform in $(PLATFORMS); do \
		$(RESOLVE) requirements.lock --python-platform $$platform --only-binary :all: \
			> /dev/null || exit; \
	done

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "prefbest needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.app
