PYTHON ?= python3
SHARED ?= ../shared
BIN := .venv/bin

.PHONY: demo test lint kafka bench

demo: .venv/.installed
	$(BIN)/streamgeo demo

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

kafka: .venv/.installed
	$(BIN)/python -m tools.kafka

# Such as: make bench ARGS="geoparse accuracy", or ARGS=--long
bench: .venv/.installed-bench
	$(BIN)/python -m bench --shared $(SHARED) $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"streamgeo needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q streamgeo
	@touch $@

.venv/.installed-%: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
