PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
READY_TO_DEVELOP := .venv/.ready-to-develop

.PHONY: run test lint schemas lock

run: $(READY)
ifdef SHOPS
	$(BIN)/kraul crawl $(SHOPS) $(OPTIONS)
	$(BIN)/kraul search "$(QUERY)"
else
	$(BIN)/kraul demo
endif

test: lint
	$(BIN)/pytest

lint: $(READY_TO_DEVELOP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schemas: $(READY)
	$(BIN)/python -m streams.schemas schemas

lock: $(READY)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kraul needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

$(READY): pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	@touch $@

$(READY_TO_DEVELOP): pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev,opensearch]'
	@touch $@ $(READY)

-include deploy/servers.mk
