PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint

demo: $(READY)
	$(BIN)/cardtune demo

test: $(READY)
	$(BIN)/pytest -q -n auto

# mypy cannot follow the package-dir mapping, so it reads the source through links.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/typed/cardtune
	ln -sfn ../../../core .venv/typed/cardtune/core
	ln -sfn ../../../tui .venv/typed/cardtune/tui
	cd .venv/typed && ../bin/mypy --config-file ../../pyproject.toml -p cardtune

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
