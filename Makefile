PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint lock check-arm migration stored-database

install: .venv/.installed

# The test tools have their own stamp, so that `make demo` does not wait for them.
.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: .venv/.installed
	$(BIN)/hoofwatch demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/.installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate --output-file constraints.txt pyproject.toml

# Every locked package that serving needs has a wheel for 64-bit ARM Linux. Nothing is run there.
check-arm: .venv/.installed-dev
	$(BIN)/uv pip compile --quiet --python-version 3.11 --python-platform aarch64-manylinux_2_28 \
		--only-binary :all: --constraint constraints.txt pyproject.toml >/dev/null

# make migration NAME="Add a table of pens"
migration: .venv/.installed-dev
	$(BIN)/python migrations/new.py "$(NAME)"
	$(BIN)/ruff format migrations

stored-database: .venv/.installed-dev
	$(BIN)/python -m tests.upkeep.sample_farm
