PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --constraint constraints.txt
LOWEST_TESTS ?= tests/semantic/facts/test_similarity.py tests/retrieval/recall/test_cues.py tests/engine/text \
	tests/exchange/transfer/test_interruptions.py tests/api/test_access.py

.PHONY: demo test lint lowest clean

## Install graphmem, and run it on a simulated household.
demo: $(VENV)/base
	$(BIN)/graphmem demo

## Install what the tests need, and run them. They start many processes, which compiled code makes quicker.
test: $(VENV)/test
	$(BIN)/python -m compileall -q graphmem api
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile

## Style, types and the direction of imports.
lint: $(VENV)/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## Run the quicker tests on the oldest versions that pyproject.toml allows. They need Python 3.11.
lowest: | $(BIN)/python
	$(BIN)/python -m venv --clear $(VENV)/lowest
	$(VENV)/lowest/bin/python -m pip install --quiet uv pytest hypothesis playwright
	$(VENV)/lowest/bin/uv pip install --quiet --python $(VENV)/lowest --resolution lowest-direct --editable .
	$(VENV)/lowest/bin/python -m pytest $(LOWEST_TESTS)

clean:
	rm -rf $(VENV) build dist

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "graphmem needs Python 3.11 or later; try: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

$(VENV)/base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/test: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[test,lint]'
	@touch $@ $(VENV)/base
