PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint tools bench generate pins

demo: .venv/.runtime
	@$(BIN)/turnmeter demo

test: .venv/.test
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow" $(ARGS)

# It adds real processes, faults, PostgreSQL, the browser, Helm and the real agents. Tests that need a program
# which `make tools` has not installed are skipped, and say so.
test-all: .venv/.dev test
	@$(BIN)/python -m compileall -q exporter  # Many tests start the command, which would compile it each time.
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -m slow $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

tools:
	.ci/tools

BENCHMARKS ?= first_read steady_state footprint scale idle pages budgets pushes long_runs client spans metrics analysis upgrade overhead faults
bench: .venv/.dev
	@$(BIN)/python -m compileall -q exporter  # As installing a wheel does.
	@for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m tests.benchmarks.$$name || exit; done

# The dashboards, docs/reference/, the chart's schema and copy of the plug-in, and the snapshots of the public surface.
generate: .venv/.dev
	$(BIN)/python -m dashboards
	$(BIN)/python -m reference
	$(BIN)/python -m helm.config_schema
	cp exporter/turnmeter/plugins/parlant3.py helm/turnmeter/files/turnmeter_plugin.py
	$(BIN)/python -m tests.surface.snapshots

# Moves the image to the newest packages that pyproject.toml allows.
pins: $(BIN)/python
	$(PYTHON) -m venv --clear .tools/pins
	.tools/pins/bin/pip install --quiet '.[postgres]'
	echo '# What the image installs. `make pins` writes this file.' > image-packages.txt
	.tools/pins/bin/pip freeze --exclude turnmeter >> image-packages.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile --editable '.[test]'
	@touch $@ .venv/.runtime

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.test .venv/.runtime
