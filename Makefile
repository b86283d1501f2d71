PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint lock migration stored-database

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

# make migration NAME="Add a table of pens"
migration: .venv/.installed-dev
	$(BIN)/python migrations/new.py "$(NAME)"
	$(BIN)/ruff format migrations

stored-database: .venv/.installed-dev
	$(BIN)/python -m tests.upkeep.sample_farm
