SHELL := bash
PYTHON ?= python3
BIN := .venv/bin
OLDEST := .venv-oldest
PYTEST := pytest --numprocesses 2 --dist loadfile

.PHONY: install programs run demo lint test test-all test-oldest

# The product alone, which is all that `run` and `demo` need.
.venv/product: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/development: .venv/product
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[wdlfr,cluster,dev]'
	touch $@

# Each dependency at the lower bound that pyproject.toml declares.
$(OLDEST)/installed: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	grep -oE '"[a-z-]+(\[[a-z]+\])?>=[0-9.]+"' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pip install --quiet --no-compile --constraint $(OLDEST)/bounds.txt \
		--editable '.[cluster]' hypothesis openpyxl pandas psutil pytest pytest-xdist
	touch $@

install: .venv/development

programs:
	bash tests/install-programs.sh

run: .venv/product
	$(BIN)/driftnose serve

demo: .venv/product
	$(BIN)/driftnose demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test: lint
	$(BIN)/$(PYTEST) -m 'not system'

test-all: lint
	$(BIN)/$(PYTEST)

test-oldest: $(OLDEST)/installed
	$(OLDEST)/bin/$(PYTEST) -m 'not system' -k 'not wdlfr' tests/e2e/test_readme.py \
		tests/library/test_{classifiers,client,default,features,files,tables}.py \
		tests/service/test_{access,bad_input,documentation,exports,import_tables,pages,released}.py
