# Needs only Python 3.11 to 3.13, git and make. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint generated

demo: .venv/.installed
	$(BIN)/python examples/demo.py

test: .venv/.installed-dev
	$(BIN)/python tests/fetch_models.py
	$(BIN)/pytest -n auto $(ARGS)

quick: .venv/.installed-dev
	$(BIN)/python tests/fetch_models.py
	$(BIN)/pytest -n auto -m "not slow" $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The Claude Code plugin and this repository's own OpenCode set-up, from reflexion/hosts/.
generated: .venv/.installed
	$(BIN)/python -m reflexion.hosts.claude.plugin
	$(BIN)/reflexion install opencode

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/.installed
