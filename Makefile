PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs docs-serve test test-all test-quick test-slow lint

demo: .venv/base.stamp
	$(BIN)/python examples/export_table.py build/demo
	$(BIN)/riskpath select build/demo/tumours.csv --target diagnosis --require "recall>=0.9" \
		--out build/demo/run
	$(BIN)/riskpath predict build/demo/run/model.riskpath build/demo/new.csv

test: lint docs test-all

# Strict: a broken link or anchor, or a page that the navigation lacks, fails the build.
docs: .venv/dev.stamp
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build

docs-serve: .venv/dev.stamp
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs serve

test-all: .venv/dev.stamp
	$(BIN)/pytest -n 2

# The folders that run no long fits, simulations or subprocesses.
QUICK := api curves display forecast interface io kernels metrics model numerics online results \
	select table/formats

test-quick: .venv/dev.stamp
	$(BIN)/pytest -n 2 $(addprefix tests/,$(QUICK))

test-slow: .venv/dev.stamp
	$(BIN)/pytest -n 2 -m slow

lint: .venv/dev.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.stamp: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
