PYTHON ?= python3
BIN := .venv/bin
export DBT_SEND_ANONYMOUS_USAGE_STATS := false

.PHONY: setup demo test test-all lint docs

setup: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Riverhead needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[bigquery,bucket,clickhouse,demo,mcp,oidc,postgres,snowflake,trino,dev]'
	touch $@

demo: setup
	$(BIN)/riverhead demo

test: setup
	$(BIN)/python -m compileall -q src tests benchmarks
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

test-all:
	.ci/run --all

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: setup
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build --strict
