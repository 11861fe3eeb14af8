PYTHON ?= python3
BIN := .venv/bin
# DaCe asks for NumPy 1 and runs on 2, so it is installed without its requirements.
DACE := dace==1.0.2
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: lab test test-oldest check format protocol bench screenshots build chromium

lab: build
	$(BIN)/jupyter lab $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS) notebooks/tour.ipynb

test: check chromium
	npm test
	$(BIN)/pytest --numprocesses 2 --dist loadgroup $(ARGS)

test-oldest: build chromium .venv-oldest/installed
	.venv-oldest/bin/python -m pytest --numprocesses 2 --dist loadgroup $(ARGS)

check: build
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/python scripts/generate_protocol.py --check
	npm run check

format: build
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	npm run format

protocol: build
	$(BIN)/python scripts/generate_protocol.py
	$(BIN)/python scripts/generate_schema.py

bench: build chromium .venv-bench/installed
	.venv-bench/bin/python -m benchmarks $(ARGS)

screenshots: build chromium
	$(BIN)/python -m scripts.screenshots

# An editable install copies the extension, so it is repeated whenever the front end changes.
# The folders are listed too, so that deleting a file counts.
FRONT_END := package.json tsconfig.json $(shell find js schema)
build: .venv/built
.venv/built: .venv/installed node_modules/.installed pyproject.toml $(FRONT_END)
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --force-reinstall --editable .
	touch $@

.venv/installed: requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements/dev.txt
	$(BIN)/pip install --quiet --no-deps $(DACE)
	touch $@

node_modules/.installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

# The peers and the oldest versions each get an environment, layered over the development one.
.venv-%/installed: .venv/installed requirements/%.txt
	$(BIN)/python -m venv --clear .venv-$*
	.venv-$*/bin/pip install --quiet --no-deps --requirement requirements/$*.txt
	.venv-$*/bin/python scripts/layer_environment.py $(BIN)/python
	touch $@

chromium: .venv/installed
	scripts/get_chromium.sh
